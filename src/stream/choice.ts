import { parse, resolveFormat } from '../catalog/index.ts'
import { type ParseEvent, STOP_REASONS } from '../common/index.ts'
import type { EngineChoice } from '../common/wire.ts'
import { ChoiceCalls } from './calls.ts'
import type { CallChecker } from './check/checker.ts'
import { TurnCheck } from './check/turn-check.ts'
import { brokenFrame, excerpt } from './errors.ts'
import { type Finish, NO_EVENTS, type StreamEvent } from './events.ts'
import { GrowingText } from './growing-text.ts'
import { observe, type StreamSettings } from './options.ts'
import { type EchoedPrompt, ParserRun } from './parser-run.ts'
import { withPlainContent } from './parts.ts'
import { TokenCount } from './token-count.ts'

/** How engines spell OpenAI's finish reasons. Whether a `stop` becomes `tool_calls` depends on the calls that are found. */
const SPELLINGS = {
  stop: STOP_REASONS,
  length: ['length', 'max_tokens', 'model_length'],
  content_filter: ['content_filter'],
}
const REASONS = new Map(Object.entries(SPELLINGS).flatMap(([reason, all]) => all.map((each) => [each, reason])))

/** Reads one choice of a response: raw text or ids go to a parser, and what the engine has parsed itself is passed on. */
export class ChoiceReader {
  finished = false
  /** One of the caller's stop strings ended it while the engine was still writing. */
  stoppedEarly = false
  /** Some of its text was reasoning. */
  hasReasoned = false
  readonly index: number
  readonly #settings: StreamSettings
  readonly #prompt: EchoedPrompt
  readonly #calls: ChoiceCalls
  readonly #check: TurnCheck | undefined
  /** Begun at the first text or id, when it is known whether the engine takes out the reasoning itself. */
  #run: ParserRun | undefined
  #engineSeparatesReasoning = false
  /** All the text so far is whitespace. */
  #blank = true
  /** Nothing but reasoning has come of it so far. */
  #isMute = true
  /** Of the reasoning, unless a parser of ids counts that. */
  readonly #count: TokenCount | undefined
  /** The reasoning that the engine took out, kept while it may end in the turn's only call. */
  readonly #thought = new GrowingText()

  constructor(index: number, settings: StreamSettings, prompt: EchoedPrompt, checker?: CallChecker) {
    this.index = index
    this.#settings = settings
    this.#prompt = prompt
    this.#calls = new ChoiceCalls(settings)
    this.#check =
      checker && new TurnCheck(checker, settings, (call) => this.#run?.parser.callPlaces?.[this.#calls.ownIndex(call)])
    this.#count = settings.detokenizer && new TokenCount(settings.detokenizer)
  }

  /** Known once the choice has finished, given a detokenizer. */
  get reasoningTokens(): number | undefined {
    return this.finished ? (this.#run?.parser.reasoningTokens ?? this.#count?.total()) : undefined
  }

  read(choice: EngineChoice): readonly StreamEvent[] {
    const said = choice.delta ?? choice.message
    const written = said?.content ?? choice.text
    const plain = typeof written === 'object' && withPlainContent(choice)
    if (plain) return this.read(plain)
    const text = textOf(written)
    const reasoning = textOf(said?.reasoning_content || said?.reasoning)
    if (this.finished) return this.#report(text && !this.stoppedEarly ? [lateText(text)] : NO_EVENTS)

    if (reasoning && !this.#engineSeparatesReasoning) this.#noteEngineReasoning()
    const ids = this.#settings.detokenizer && choice.token_ids
    if (ids?.length) this.#run ??= new ParserRun(this.#settings, this.#prompt, 'ids')
    const events = this.#run?.readsIds
      ? this.#calls.number(this.#run.push(ids ?? []))
      : this.#readDelta(reasoning, text, choice)
    if (this.#run?.parser.stopped) return this.#stop(events, choice)
    return choice.finish_reason ? this.#finish(events, choice) : this.#report(events)
  }

  /** Releases the held text of a choice that will never finish. An open call is cut. */
  abandon(): readonly StreamEvent[] {
    return this.finished ? NO_EVENTS : this.#finish(NO_EVENTS, { finish_reason: 'length' }).slice(0, -1)
  }

  #readDelta(reasoning: string, text: string, { delta }: EngineChoice): readonly ParseEvent[] {
    let events = text ? this.#calls.number(this.#textRun().push(text)) : NO_EVENTS
    if (reasoning) events = [{ type: 'reasoning', text: reasoning }, ...events]
    if (reasoning && this.#settings.tools?.length) this.#thought.add(reasoning)
    this.#blank &&= text.trim() === ''
    return delta?.tool_calls ? [...events, ...this.#calls.pass(delta.tool_calls)] : events
  }

  #noteEngineReasoning(): void {
    // A blank line before the reasoning began a turn in the wrong state.
    if (this.#blank && !this.#run?.readsIds) this.#run = undefined
    this.#engineSeparatesReasoning = true
    observe(() => this.#settings.onEngineReasoning?.())
  }

  #textRun(): ParserRun {
    this.#run ??= new ParserRun(this.#settings, this.#prompt, this.#engineSeparatesReasoning ? 'answer' : 'text')
    return this.#run
  }

  #stop(events: readonly ParseEvent[], choice: EngineChoice): readonly StreamEvent[] {
    this.stoppedEarly = !choice.finish_reason
    return this.#finish(events, { ...choice, finish_reason: 'stop', stop_reason: this.#run?.parser.stopString })
  }

  #finish(last: readonly ParseEvent[], choice: EngineChoice): readonly StreamEvent[] {
    this.finished = true
    const run = this.#textRun()
    const engineReason = plainReason(String(choice.finish_reason))
    const parsed = [...last, ...this.#calls.number(run.end(engineReason))]
    const { reason } = parsed.pop() as Finish
    // Ids hold the calls too, so the engine's own reading of them is not needed.
    const passed = this.#calls.end(engineReason === 'stop', run.readsIds ? [] : choice.message?.tool_calls)
    if (engineReason === 'stop' && this.#blank && passed.length === 0) passed.push(...this.#callsInThought())
    const isCalling = reason === 'stop' && passed.some(({ type }) => type === 'call-end')
    const finish: Finish = {
      type: 'finish',
      reason: this.#calls.hasCutCall ? 'length' : isCalling ? 'tool_calls' : reason,
    }
    // Our parser does not know of the engine's calls.
    const said = this.#calls.count > 0 ? parsed.filter((event) => !isMissingCall(event)) : parsed
    if (engineReason === 'stop' && this.#isEmpty([...said, ...passed])) said.push(EMPTY_TURN)
    const stop = choice.stop_reason ?? choice.matched_stop
    const events = this.#report([...said, ...passed, typeof stop === 'string' ? { ...finish, stop } : finish])
    run.record(engineReason, this.#check?.found)
    return events
  }

  /** An engine's parser leaves a call in the reasoning if the model never closed that. Only one that ends it is real. */
  #callsInThought(): readonly ParseEvent[] {
    const { parser } = this.#settings
    const thought = this.#thought.text
    const close = parser && thought && resolveFormat(parser).reasoning?.close
    if (!close) return NO_EVENTS
    const { toolCalls } = parse(thought + close, { ...parser, startsIn: 'reasoning', stop: undefined })
    return this.#calls.end(
      true,
      toolCalls.map((call) => ({ id: call.id, function: call })),
    )
  }

  /** Whether the model ended a turn in which it could call a tool, and nothing has come of it but reasoning. */
  #isEmpty(last: readonly ParseEvent[]): boolean {
    const { tools, toolChoice } = this.#settings
    const mayCall = Boolean(tools?.length) && toolChoice !== 'none' && !this.#run?.parser.stopped
    return mayCall && this.#isMute && last.every((event) => isReasoning(event) || isMissingCall(event))
  }

  #report(parsed: readonly StreamEvent[]): readonly StreamEvent[] {
    const held = this.#calls.hold(this.#run?.relabel(parsed) ?? parsed)
    const events = this.#check === undefined ? held : this.#check.pass(held)
    const { onDiagnostic, detokenizer, includeReasoning } = this.#settings
    this.hasReasoned ||= events.some(isReasoning)
    this.#isMute &&= this.#calls.count === 0 && events.every(isReasoning)
    if (onDiagnostic || detokenizer) this.#observe(events)
    return includeReasoning === false ? events.filter((event) => !isReasoning(event)) : events
  }

  #observe(events: readonly StreamEvent[]): void {
    const { onDiagnostic } = this.#settings
    for (const event of events) {
      if (event.type === 'reasoning' && !this.#run?.readsIds) this.#count?.add(event.text)
      if (event.type !== 'diagnostic') continue
      const { type, ...diagnostic } = event
      observe(() => onDiagnostic?.(diagnostic, this.index))
    }
  }
}

const EMPTY_TURN: ParseEvent = {
  type: 'diagnostic',
  code: 'empty-turn',
  message:
    'The turn has no answer and no call. If the engine runs a tool parser, that may have discarded a call: set engineParsesCalls.',
}

const isReasoning = (event: StreamEvent): boolean => event.type === 'reasoning'

const isMissingCall = (event: ParseEvent): boolean => event.type === 'diagnostic' && event.code === 'missing-call'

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
