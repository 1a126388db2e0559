import type { ParserOptions } from '../catalog/options.ts'
import type { Diagnostic, Message, ParseEvent, Place, Strand } from '../common/index.ts'

/** A parser that reads token ids in place of text. */
export interface IdParser {
  push(ids: readonly number[]): readonly ParseEvent[]
  end(finishReason?: string): readonly ParseEvent[]
  /** One of the caller's stop strings was met, so the engine can be cancelled. */
  readonly stopped: boolean
  /** Which stop string that was. */
  readonly stopString?: string
  /** A `relabel` event can still come. */
  readonly mayRelabel?: boolean
  /** Where each finished call stands in the decoded output. */
  readonly callPlaces?: readonly Place[]
  /** How many of the ids so far were reasoning. */
  readonly reasoningTokens: number
}

/** A model's vocabulary, as a stream needs it. What `unbraid/tokens` loads is one. */
export interface Detokenizer {
  /** `onText` sees the decoded deltas, for recordings. */
  createParser(options: ParserOptions & { promptIds?: readonly number[] }, onText?: (delta: string) => void): IdParser
  decode(ids: readonly number[]): string
  countTokens(text: string): number
}

/** One turn as its parser saw it: enough to replay it, and nothing of the conversation before it. */
export interface RecordedTurn {
  /** Plain data: the format is its id, or your own format's declaration, and the prompt is cut to its tail. */
  options: ParserOptions
  /** The response's `model`. It has no effect on parsing, as the option `model` would. */
  servedModel?: string
  /** The deltas. */
  chunks: string[]
  tokenIds?: number[]
  /** The engine's reason. A turn that failed or was abandoned has `length`, as it is parsed like one that was cut. */
  finishReason: string
  message: Message
  /** What `checkCalls` found in the message, if anything. */
  checks?: Diagnostic[]
}

/** Is called once a turn, also for one that failed or was abandoned. A throw never breaks the stream. */
export type Recorder = (turn: RecordedTurn) => void

/** What a turn has shown of the model and its engine. */
export interface TurnReport {
  /** The response's `model`. */
  model: string | undefined
  /** The response had the prompt's text. */
  hasEcho: boolean
  /** Where the output really started, if that was a guess and the turn showed it. */
  startedIn: Strand | undefined
  /** The guess was wrong, and text was relabelled. */
  wasCorrected: boolean
  /** The output began with reasoning, which the engine had not taken out. */
  hasReasoning: boolean
  /** Tools were offered and the model ended its turn, yet no answer or call was found, as when an engine discards calls. */
  isEmpty: boolean
  /** No call was found, but the answer holds markup and a declared tool's name, as a call in another format would. */
  mayHideCall: boolean
}
