import { type ParserOptions, ruledOut } from '../catalog/index.ts'
import { isObject, type ParseEvent, writeJson } from '../common/index.ts'
import { type EngineCall, mintId } from '../common/wire.ts'
import { brokenFrame } from './errors.ts'

interface CallFromEngine {
  id: string
  name?: string
  /** Its place among all the choice's calls, given when its name arrives, unless it is dropped. */
  index?: number
  /** Why the request rules it out. */
  dropReason?: string | undefined
  /** Arguments that have not gone out. */
  early: string
  empty: boolean
}

/**
 * Numbers a choice's calls from 0 with no gap, as clients need, whether our parser found them or the engine's did,
 * and turns the engine's into events. The request's tool choice and limit hold for all of them together.
 */
export class ChoiceCalls {
  /** How many calls have gone out. */
  count = 0
  /** The place of each of our parser's calls. One that is dropped has none. */
  readonly #parsed: (number | undefined)[] = []
  readonly #passed: CallFromEngine[] = []
  readonly #byEngineIndex = new Map<number, CallFromEngine>()

  constructor(private readonly rules: ParserOptions = {}) {}

  /** The calls that a stream's pieces come to, as a whole message has them. */
  static joined(pieces: readonly EngineCall[]): EngineCall[] {
    const calls = new ChoiceCalls()
    const texts: string[] = []
    for (const event of calls.pass(pieces)) {
      if (event.type === 'call-arguments') texts[event.index] = (texts[event.index] ?? '') + event.text
    }
    return calls.#passed.map(({ id, name, index = -1, early }) => ({
      id,
      function: { name, arguments: texts[index] ?? early },
    }))
  }

  /** Gives our parser's calls their places, which differ from its own numbers only after a call of the engine's. */
  number(events: readonly ParseEvent[]): readonly ParseEvent[] {
    if (this.#passed.length > 0) return events.flatMap((event) => this.#placed(event))
    for (let at = 0; at < events.length; at++) {
      if ((events[at] as ParseEvent).type === 'call-start') this.#parsed.push(this.count++)
    }
    return events
  }

  /** Reads a delta's `tool_calls`. The pieces of several calls may alternate, so none ends before the choice does. */
  pass(pieces: readonly EngineCall[]): ParseEvent[] {
    return checked(pieces).flatMap((piece) => this.#read(this.#find(piece) ?? this.#add(piece), piece))
  }

  /** Ends the engine's calls, and reads those of a whole message. Unless it stopped by itself, the last one was cut. */
  end(stopped: boolean, whole?: readonly EngineCall[] | null): ParseEvent[] {
    const read = new Map(checked(whole ?? []).map((piece) => [this.#add(piece), piece]))
    return this.#passed.flatMap((call, at, all) => [
      ...this.#read(call, read.get(call) ?? {}),
      ...endOf(call, stopped || at < all.length - 1),
    ])
  }

  #placed(event: ParseEvent): ParseEvent[] {
    if (event.type === 'call-start') {
      const reason = ruledOut(this.rules, this.count, event.name)
      this.#parsed.push(reason ? undefined : this.count++)
      if (reason) return [dropped(reason, event.name)]
    }
    if (!('index' in event)) return [event]
    const index = this.#parsed[event.index]
    return index === undefined ? [] : [{ ...event, index }]
  }

  /** Some engines give every call the same index, or none, so a new id also starts a new call if it has a name. */
  #find({ index, id, function: called }: EngineCall): CallFromEngine | undefined {
    const known = index === undefined ? this.#passed.at(-1) : this.#byEngineIndex.get(index)
    return known?.name !== undefined && id && id !== known.id && called?.name ? undefined : known
  }

  #add({ index, id }: EngineCall): CallFromEngine {
    const call = { id: id || mintId('call_'), early: '', empty: true }
    this.#passed.push(call)
    if (index !== undefined) this.#byEngineIndex.set(index, call)
    return call
  }

  #read(call: CallFromEngine, { function: called }: EngineCall): ParseEvent[] {
    const events: ParseEvent[] = []
    const piece = called?.arguments ?? ''
    call.early += typeof piece === 'string' ? piece : writeJson(piece)
    if (call.name === undefined && called?.name) {
      call.name = called.name
      call.dropReason = ruledOut(this.rules, this.count, call.name)
      if (call.dropReason) return events
      call.index = this.count++
      events.push({ type: 'call-start', index: call.index, id: call.id, name: call.name })
    }
    if (call.index === undefined) return events
    if (call.early) events.push({ type: 'call-arguments', index: call.index, text: call.early })
    call.empty &&= !call.early
    call.early = ''
    return events
  }
}

function dropped(reason: string, call: string): ParseEvent {
  return { type: 'diagnostic', code: 'dropped-call', message: `${reason}, so this was dropped: ${call}` }
}

function endOf({ index, name, dropReason, early, empty }: CallFromEngine, complete: boolean): ParseEvent[] {
  if (dropReason) return [dropped(dropReason, `${name}(${early})`)]
  if (index === undefined) {
    return [{ type: 'diagnostic', code: 'nameless-call', message: `The engine sent a call with no name: ${early}` }]
  }
  const end = { type: 'call-end', index, complete } as const
  return empty && complete ? [{ type: 'call-arguments', index, text: '{}' }, end] : [end]
}

function checked(calls: readonly EngineCall[]): readonly EngineCall[] {
  if (Array.isArray(calls) && calls.every(isObject)) return calls
  throw brokenFrame('tool_calls is not a list of objects')
}
