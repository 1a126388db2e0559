import { resolveFormat } from '../catalog/index.ts'
import { checkChoice, PARSER_OPTIONS, type ParserOptions } from '../catalog/options.ts'
import { type Diagnostic, type Json, merged, without } from '../common/index.ts'
import {
  checkOptions,
  FLAG,
  FUNCTION,
  oneOf,
  POSITIVE,
  POSITIVE_COUNT,
  type Table,
  withMethods,
} from '../options/index.ts'
import type { StreamError } from './errors.ts'
import type { LineReader } from './lines.ts'
import type { Detokenizer, Recorder, TurnReport } from './plug-ins.ts'

/** What `wrapStream`, `wrapChunks` and `wrapResponse` take: a parser's options, and these. */
export interface StreamOptions extends ParserOptions {
  /**
   * Gives each call's values their declared types where they have one reading, checks the call against its tool's schema,
   * and reports each violation as a diagnostic. It implies `holdCalls`.
   */
  checkCalls?: boolean
  /** Where the reasoning goes in the output. Default `reasoning_content`. */
  reasoningField?: 'reasoning_content' | 'reasoning' | 'both'
  /** `false` leaves the reasoning out of the output. */
  includeReasoning?: boolean
  /** Is told of all that was repaired, dropped or not trusted, with the choice's index. A throw is ignored. */
  onDiagnostic?: (diagnostic: Diagnostic, choice: number) => void
  /** Is told, once a choice, when the engine turns out to take out the reasoning itself. A throw is ignored. */
  onEngineReasoning?: () => void
  /** Is told what each turn has shown of the model, when it ends. A throw is ignored. */
  onTurn?: (report: TurnReport) => void
  /** Is told of the error that ends an SSE stream, which only the client would otherwise see. A throw is ignored. */
  onFailure?: (error: StreamError) => void
  /** Reads the engine's `token_ids` in place of its text, and counts `reasoning_tokens`. */
  detokenizer?: Detokenizer
  /** Is given each turn when it ends, to keep as a transcript. */
  record?: Recorder
  /** The request's `n`, so that one choice's stop string does not cancel others that have not begun. Default 1. */
  n?: number
  /** Also passes on the `prompt_text` and token ids that were read. Off by default, as a prompt may be private. */
  echo?: boolean
  /** Of the running counts that the engine was asked for, passes on only the last, as a stream's usage frame. */
  usageOnce?: boolean
  /** For a stream that is lines of JSON and not SSE, as Ollama's own are: gives the chunks that each line stands for. */
  readLine?: LineReader
  /** The most characters in one SSE event. Default 64 Mi. */
  maxEventSize?: number
  /** `false` passes the text on as it is, and needs no format. */
  parse?: boolean
}

/** Options that have been checked. */
export interface StreamSettings extends Omit<StreamOptions, keyof typeof DEFAULTS>, Readonly<typeof DEFAULTS> {
  /** Absent when the text is passed on as it is. */
  parser?: ParserOptions
}

const DEFAULTS = { n: 1, maxEventSize: 64 * 2 ** 20 }

const OWN_OPTIONS: Table<Omit<StreamOptions, keyof ParserOptions>> = {
  checkCalls: FLAG,
  reasoningField: oneOf(['reasoning_content', 'reasoning', 'both']),
  includeReasoning: FLAG,
  onDiagnostic: FUNCTION,
  onEngineReasoning: FUNCTION,
  onTurn: FUNCTION,
  onFailure: FUNCTION,
  detokenizer: withMethods<Detokenizer>('loaded by unbraid/tokens, and awaited', 'createParser'),
  record: FUNCTION,
  n: POSITIVE_COUNT,
  echo: FLAG,
  usageOnce: FLAG,
  readLine: FUNCTION,
  maxEventSize: POSITIVE,
  parse: FLAG,
}
const OWN_KEYS = Object.keys(OWN_OPTIONS)

export const STREAM_OPTIONS: Table<StreamOptions> = { ...PARSER_OPTIONS, ...OWN_OPTIONS }

/** Checks options and fills in their defaults. Throws on a mistake now, as parsers are made only later. */
export function streamSettings(options: StreamOptions = {}): StreamSettings {
  const checked = checkOptions(options, STREAM_OPTIONS)
  const given = checked.checkCalls ? merged(checked, { holdCalls: true }) : checked
  if (given.parse === false) return merged(DEFAULTS, given, { echo: true, detokenizer: undefined })
  const parser: ParserOptions = merged({ holdDrafts: true }, without(given as Json, OWN_KEYS))
  resolveFormat(parser)
  checkChoice(parser)
  return merged(DEFAULTS, given, { parser })
}

/** The options that a client's chat request implies. */
export function impliedBy(request: Json): Pick<StreamOptions, 'n' | 'echo'> {
  return { n: Number(request.n ?? 1), echo: Boolean(request.return_token_ids || request.return_prompt_text) }
}

/** Calls one of the caller's observers, whose failure must not cost the client its answer. */
export function observe(observer: () => unknown): void {
  new Promise((resolve) => resolve(observer())).catch(() => {})
}
