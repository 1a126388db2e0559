import { type FormatChoice, resolveFormat } from '../catalog/index.ts'
import { FORMAT_CHOICE, PARSER_OPTIONS } from '../catalog/options.ts'
import { type Strand, TEMPLATE_GAPS, type TemplateGap } from '../common/index.ts'
import { type EngineDetails, type EngineName, engineNames, type GrammarBackend } from '../engines/index.ts'
import type { RequestHook } from '../format/index.ts'
import { checkTagSettings, TAG_OPTIONS, type TagOptions } from '../grammar/settings.ts'
import {
  COUNT,
  checkOptions,
  FLAG,
  FUNCTION,
  inAnyCase,
  listOf,
  oneOf,
  STRAND,
  STRING,
  type Table,
  TOKEN_IDS,
} from '../options/index.ts'

/** What `adjustRequest` is told. With neither `format` nor `model`, the template or the request's own model decides. */
export interface AdjustOptions extends FormatChoice, TagOptions {
  /** Default: `'vllm'`. */
  engine?: EngineName
  /** Default: the engine's own default. */
  grammarBackend?: GrammarBackend
  /** The engine runs a tool parser, which is then left to find the calls. vLLM's would otherwise discard them. */
  engineParsesCalls?: boolean
  /** The rendered prompt, or just its tail. It settles the start state. */
  prompt?: string
  /** The start state, for certain. It outranks `prompt`. */
  startsIn?: Strand
  /** The start state as a guess, where there is no `prompt`. It outranks the guess from the request's toggles. */
  assume?: Strand
  /** Goes into `parserOptions`: each call is sent in one piece once it has finished, and a cut one is not sent. */
  holdCalls?: boolean
  /** The source of the model's chat template. It tells the format, and helps to guess the start state. */
  chatTemplate?: string
  /** What the history must be fitted for. Default: what `chatTemplate` shows, else what is known of the model or format. */
  templateLacks?: readonly TemplateGap[]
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
  /** The model's context in tokens. `max_tokens` is lowered to fit it, and on completions a missing one is worked out. */
  contextLength?: number
  /** The ids of the format's stop tokens, where a tokenizer is at hand. */
  stopTokenIds?: readonly number[]
}

/** Checked options, once the engine has been looked up. */
export type RequestOptions = Omit<AdjustOptions, 'engine'> &
  Pick<EngineDetails, 'hasThinkingSwitch'> & {
    /** What is built from the tools is kept for later requests, so nothing that comes back may be changed. */
    keepsTools?: boolean
    /** The size in tokens of a prompt that the engine is to render itself. */
    promptLength?: number | undefined
  }

export const ADJUST_OPTIONS: Table<AdjustOptions> = {
  ...FORMAT_CHOICE,
  ...TAG_OPTIONS,
  engine: inAnyCase(oneOf(engineNames)),
  grammarBackend: oneOf(['xgrammar', 'llguidance', 'none']),
  engineParsesCalls: FLAG,
  prompt: PARSER_OPTIONS.prompt,
  startsIn: STRAND,
  assume: STRAND,
  holdCalls: FLAG,
  chatTemplate: STRING,
  templateLacks: listOf(oneOf(TEMPLATE_GAPS)),
  thinking: FLAG,
  thinkingBudget: COUNT,
  hook: FUNCTION,
  route: oneOf(['chat', 'completions']),
  promptIds: TOKEN_IDS,
  bosToken: STRING,
  contextLength: COUNT,
  stopTokenIds: TOKEN_IDS,
}

/** Throws the `OptionsError` that `adjustRequest` would, so that a server can fail at start-up. It needs no format. */
export function checkAdjustOptions(options: AdjustOptions): void {
  checkTogether(checkOptions(options, ADJUST_OPTIONS))
}

/** Throws for what a table cannot see: a format that does not exist, and settings that contradict each other. */
export function checkTogether<Options extends FormatChoice & TagOptions>(options: Options): Options {
  if (options.format !== undefined) resolveFormat(options)
  checkTagSettings(options)
  return options
}
