import { isObject, OptionsError } from '../common/index.ts'
import type { FormatDeclaration } from '../format/index.ts'
import { FORMAT } from '../format/validate.ts'
import {
  type Check,
  check,
  checked,
  checkKeys,
  FLAG,
  LIMIT,
  STRAND,
  STRING,
  shape,
  type Table,
} from '../options/index.ts'
import type { Limits, ToolChoiceOption, ToolOption, TurnOptions } from '../parser/index.ts'

/** Names the format to read: give `format` or `model`. */
export interface FormatChoice {
  /** A format's id or alias in any letter case, or a format of your own: the result of `defineFormat`, or its JSON. */
  format?: string | FormatDeclaration
  /** A Hub id, a local path, a GGUF file name or an Ollama tag. */
  model?: string
}

/** All that a parser is told about a turn. It is plain data, so a recording can hold it whole. */
export interface ParserOptions extends FormatChoice, TurnOptions {}

/** What `parse` takes. */
export interface ParseOptions extends ParserOptions {
  finishReason?: string | null
}

export const FORMAT_CHOICE: Table<FormatChoice> = { format: FORMAT, model: STRING }

export const PARSER_OPTIONS: Table<ParserOptions> = {
  ...FORMAT_CHOICE,
  tools: check("a list of { type: 'function', function: { name, parameters } }", areTools),
  toolChoice: check("one of auto, none, required, or { type: 'function', function: { name } }", isToolChoice),
  prompt: { ...STRING, expected: 'the rendered prompt as text' },
  startsIn: STRAND,
  assume: STRAND,
  holdDrafts: FLAG,
  holdCalls: FLAG,
  maxCalls: LIMIT,
  stop: check('a list of strings, none empty', areStopStrings),
  jsonCalls: FLAG,
  separateReasoning: FLAG,
  constrained: FLAG,
  limits: shape<Partial<Limits>>({ callSize: LIMIT, depth: LIMIT, calls: LIMIT }),
}

export const PARSE_OPTIONS: Table<ParseOptions> = { ...PARSER_OPTIONS, finishReason: STRING }

type CheckedOptions = ParserOptions & { finishReason?: string }

/** `checkOptions` for the hot path. Its copy has one fixed shape, which is far cheaper to make and to read. */
export function readOptions(options: ParseOptions, table: Table<ParserOptions>): CheckedOptions {
  if (!hasUsualKeys(options)) checkKeys(options as unknown, table)
  const settings: { [Key in keyof Required<CheckedOptions>]: CheckedOptions[Key] } = {
    format: option('format', options.format, PARSE_OPTIONS.format),
    model: option('model', options.model, PARSE_OPTIONS.model),
    tools: option('tools', options.tools, PARSE_OPTIONS.tools),
    toolChoice: option('toolChoice', options.toolChoice, PARSE_OPTIONS.toolChoice),
    prompt: option('prompt', options.prompt, PARSE_OPTIONS.prompt),
    startsIn: option('startsIn', options.startsIn, PARSE_OPTIONS.startsIn),
    assume: option('assume', options.assume, PARSE_OPTIONS.assume),
    holdDrafts: option('holdDrafts', options.holdDrafts, PARSE_OPTIONS.holdDrafts),
    holdCalls: option('holdCalls', options.holdCalls, PARSE_OPTIONS.holdCalls),
    maxCalls: option('maxCalls', options.maxCalls, PARSE_OPTIONS.maxCalls),
    stop: option('stop', options.stop, PARSE_OPTIONS.stop),
    jsonCalls: option('jsonCalls', options.jsonCalls, PARSE_OPTIONS.jsonCalls),
    separateReasoning: option('separateReasoning', options.separateReasoning, PARSE_OPTIONS.separateReasoning),
    constrained: option('constrained', options.constrained, PARSE_OPTIONS.constrained),
    limits: option('limits', options.limits, PARSE_OPTIONS.limits),
    finishReason: option('finishReason', options.finishReason, PARSE_OPTIONS.finishReason),
  }
  checkChoice(settings)
  return settings
}

const USUAL_KEYS = new Set(Object.keys(PARSER_OPTIONS))

function hasUsualKeys(options: unknown): boolean {
  if (!isObject(options)) return false
  for (const key in options) if (!USUAL_KEYS.has(key)) return false
  return true
}

/** Small enough to be inlined, so that a right value costs only its test. */
function option<Value>(key: string, value: Value | null | undefined, check: Check): Value | undefined {
  if (value === undefined || value === null) return undefined
  return !check.read && check.test(value) ? value : checked(key, value, check)
}

/** Throws if the tool that is chosen is not declared. */
export function checkChoice({ tools, toolChoice }: ParserOptions): void {
  const name = typeof toolChoice === 'object' ? toolChoice.function?.name : undefined
  if (name === undefined || !tools?.length || tools.some((tool) => tool.function?.name === name)) return
  throw new OptionsError(`The option "toolChoice" names "${name}", which is not among "tools".`)
}

function areTools(tools: unknown): boolean {
  if (!Array.isArray(tools)) return false
  for (const tool of tools as (ToolOption | null)[]) {
    const { name, parameters } = tool?.function ?? {}
    const isFunction =
      typeof name === 'string' && name !== '' && (parameters === undefined || typeof parameters === 'object')
    if (!isFunction && tool?.type !== 'custom') return false
  }
  return true
}

function isToolChoice(value: unknown): boolean {
  const choice = value as ToolChoiceOption
  if (typeof choice === 'string') return choice === 'auto' || choice === 'none' || choice === 'required'
  return typeof choice.function?.name === 'string' || choice.type === 'custom' || choice.type === 'allowed_tools'
}

function areStopStrings(stop: unknown): boolean {
  return Array.isArray(stop) && stop.every((text) => typeof text === 'string' && text !== '')
}
