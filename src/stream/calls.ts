import { CallHolder, ruledOut } from '../catalog/calls.ts'
import type { ParserOptions } from '../catalog/index.ts'
import { isObject, type ParseEvent, parseJson, writeJson } from '../common/index.ts'
import { type EngineCall, mintId } from '../common/wire.ts'
import { brokenFrame } from './errors.ts'
import { GrowingText } from './growing-text.ts'
import { isCutShort } from './json-text.ts'

interface CallFromEngine {
  id: string
  name?: string
  /** Its place among all the choice's calls, given when its name arrives, unless it is dropped. */
  index?: number
  /** Why the request rules it out. */
  dropReason?: string | undefined
  arguments: string
  /** Arguments that have not gone out. */
  early: string
}

/** A call that our parser found. */
interface CallFromText {
  id: string
  name: string
  arguments: GrowingText
  /** Its place among all the choice's calls, once it has gone out. */
  index?: number
  /** Its events, while it may turn out to repeat a call of the engine's. */
  held?: ParseEvent[]
}

/**
 * Numbers a choice's calls from 0 with no gap, as clients need, whether our parser found them or the engine's did,
 * and turns the engine's into events. The request's tool choice and limit hold for all of them together.
 * A call that the engine parses and also leaves in the text goes out once.
 */
export class ChoiceCalls {
  /** How many calls have gone out. */
  count = 0
  readonly #places: CallFromText[] = []
  readonly #engineCalls: CallFromEngine[] = []
  readonly #byEngineIndex = new Map<number, CallFromEngine>()

  /** With `holdCalls`, the parser holds its own calls, and this holds the engine's. */
  readonly #holder: CallHolder | undefined
  /** A held call of the engine's was cut, whatever finish reason the engine gave. */
  hasCutCall = false

  constructor(private readonly rules: ParserOptions = {}) {
    this.#holder = rules.holdCalls ? new CallHolder() : undefined
  }

  /** The calls that a stream's pieces come to, as a whole message has them. */
  static joined(pieces: readonly EngineCall[]): EngineCall[] {
    const calls = new ChoiceCalls()
    calls.pass(pieces)
    return calls.#engineCalls.map(({ id, name, arguments: text }) => ({ id, function: { name, arguments: text } }))
  }

  /** Holds back the calls among these events that have not finished, if that was asked for. */
  hold(events: readonly ParseEvent[]): readonly ParseEvent[] {
    return this.#holder === undefined ? events : this.#holder.pass(events)
  }

  /** Gives our parser's calls their places, which differ from its own numbers only after a call of the engine's. */
  number(events: readonly ParseEvent[]): readonly ParseEvent[] {
    if (this.#engineCalls.length > 0) return events.flatMap((event) => this.#placed(event))
    for (let at = 0; at < events.length; at++) {
      const event = events[at] as ParseEvent
      if (event.type === 'call-arguments') (this.#places[event.index] as CallFromText).arguments.add(event.text)
      else if (event.type === 'call-start')
        this.#places.push({ id: event.id, name: event.name, arguments: new GrowingText(), index: this.count++ })
    }
    return events
  }

  /** Our parser's own number for a call that has gone out, or -1 if the engine parsed it. Dropped drafts may lower its index. */
  ownIndex({ index, id }: { index: number; id: string }): number {
    return this.#places.findIndex((call) => call.id === id && (call.index ?? -1) >= index)
  }

  /** Reads a delta's `tool_calls`. The pieces of several calls may alternate, so none ends before the choice does. */
  pass(pieces: readonly EngineCall[]): ParseEvent[] {
    return checked(pieces).flatMap((piece) => this.#read(this.#find(piece) ?? this.#add(piece), piece))
  }

  /** Ends the engine's calls, and reads those of a whole message. Unless it stopped by itself, the last one was cut. */
  end(stopped: boolean, whole?: readonly EngineCall[] | null): ParseEvent[] {
    const read = new Map(checked(whole ?? []).map((piece) => [this.#add(piece), piece]))
    return this.#engineCalls.flatMap((call, at, all) => {
      const events = this.#read(call, read.get(call) ?? {})
      const isRepeat = this.#places.some((ours) => ours.index !== undefined && isSame(ours, call))
      if (call.index === undefined && isRepeat) return events
      events.push(...this.#release(call))
      // Some engines report `tool_calls` even when they ran out of tokens.
      const isCut = this.#holder !== undefined && call.index !== undefined && isCutShort(call.arguments)
      this.hasCutCall ||= isCut
      return [...events, ...endOf(call, !isCut && (stopped || at < all.length - 1))]
    })
  }

  #placed(event: ParseEvent): ParseEvent[] {
    if (event.type === 'diagnostic' && event.call !== undefined) return this.#placedDiagnostic(event, event.call)
    if (!('index' in event)) return [event]
    if (event.type === 'call-start')
      this.#places.push({ id: event.id, name: event.name, arguments: new GrowingText(), held: [] })
    const call = this.#places[event.index] as CallFromText
    if (event.type === 'call-arguments') call.arguments.add(event.text)
    const { held, index, name } = call
    if (!held) return index === undefined ? [] : [{ ...event, index }]

    held.push(event)
    const namesakes = this.#engineCalls.filter((theirs) => theirs.index !== undefined && theirs.name === name)
    if (namesakes.length > 0 && event.type !== 'call-end') return []
    call.held = undefined
    if (namesakes.some((theirs) => isSame(call, theirs))) return []
    const reason = ruledOut(this.rules, this.count, name)
    if (reason) return [dropped(reason, `${name}(${call.arguments.text})`)]
    call.index = this.count++
    return held.map((each) => ({ ...each, [each.type === 'diagnostic' ? 'call' : 'index']: call.index }))
  }

  #placedDiagnostic(event: ParseEvent & { type: 'diagnostic' }, own: number): ParseEvent[] {
    const { held, index } = this.#places[own] ?? {}
    held?.push(event)
    return held ? [] : [{ ...event, call: index }]
  }

  /** Some engines give every call the same index, or none, so a new id also starts a new call if it has a name. */
  #find({ index, id, function: called }: EngineCall): CallFromEngine | undefined {
    const known = index === undefined ? this.#engineCalls.at(-1) : this.#byEngineIndex.get(index)
    return known?.name !== undefined && id && id !== known.id && called?.name ? undefined : known
  }

  #add({ index, id }: EngineCall): CallFromEngine {
    const call = { id: id || mintId('call_'), arguments: '', early: '' }
    this.#engineCalls.push(call)
    if (index !== undefined) this.#byEngineIndex.set(index, call)
    return call
  }

  /** A call that may repeat one of our parser's waits for the end. */
  #read(call: CallFromEngine, { function: called }: EngineCall): ParseEvent[] {
    const piece = called?.arguments ?? ''
    const text = typeof piece === 'string' ? piece : writeJson(piece)
    call.arguments += text
    call.early += text
    call.name ??= called?.name || undefined
    const mayRepeat = call.index === undefined && this.#places.some(({ name }) => name === call.name)
    return mayRepeat ? [] : this.#release(call)
  }

  #release(call: CallFromEngine): ParseEvent[] {
    const events: ParseEvent[] = []
    if (call.index === undefined) {
      if (call.name === undefined) return events
      call.dropReason ??= ruledOut(this.rules, this.count, call.name)
      if (call.dropReason) return events
      call.index = this.count++
      events.push({ type: 'call-start', index: call.index, id: call.id, name: call.name })
    }
    if (call.early) events.push({ type: 'call-arguments', index: call.index, text: call.early })
    call.early = ''
    return events
  }
}

function isSame(ours: CallFromText, theirs: CallFromEngine): boolean {
  const spelled = (text: string) => writeJson(parseJson(text || '{}') ?? text)
  return ours.name === theirs.name && spelled(ours.arguments.text) === spelled(theirs.arguments)
}

function dropped(reason: string, call: string): ParseEvent {
  return { type: 'diagnostic', code: 'dropped-call', message: `${reason}, so this was dropped: ${call}` }
}

function endOf({ index, name, dropReason, arguments: text }: CallFromEngine, complete: boolean): ParseEvent[] {
  if (dropReason) return [dropped(dropReason, `${name}(${text})`)]
  if (index === undefined) {
    return [{ type: 'diagnostic', code: 'nameless-call', message: `The engine sent a call with no name: ${text}` }]
  }
  const end = { type: 'call-end', index, complete } as const
  return !text && complete ? [{ type: 'call-arguments', index, text: '{}' }, end] : [end]
}

function checked(calls: readonly EngineCall[]): readonly EngineCall[] {
  if (Array.isArray(calls) && calls.every(isObject)) return calls
  throw brokenFrame('tool_calls is not a list of objects')
}
