import { resolveFormat } from '../catalog/index.ts'
import { shortPrompt } from '../catalog/stored.ts'
import { isObject } from '../common/index.ts'
import type { EngineChoice, EngineChunk, Usage } from '../common/wire.ts'
import { CallChecker } from './check/checker.ts'
import { ChoiceReader } from './choice.ts'
import { brokenFrame, engineError, excerpt, StreamError } from './errors.ts'
import type { ParsedChunk, StreamEvent } from './events.ts'
import type { StreamSettings } from './options.ts'
import type { EchoedPrompt } from './parser-run.ts'
import { RunningUsage } from './usage.ts'

/** Turns an engine's chunks, or its whole response, into events. Everything that reads an engine goes through here. */
export class ChunkReader {
  /** Stop strings have ended the response while the engine is still writing, so it should be cancelled. */
  stoppedEarly = false
  readonly #settings: StreamSettings
  readonly #prompt: EchoedPrompt = {}
  readonly #choices = new Map<number, ChoiceReader>()
  readonly #running: RunningUsage | undefined
  readonly #checker: CallChecker | undefined
  #latest: ChoiceReader | undefined
  #checked: EngineChunk | undefined
  /** That chunk's choices. */
  #sent: readonly EngineChoice[] = []

  constructor(settings: StreamSettings) {
    this.#settings = settings
    this.#running = settings.usageOnce ? new RunningUsage() : undefined
    this.#checker = settings.checkCalls ? new CallChecker(settings.tools) : undefined
  }

  /** Every choice has its finish reason. */
  get finished(): boolean {
    return this.#choices.size > 0 && [...this.#choices.values()].every((choice) => choice.finished)
  }

  /** Throws a `StreamError` if the chunk is an error, or is broken. The chunk of a frame pattern is checked only once. */
  read(chunk: EngineChunk, fitsPattern = false): ParsedChunk {
    if (!fitsPattern || chunk !== this.#checked) this.#check(chunk)
    const choices = this.#sent
    // There is nearly always one, and `map` would slow that case down.
    const events =
      choices.length === 1
        ? [this.#readChoice(choices[0] as EngineChoice)]
        : choices.map((each) => this.#readChoice(each))
    const usage = this.#running ? this.#running.take(chunk) : chunk.usage
    return { chunk, events, usage: usage ? this.#withReasoningTokens(usage) : undefined }
  }

  /** Closes a whole response, with the usage that is still owed to the client. */
  end(): ParsedChunk {
    const usage = this.#running?.total()
    return { chunk: this.#chunkOf([]), events: [], usage: usage && this.#withReasoningTokens(usage) }
  }

  /** The error of a response that ends here, unless it is whole. `stray` is what the engine sent that was not SSE. */
  unfinished(stray = ''): StreamError | undefined {
    if (this.finished) return undefined
    const sent = stray && !this.#checked ? ` It sent no SSE, but: ${stray}` : ''
    return new StreamError('unfinished', `The engine's response ended with no finish reason.${sent}`)
  }

  /** Gives up on the choices that have not finished, and releases the text that they hold. */
  abandon(): ParsedChunk {
    const open = [...this.#choices].filter(([, choice]) => !choice.finished)
    return {
      chunk: this.#chunkOf(open.map(([index]) => ({ index }))),
      events: open.map(([, choice]) => choice.abandon()),
      usage: undefined,
    }
  }

  #chunkOf(choices: EngineChoice[]): EngineChunk {
    const { id, created, model } = this.#checked ?? {}
    return { id, created, model, choices }
  }

  #check(chunk: EngineChunk): void {
    this.#sent = checkedChoices(chunk)
    this.#checked = chunk
    this.#prompt.model ||= chunk.model
    this.#notePrompt(chunk)
  }

  /** An agent's prompt is megabytes, so no more of it is kept than a parser will need. */
  #notePrompt({ prompt_text: text, prompt_token_ids }: EngineChunk): void {
    const { parser, detokenizer } = this.#settings
    if (!parser) return
    const ids = prompt_token_ids ?? this.#sent[0]?.prompt_token_ids
    if (text && typeof text === 'string') this.#prompt.text = shortPrompt(resolveFormat(parser), text)
    if (Array.isArray(ids) && detokenizer && !parser.prompt) this.#prompt.ids = ids
  }

  #readChoice(sent: EngineChoice): readonly StreamEvent[] {
    const index = sent.index ?? 0
    const latest = this.#latest
    const choice = latest !== undefined && latest.index === index ? latest : this.#choiceAt(index)
    const events = choice.read(sent)
    if (choice.finished) this.#noteFinish()
    return events
  }

  #noteFinish(): void {
    const all = [...this.#choices.values()]
    this.stoppedEarly = this.finished && all.length >= this.#settings.n && all.some((each) => each.stoppedEarly)
  }

  #choiceAt(index: number): ChoiceReader {
    this.#latest = this.#choices.get(index) ?? new ChoiceReader(index, this.#settings, this.#prompt, this.#checker)
    this.#choices.set(index, this.#latest)
    return this.#latest
  }

  #withReasoningTokens(usage: Usage): Usage {
    let total = 0
    for (const { reasoningTokens } of this.#choices.values()) {
      if (reasoningTokens === undefined) return this.#withoutFalseCount(usage)
      total += reasoningTokens
    }
    return { ...usage, completion_tokens_details: { ...usage.completion_tokens_details, reasoning_tokens: total } }
  }

  /** An engine that parses no reasoning may still count it, as 0. No count is better than a wrong one. */
  #withoutFalseCount(usage: Usage): Usage {
    const {
      reasoning_tokens: flat,
      completion_tokens_details,
      ...rest
    } = usage as Usage & { reasoning_tokens?: number }
    const { reasoning_tokens: counted = flat, ...details } = completion_tokens_details ?? {}
    if (counted !== 0 || ![...this.#choices.values()].some((choice) => choice.hasReasoned)) return usage
    return Object.keys(details).length > 0 ? { ...rest, completion_tokens_details: details } : rest
  }
}

function checkedChoices(chunk: unknown): readonly EngineChoice[] {
  if (!isObject(chunk)) throw brokenFrame(`it is not an object: ${excerpt(JSON.stringify(chunk))}`)
  if (chunk.error || chunk.object === 'error') throw engineError(chunk)
  const choices = chunk.choices ?? []
  if (!Array.isArray(choices) || !choices.every(isObject)) throw brokenFrame('choices is not a list of objects')
  return choices
}
