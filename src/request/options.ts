import type { FormatChoice } from '../catalog/index.ts'
import { simplify } from '../catalog/names.ts'
import { OptionsError, type RequestHook, type Strand } from '../format/index.ts'
import { type Engine, type EngineName, engineNamed, type GrammarBackend } from './engines.ts'
import { readSettings, type Settings, type TagOptions } from './settings.ts'

/** What `adjustRequest` is told. With neither `format` nor `model`, the template or the request's own model decides. */
export interface AdjustOptions extends FormatChoice, TagOptions {
  /** Default: `'vllm'`. */
  engine?: EngineName
  /** Default: the engine's own default. */
  grammarBackend?: GrammarBackend
  /** The rendered prompt, or just its tail. It settles the start state. */
  prompt?: string
  /** The start state, for certain. It outranks `prompt`. */
  startsIn?: Strand
  /** The source of the model's chat template. It tells the format, and helps to guess the start state. */
  chatTemplate?: string
  /** Switches thinking, where the request sets no toggle of the template's. */
  thinking?: boolean
  /** The most tokens that reasoning may take. */
  thinkingBudget?: number
  /** Runs after the format's own hook. The constraint that it leaves is the one that is enforced. */
  hook?: RequestHook
  /** `'completions'` gives a body for /v1/completions, which needs the whole `prompt` or `promptIds`. Default: `'chat'`. */
  route?: 'chat' | 'completions'
  /** For completions: sent in place of the text of `prompt`. */
  promptIds?: readonly number[]
  /** For completions: dropped from the front of a text prompt where the engine would add a second one. */
  bosToken?: string
  /** For completions: the model's context in tokens, from which a missing `max_tokens` is worked out. */
  contextLength?: number
  /** The ids of the format's stop tokens, where a tokenizer is at hand. */
  stopTokenIds?: readonly number[]
}

type Check = [test: (value: unknown) => boolean, expected: string]

const isCount = (value: unknown): boolean => Number.isInteger(value) && (value as number) >= 0
const oneOf = (...values: string[]): Check => [
  (value) => values.includes(value as string),
  `one of ${values.join(', ')}`,
]
const TEXT: Check = [(value) => typeof value === 'string', 'text']
const FLAG: Check = [(value) => typeof value === 'boolean', 'true or false']
const COUNT: Check = [isCount, 'a whole number']
const IDS: Check = [Array.isArray, 'a list of token ids']
/** Checked by whoever reads it. */
const ELSEWHERE: Check = [() => true, '']

const CHECKS: Record<keyof AdjustOptions, Check> = {
  format: ELSEWHERE,
  model: TEXT,
  engine: ELSEWHERE,
  grammarBackend: oneOf('xgrammar', 'llguidance', 'none'),
  structuralTag: ELSEWHERE,
  xgrammarVersion: TEXT,
  engineParsesReasoning: FLAG,
  prompt: TEXT,
  startsIn: oneOf('reasoning', 'content'),
  chatTemplate: TEXT,
  thinking: FLAG,
  thinkingBudget: COUNT,
  hook: [(value) => typeof value === 'function', 'a function of the request'],
  route: oneOf('chat', 'completions'),
  promptIds: IDS,
  bosToken: TEXT,
  contextLength: COUNT,
  stopTokenIds: IDS,
}

const KEYS = new Map(Object.keys(CHECKS).map((key) => [simplify(key), key as keyof AdjustOptions]))

/** Keys that are no misspelling of an option pass, since wrappers add their own. */
export function readOptions(options: AdjustOptions): { engine: Engine; settings: Settings } {
  if (typeof options !== 'object' || options === null)
    throw new OptionsError("Pass options, such as { format: 'qwen3', engine: 'vllm' }.")
  for (const [key, value] of Object.entries(options)) {
    const known = Object.hasOwn(CHECKS, key) ? (key as keyof AdjustOptions) : KEYS.get(simplify(key))
    if (known === undefined || value == null) continue
    if (known !== key) throw new OptionsError(`The option "${key}" is spelled "${known}".`)
    const [test, expected] = CHECKS[known]
    if (!test(value)) throw new OptionsError(`The option "${key}" must be ${expected}.`)
  }
  return { engine: engineNamed(options.engine ?? undefined), settings: readSettings(options) }
}

/** Throws the `OptionsError` that `adjustRequest` would, so that a server can fail at start-up. It needs no format. */
export function checkAdjustOptions(options: AdjustOptions): void {
  readOptions(options)
}
