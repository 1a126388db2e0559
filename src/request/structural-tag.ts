import { type FormatChoice, resolveFormat } from '../catalog/index.ts'
import { FORMAT_CHOICE, PARSER_OPTIONS } from '../catalog/options.ts'
import { type ChatTool, type ChatToolChoice, OptionsError, RequestError, type Strand } from '../common/index.ts'
import type { Warn, Warning } from '../common/warnings.ts'
import { readResponseFormat } from '../grammar/constraints.ts'
import { buildTag, canSpellCalls, isForced, type StructuralTag } from '../grammar/index.ts'
import { FIRST_XGRAMMAR, TAG_OPTIONS, type TagOptions, tagSettings } from '../grammar/settings.ts'
import { readToolRules } from '../grammar/tools.ts'
import { checkOptions, FLAG, FUNCTION, OBJECT, STRAND, type Table } from '../options/index.ts'
import { checkTogether } from './options.ts'
import { certainStart, guess } from './start.ts'

/** What a tag is built from. With neither `prompt` nor `startsIn`, it allows for either start. */
export interface StructuralTagOptions extends FormatChoice, TagOptions {
  tools?: readonly ChatTool[]
  /** Default: `'auto'`. */
  toolChoice?: ChatToolChoice
  /** `false` allows one call at most. */
  parallelToolCalls?: boolean
  /** A `response_format` for the answer. A forced call leaves no room for one. */
  responseFormat?: object
  prompt?: string
  startsIn?: Strand
  /** Told of whatever the tag does not enforce. */
  onWarning?(warning: Warning): void
}

const OPTIONS: Table<StructuralTagOptions> = {
  ...FORMAT_CHOICE,
  ...TAG_OPTIONS,
  tools: PARSER_OPTIONS.tools,
  toolChoice: PARSER_OPTIONS.toolChoice,
  parallelToolCalls: FLAG,
  responseFormat: OBJECT,
  prompt: PARSER_OPTIONS.prompt,
  startsIn: STRAND,
  onWarning: FUNCTION,
}

/**
 * The xgrammar structural tag for a turn, for callers who build their own requests. `adjustRequest` sends one by itself.
 *
 * @example
 * structuralTag({ format: 'qwen3', tools, toolChoice: 'required', startsIn: 'reasoning' })
 */
export function structuralTag(given: StructuralTagOptions): StructuralTag {
  const options = checkTogether(checkOptions(given, OPTIONS))
  const settings = tagSettings(options)
  if (!settings.isCompilable)
    throw new OptionsError(`Structural tags need xgrammar ${FIRST_XGRAMMAR}, not ${options.xgrammarVersion}.`)
  const format = resolveFormat(options)
  const warn: Warn = (code, message) => options.onWarning?.({ code, message })
  const { tools, toolChoice: tool_choice, parallelToolCalls: parallel_tool_calls } = options
  const toolRules = readToolRules({ tools, tool_choice, parallel_tool_calls }, settings.schema === 'strict')
  if (toolRules.tools.length > 0 && !canSpellCalls(format))
    throw new OptionsError(`The calls of ${format.id} have no grammar. adjustRequest forces them as JSON instead.`)
  const constraint = readResponseFormat(options.responseFormat)
  if (constraint?.kind === 'tag') throw new RequestError('response_format', 'is a structural tag already')
  if (constraint && isForced(toolRules))
    warn('constraint-dropped', 'responseFormat is dropped in favour of the call that toolChoice forces.')
  const start = certainStart(format, options) ?? guess('content', 'unknown')
  return buildTag({ format, start, toolRules, settings, answer: constraint }, warn)
}
