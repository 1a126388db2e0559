import type { ParseEvent } from '../format/index.ts'
import { Calls } from './calls.ts'
import { brokenFrame, excerpt } from './errors.ts'
import { join, NO_EVENTS, type StreamEvent } from './events.ts'
import { observe, type Settings } from './options.ts'
import { type Prompt, Turn } from './turn.ts'
import type { EngineChoice, EngineDelta } from './wire.ts'

/** Reads one choice of a response: raw text or ids go to a parser, and what the engine has parsed passes by it. */
export class Choice {
  finished = false
  /** One of the caller's stop strings ended it while the engine was still writing. */
  stoppedEarly = false
  readonly #index: number
  readonly #settings: Settings
  readonly #prompt: Prompt
  readonly #calls = new Calls()
  /** Begun at the first text or id, when it is known whether the engine takes out the reasoning itself. */
  #turn: Turn | undefined
  #engineReasons = false
  /** The reasoning, kept only to count its tokens. */
  #reasoning = ''
  #reasoningTokens: number | undefined

  constructor(index: number, settings: Settings, prompt: Prompt) {
    this.#index = index
    this.#settings = settings
    this.#prompt = prompt
  }

  /** Known once the choice has finished, given a detokenizer. */
  get reasoningTokens(): number | undefined {
    return this.#reasoningTokens
  }

  read(choice: EngineChoice): readonly StreamEvent[] {
    const delta = choice.delta ?? choice.message
    const text = textOf(delta ? delta.content : choice.text)
    if (this.finished) return this.#report(text && !this.stoppedEarly ? [lateText(text)] : NO_EVENTS)

    const ids = this.#settings.detokenizer && choice.token_ids
    if (ids?.length) this.#turn ??= new Turn(this.#settings, this.#prompt, 'ids')
    const events = this.#turn?.readsIds ? this.#number(this.#turn.push(ids ?? [])) : this.#readText(text, delta, choice)
    const stopped = this.#turn?.parser.stopped
    if (!choice.finish_reason && !stopped) return this.#report(events)

    this.stoppedEarly = !choice.finish_reason
    const stop = stopped ? this.#turn?.parser.stopString : (choice.stop_reason ?? choice.matched_stop)
    return this.#finish(events, (!stopped && choice.finish_reason) || 'stop', stop)
  }

  /** Releases the held text of a choice that will never finish. An open call is cut. */
  abandon(): readonly StreamEvent[] {
    return this.finished ? NO_EVENTS : this.#finish(NO_EVENTS, 'length').slice(0, -1)
  }

  #readText(text: string, delta: EngineDelta | null | undefined, choice: EngineChoice): readonly ParseEvent[] {
    let events: readonly ParseEvent[] = NO_EVENTS
    const reasoning = textOf(delta?.reasoning_content || delta?.reasoning)
    if (reasoning) {
      events = [{ type: 'reasoning', text: reasoning }]
      this.#engineReasons = true
    }
    if (text) events = join(events, this.#number(this.#textTurn().push(text)))
    if (delta?.tool_calls) events = join(events, this.#calls.pass(delta.tool_calls, delta === choice.message))
    return events
  }

  #textTurn(): Turn {
    this.#turn ??= new Turn(this.#settings, this.#prompt, this.#engineReasons ? 'answer' : 'text')
    return this.#turn
  }

  #number(events: readonly ParseEvent[]): readonly ParseEvent[] {
    return events.some(isOfCall) ? events.map((event) => (isOfCall(event) ? this.#calls.number(event) : event)) : events
  }

  #finish(last: readonly ParseEvent[], engineReason: string, stop?: unknown): readonly StreamEvent[] {
    this.finished = true
    const turn = this.#textTurn()
    const stopped = engineReason === 'stop' || engineReason === 'tool_calls'
    const passed = this.#calls.end(stopped)
    const events = [...last, ...this.#number(turn.end(stopped ? 'stop' : engineReason))]
    const parsed = events.pop() as ParseEvent & { type: 'finish' }
    const called = stopped && parsed.reason === 'stop' && passed.some(isOfCall)
    const reason = called ? 'tool_calls' : parsed.reason
    const all = this.#report([
      ...events,
      ...passed,
      { type: 'finish', reason, ...(typeof stop === 'string' && { stop }) },
    ])
    this.#reasoningTokens = turn.parser.reasoningTokens ?? this.#settings.detokenizer?.countTokens(this.#reasoning)
    return all
  }

  #report(parsed: readonly StreamEvent[]): readonly StreamEvent[] {
    const events = this.#turn?.relabel(parsed) ?? parsed
    const { onDiagnostic, detokenizer } = this.#settings
    for (const event of events) {
      if (event.type === 'reasoning' && detokenizer && !this.#turn?.readsIds) this.#reasoning += event.text
      if (event.type === 'diagnostic')
        observe(() => onDiagnostic?.({ code: event.code, message: event.message }, this.#index))
    }
    return events
  }
}

function isOfCall(event: ParseEvent): event is ParseEvent & { index: number } {
  return event.type === 'call-arguments' || event.type === 'call-start' || event.type === 'call-end'
}

function textOf(value: unknown): string {
  if (typeof value === 'string') return value
  if (value === null || value === undefined) return ''
  throw brokenFrame(`its text is not a string: ${excerpt(JSON.stringify(value))}`)
}

function lateText(text: string): ParseEvent {
  return { type: 'diagnostic', code: 'late-text', message: `The engine sent text after its finish reason: ${text}` }
}
