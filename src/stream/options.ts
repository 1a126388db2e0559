import { createParser } from '../catalog/index.ts'
import type { ParserOptions } from '../catalog/options.ts'
import { type Diagnostic, OptionsError } from '../format/index.ts'
import type { Detokenizer, Recorder } from './hooks.ts'
import type { Json } from './wire.ts'

/** What `wrapStream`, `wrapChunks` and `wrapResponse` take: a parser's options, and these. */
export interface StreamOptions extends ParserOptions {
  /** Where the reasoning goes in the output. Default `reasoning_content`. */
  reasoningField?: 'reasoning_content' | 'reasoning' | 'both'
  /** Is told of all that was repaired, dropped or not trusted, with the choice's index. A throw is ignored. */
  onDiagnostic?: (diagnostic: Diagnostic, choice: number) => void
  /** Is told, once a choice, when the engine turns out to take out the reasoning itself. A throw is ignored. */
  onEngineReasoning?: () => void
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
  /** The most characters in one SSE event. Default 64 Mi. */
  maxEventSize?: number
  /** `false` passes the text on as it is, and needs no format. */
  parse?: boolean
}

/** Options that have been checked, with their defaults filled in. */
export interface Settings extends Pick<StreamOptions, 'onDiagnostic' | 'onEngineReasoning' | 'detokenizer' | 'record'> {
  /** Absent when the text is passed on as it is. */
  parser?: ParserOptions
  reasoningFields: readonly ('reasoning_content' | 'reasoning')[]
  n: number
  echo: boolean
  usageOnce: boolean
  maxEventSize: number
}

const HOOKS = ['onDiagnostic', 'onEngineReasoning', 'record'] as const
const REASONING_FIELDS = new Map<string, Settings['reasoningFields']>([
  ['reasoning_content', ['reasoning_content']],
  ['reasoning', ['reasoning']],
  ['both', ['reasoning_content', 'reasoning']],
])

/** Throws on any mistake now, since the parsers themselves are only made once the engine has spoken. */
export function settle(options: StreamOptions = {}): Settings {
  const {
    reasoningField = 'reasoning_content',
    onDiagnostic,
    onEngineReasoning,
    detokenizer,
    record,
    n = 1,
    echo = false,
    usageOnce = false,
    maxEventSize = 64 * 2 ** 20,
    parse = true,
    ...parser
  } = options
  const reasoningFields = REASONING_FIELDS.get(reasoningField)
  check(reasoningFields, 'reasoningField', 'one of reasoning_content, reasoning, both')
  for (const name of HOOKS)
    check(options[name] === undefined || typeof options[name] === 'function', name, 'a function')
  check(
    !detokenizer || typeof detokenizer.createParser === 'function',
    'detokenizer',
    'loaded by unbraid/tokens, and awaited',
  )
  check(Number.isInteger(n) && n > 0, 'n', 'a whole number above 0')
  check(typeof maxEventSize === 'number' && maxEventSize > 0, 'maxEventSize', 'a number above 0')
  const common = { reasoningFields, onDiagnostic, onEngineReasoning, n, usageOnce, maxEventSize }
  if (!parse) return { echo: true, ...common }
  createParser(parser)
  return { parser, detokenizer, record, echo, ...common }
}

/** The options that a client's chat request implies. */
export function impliedBy(request: Json): Pick<StreamOptions, 'n' | 'echo'> {
  return { n: Number(request.n ?? 1), echo: Boolean(request.return_token_ids || request.return_prompt_text) }
}

function check(holds: unknown, option: string, expected: string): asserts holds {
  if (!holds) throw new OptionsError(`The option ${option} must be ${expected}.`)
}

/** Calls one of the caller's observers, whose failure must not cost the client its answer. */
export function observe(observer: () => unknown): void {
  new Promise((resolve) => resolve(observer())).catch(() => {})
}
