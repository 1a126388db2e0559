import { createParser, resolveFormat } from '../catalog/index.ts'
import type { ParserOptions } from '../catalog/options.ts'
import { type Diagnostic, merged, type ParseEvent } from '../common/index.ts'
import { renderTurn } from '../format/index.ts'
import type { StreamSettings } from './options.ts'
import type { IdParser } from './plug-ins.ts'
import { Recording } from './recording.ts'
import { Relabeller } from './relabel.ts'
import { TurnWatcher } from './turn-watcher.ts'

/** What the engine has told of its prompt, and of the model that reads it. */
export interface EchoedPrompt {
  model?: string | undefined
  text?: string
  ids?: readonly number[]
}

/** What a turn is read from. An `answer` is the text that is left when the engine has taken out the reasoning. */
type RunInput = 'text' | 'answer' | 'ids'

type Delta = string | readonly number[]

/** A parser of text or of ids. */
interface DeltaParser extends Omit<IdParser, 'push' | 'reasoningTokens'> {
  push(delta: Delta): readonly ParseEvent[]
  readonly reasoningTokens?: number
}

const unparsed: DeltaParser = {
  push: (text: string) => [{ type: 'content', text }],
  end: (reason = 'stop') => [{ type: 'finish', reason }],
  stopped: false,
  mayRelabel: false,
}

/** One run of a parser, from the state that the engine's prompt implies, and recorded if that was asked for. */
export class ParserRun {
  readonly readsIds: boolean
  readonly parser: DeltaParser = unparsed
  readonly #relabeller = new Relabeller()
  readonly #recording: Recording | undefined
  readonly #watcher: TurnWatcher | undefined

  constructor({ parser, detokenizer, record, onTurn }: StreamSettings, prompt: EchoedPrompt, input: RunInput) {
    this.readsIds = input === 'ids'
    if (!parser) return
    const promptIds = parser.prompt || prompt.text ? undefined : prompt.ids
    // A parser of ids decodes only the prompt's tail, but the others and a recording need text.
    const decoded = promptIds && (record || !this.readsIds) ? detokenizer?.decode(promptIds) : undefined
    const text = parser.prompt || prompt.text || decoded
    const options = input === 'answer' ? afterReasoning(parser) : merged(parser, text && { prompt: text })
    this.#recording = record && new Recording(options, record, prompt.model)
    this.#watcher =
      onTurn &&
      new TurnWatcher(options, promptIds !== undefined, (report) =>
        onTurn({ model: prompt.model, hasEcho: Boolean(prompt.text), ...report }),
      )
    const onText = (record || onTurn) && ((delta: string) => this.#noteDelta(delta))
    this.parser =
      detokenizer && this.readsIds ? detokenizer.createParser({ promptIds, ...options }, onText) : createParser(options)
  }

  push(delta: Delta): readonly ParseEvent[] {
    this.#noteDelta(delta)
    const events = this.parser.push(delta)
    this.#recording?.addEvents(events)
    this.#watcher?.addEvents(events)
    return events
  }

  end(finishReason: string): readonly ParseEvent[] {
    const events = this.parser.end(finishReason)
    this.#recording?.addEvents(events)
    this.#watcher?.addEvents(events)
    this.#watcher?.end(finishReason === 'stop' && !this.parser.stopped)
    return events
  }

  /** Hands the ended turn to the recorder, with what `checkCalls` found in it. */
  record(finishReason: string, checks?: Diagnostic[]): void {
    this.#recording?.end(finishReason, checks)
  }

  /** Carries out any `relabel` among the events that are about to be sent together. */
  relabel(events: readonly ParseEvent[]): readonly ParseEvent[] {
    return this.#relabeller.apply(events, this.parser.mayRelabel ?? true)
  }

  #noteDelta(delta: Delta): void {
    this.#recording?.addDelta(delta)
    if (typeof delta === 'string') this.#watcher?.addText(delta)
  }
}

/** Starts in the answer, as the parser would after reading the reasoning that the engine took out. */
function afterReasoning({ startsIn, assume, ...options }: ParserOptions): ParserOptions {
  const turn = renderTurn(resolveFormat(options), { reasoning: '…', content: 'ANSWER' })
  return { ...options, prompt: turn.slice(0, turn.indexOf('ANSWER')) }
}
