import type { Limits, ToolChoiceOption, ToolOption, TurnOptions } from '../engine/index.ts'
import { check, FLAG, FORMAT, LIMIT, STRAND, STRING, shape } from '../format/checks.ts'
import { type Format, OptionsError } from '../format/index.ts'
import { checked, checkKeys, type Table } from '../format/options.ts'

/** Names the format to read: give `format` or `model`. */
export interface FormatChoice {
  /** A format's id or alias in any letter case, or a format from `defineFormat`. */
  format?: string | Format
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
  maxCalls: LIMIT,
  stop: check('a list of strings, none empty', areStopStrings),
  jsonCalls: FLAG,
  separateReasoning: FLAG,
  constrained: FLAG,
  limits: shape<Partial<Limits>>({ callSize: LIMIT, depth: LIMIT, calls: LIMIT }),
}

export const PARSE_OPTIONS: Table<ParseOptions> = { ...PARSER_OPTIONS, finishReason: STRING }

/** `checkOptions` for the hot path. Its copy has one fixed shape, which is far cheaper to make and to read. */
export function readOptions(options: ParserOptions, table: Table<ParserOptions>): ParserOptions {
  checkKeys(options, table)
  const settings: { [Key in keyof Required<ParserOptions>]: ParserOptions[Key] } = {
    format: checked('format', options.format, PARSER_OPTIONS.format),
    model: checked('model', options.model, PARSER_OPTIONS.model),
    tools: checked('tools', options.tools, PARSER_OPTIONS.tools),
    toolChoice: checked('toolChoice', options.toolChoice, PARSER_OPTIONS.toolChoice),
    prompt: checked('prompt', options.prompt, PARSER_OPTIONS.prompt),
    startsIn: checked('startsIn', options.startsIn, PARSER_OPTIONS.startsIn),
    assume: checked('assume', options.assume, PARSER_OPTIONS.assume),
    maxCalls: checked('maxCalls', options.maxCalls, PARSER_OPTIONS.maxCalls),
    stop: checked('stop', options.stop, PARSER_OPTIONS.stop),
    jsonCalls: checked('jsonCalls', options.jsonCalls, PARSER_OPTIONS.jsonCalls),
    separateReasoning: checked('separateReasoning', options.separateReasoning, PARSER_OPTIONS.separateReasoning),
    constrained: checked('constrained', options.constrained, PARSER_OPTIONS.constrained),
    limits: checked('limits', options.limits, PARSER_OPTIONS.limits),
  }
  checkChoice(settings)
  return settings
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
