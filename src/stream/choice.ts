import { type ParseEvent, STOP_REASONS } from '../common/index.ts'
import { ChoiceCalls } from './calls.ts'
import { brokenFrame, excerpt } from './errors.ts'
import { type Finish, join, NO_EVENTS, type StreamEvent } from './events.ts'
import { observe, type StreamSettings } from './options.ts'
import { type EchoedPrompt, ParserRun } from './parser-run.ts'
import type { Stencil } from './stencil.ts'
import type { Slot } from './template.ts'
import type { EngineChoice } from './wire.ts'

/** How engines spell OpenAI's finish reasons. Whether a `stop` becomes `tool_calls` depends on the calls that are found. */
const SPELLINGS = {
  stop: STOP_REASONS,
  length: ['length', 'max_tokens', 'model_length'],
  content_filter: ['content_filter'],
}
const REASONS = new Map(Object.entries(SPELLINGS).flatMap(([reason, all]) => all.map((each) => [each, reason])))

/** Reads one choice of a response: raw text or ids go to a parser, and what the engine has parsed passes by it. */
export class ChoiceReader {
  finished = false
  /** One of the caller's stop strings ended it while the engine was still writing. */
  stoppedEarly = false
  /** Known once the choice has finished, given a detokenizer. */
  reasoningTokens: number | undefined
  readonly index: number
  readonly #settings: StreamSettings
  readonly #prompt: EchoedPrompt
  readonly #calls = new ChoiceCalls()
  /** Begun at the first text or id, when it is known whether the engine takes out the reasoning itself. */
  #turn: ParserRun | undefined
  #engineReasons = false
  /** All the text so far is whitespace. */
  #blank = true
  /** The reasoning, kept only to count its tokens. */
  #reasoning = ''

  constructor(index: number, settings: StreamSettings, prompt: EchoedPrompt) {
    this.index = index
    this.#settings = settings
    this.#prompt = prompt
  }

  read(choice: EngineChoice): readonly StreamEvent[] {
    const said = choice.delta ?? choice.message
    const text = textOf(said?.content ?? choice.text)
    const reasoning = textOf(said?.reasoning_content || said?.reasoning)
    if (this.finished) return this.#report(text && !this.stoppedEarly ? [lateText(text)] : NO_EVENTS)

    if (reasoning && !this.#engineReasons) this.#noteEngineReasoning()
    const ids = this.#settings.detokenizer && choice.token_ids
    if (ids?.length) this.#turn ??= new ParserRun(this.#settings, this.#prompt, 'ids')
    const events = this.#turn?.readsIds
      ? this.#calls.number(this.#turn.push(ids ?? []))
      : this.#readDelta(reasoning, text, choice)
    if (this.#turn?.parser.stopped) return this.#stop(events, choice)
    return choice.finish_reason ? this.#finish(events, choice) : this.#report(events)
  }

  /** As `read`, for a choice that is known to hold this text and nothing else. */
  readText(text: string, choice: EngineChoice): readonly StreamEvent[] {
    const turn = this.#turn
    if (turn === undefined || turn.readsIds || this.finished || this.#blank) return this.read(choice)
    const events = this.#calls.number(turn.push(text))
    return turn.parser.stopped ? this.#stop(events, choice) : this.#report(events)
  }

  /** Releases the held text of a choice that will never finish. An open call is cut. */
  abandon(): readonly StreamEvent[] {
    return this.finished ? NO_EVENTS : this.#finish(NO_EVENTS, { finish_reason: 'length' }).slice(0, -1)
  }

  #readDelta(reasoning: string, text: string, { delta }: EngineChoice): readonly ParseEvent[] {
    let events: readonly ParseEvent[] = reasoning ? [{ type: 'reasoning', text: reasoning }] : NO_EVENTS
    if (text) events = join(events, this.#calls.number(this.#textTurn().push(text)))
    this.#blank &&= text.trim() === ''
    return delta?.tool_calls ? join(events, this.#calls.pass(delta.tool_calls)) : events
  }

  #noteEngineReasoning(): void {
    // A blank line before the reasoning began a turn in the wrong state.
    if (this.#blank && !this.#turn?.readsIds) this.#turn = undefined
    this.#engineReasons = true
    observe(() => this.#settings.onEngineReasoning?.())
  }

  #textTurn(): ParserRun {
    this.#turn ??= new ParserRun(this.#settings, this.#prompt, this.#engineReasons ? 'answer' : 'text')
    return this.#turn
  }

  #stop(events: readonly ParseEvent[], choice: EngineChoice): readonly StreamEvent[] {
    this.stoppedEarly = !choice.finish_reason
    return this.#finish(events, { ...choice, finish_reason: 'stop', stop_reason: this.#turn?.parser.stopString })
  }

  #finish(last: readonly ParseEvent[], choice: EngineChoice): readonly StreamEvent[] {
    this.finished = true
    const turn = this.#textTurn()
    const engineReason = plainReason(String(choice.finish_reason))
    const parsed = [...last, ...this.#calls.number(turn.end(engineReason))]
    const { reason } = parsed.pop() as Finish
    // Ids hold the calls too, so the engine's own reading of them is not needed.
    const passed = this.#calls.end(engineReason === 'stop', turn.readsIds ? [] : choice.message?.tool_calls)
    const finish: Finish = {
      type: 'finish',
      reason: reason === 'stop' && passed.some(({ type }) => type === 'call-end') ? 'tool_calls' : reason,
    }
    const stop = choice.stop_reason ?? choice.matched_stop
    const events = this.#report([...parsed, ...passed, typeof stop === 'string' ? { ...finish, stop } : finish])
    this.reasoningTokens = turn.parser.reasoningTokens ?? this.#settings.detokenizer?.countTokens(this.#reasoning)
    return events
  }

  #report(parsed: readonly StreamEvent[]): readonly StreamEvent[] {
    const events = this.#turn?.relabel(parsed) ?? parsed
    const { onDiagnostic, detokenizer } = this.#settings
    if (!onDiagnostic && !detokenizer) return events
    for (const event of events) {
      if (event.type === 'reasoning' && detokenizer && !this.#turn?.readsIds) this.#reasoning += event.text
      if (event.type !== 'diagnostic') continue
      const { code, message } = event
      observe(() => onDiagnostic?.({ code, message }, this.index))
    }
    return events
  }
}

/** The slot that holds the text, if that is all that the choice of a stencil's frames can have to say. */
export function textSlotOf({ chunk, slots }: Stencil): Slot | undefined {
  const choice = chunk.choices?.[0] ?? {}
  const { delta } = choice
  const [slot, other] = slots.filter(({ holder }) => holder !== chunk)
  const isText = delta ? slot?.holder === delta && slot.field === 'content' : slot?.field === 'text' && !choice.message
  const saysMore =
    choice.finish_reason || choice.token_ids || delta?.reasoning_content || delta?.reasoning || delta?.tool_calls
  return isText && !other && !saysMore ? slot : undefined
}

function plainReason(spelled: string): string {
  return REASONS.get(spelled.toLowerCase()) ?? spelled
}

function textOf(value: unknown): string {
  if (typeof value === 'string') return value
  if (value === null || value === undefined) return ''
  throw brokenFrame(`its text is not a string: ${excerpt(JSON.stringify(value))}`)
}

function lateText(text: string): ParseEvent {
  return { type: 'diagnostic', code: 'late-text', message: `The engine sent text after its finish reason: ${text}` }
}
