import { isObject, type ParseEvent, writeJson } from '../common/index.ts'
import { type EngineCall, mintId } from '../common/wire.ts'
import { brokenFrame } from './errors.ts'

interface CallFromEngine {
  id: string
  /** Its place among all the choice's calls, given when its name arrives. */
  index?: number
  /** Arguments that came before the name. */
  early: string
  empty: boolean
}

/**
 * Numbers a choice's calls from 0 with no gap, as clients need, whether our parser found them or the engine's did,
 * and turns the engine's into events.
 */
export class ChoiceCalls {
  #count = 0
  /** The place of each of our parser's calls. */
  readonly #parsed: number[] = []
  readonly #passed: CallFromEngine[] = []
  readonly #byEngineIndex = new Map<number, CallFromEngine>()

  /** The calls that a stream's pieces come to, as a whole message has them. */
  static joined(pieces: readonly EngineCall[]): EngineCall[] {
    const calls = new ChoiceCalls()
    const texts: string[] = []
    const names: string[] = []
    for (const event of calls.pass(pieces)) {
      if (event.type === 'call-start') names[event.index] = event.name
      if (event.type === 'call-arguments') texts[event.index] = (texts[event.index] ?? '') + event.text
    }
    return calls.#passed.map(({ id, index = -1, early }) => ({
      id,
      function: { name: names[index], arguments: texts[index] ?? early },
    }))
  }

  /** Gives our parser's calls their places, which differ from its own numbers only after a call of the engine's. */
  number(events: readonly ParseEvent[]): readonly ParseEvent[] {
    for (let at = 0; at < events.length; at++) {
      if ((events[at] as ParseEvent).type === 'call-start') this.#parsed.push(this.#count++)
    }
    if (this.#passed.length === 0) return events
    return events.map((event) => ('index' in event ? { ...event, index: this.#parsed[event.index] as number } : event))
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

  /** Some engines give every call the same index, or none, so a new id also starts a new call if it has a name. */
  #find({ index, id, function: called }: EngineCall): CallFromEngine | undefined {
    const known = index === undefined ? this.#passed.at(-1) : this.#byEngineIndex.get(index)
    return known?.index !== undefined && id && id !== known.id && called?.name ? undefined : known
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
    if (call.index === undefined) {
      if (!called?.name) return events
      call.index = this.#count++
      events.push({ type: 'call-start', index: call.index, id: call.id, name: called.name })
    }
    if (call.early) events.push({ type: 'call-arguments', index: call.index, text: call.early })
    call.empty &&= !call.early
    call.early = ''
    return events
  }
}

function endOf({ index, early, empty }: CallFromEngine, complete: boolean): ParseEvent[] {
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
