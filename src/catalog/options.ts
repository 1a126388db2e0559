import type { TurnOptions } from '../engine/index.ts'
import { type Format, OptionsError } from '../format/index.ts'
import { CHECKS } from './checks.ts'
import { editDistance, simplify } from './names.ts'

/** Names the format to read: give `format` or `model`. */
export interface FormatChoice {
  /** A format's id or alias in any letter case, or a format from `defineFormat`. */
  format?: string | Format
  /** A Hub id, a local path, a GGUF file name or an Ollama tag. */
  model?: string
}

/** All that a parser is told about a turn. It is plain data, so a recording can hold it whole. */
export interface ParserOptions extends FormatChoice, TurnOptions {}

type Settings = ParserOptions & { finishReason?: string }

/** Checks the options and copies them into one fixed shape, which is far cheaper to read than each caller's own. */
export function readOptions(options: ParserOptions): Settings {
  if (typeof options !== 'object' || options === null)
    throw new OptionsError("Pass options, such as { format: 'qwen3' }.")
  for (const key in options) {
    const value = options[key as keyof ParserOptions]
    if (value === undefined || value === null) continue
    const check = CHECKS.get(key)
    if (check === undefined) checkSpelling(key)
    else if (!check.test(value as never)) throw new OptionsError(`The option "${key}" must be ${check.expected}.`)
  }
  const settings = settingsOf(options)
  checkChoice(settings)
  return settings
}

/** Keys that are not ours, which wrappers add, and that look like none of ours. */
const foreignKeys = new Set<string>()

function checkSpelling(key: string): void {
  if (foreignKeys.has(key)) return
  const meant = [...CHECKS.keys()].find(
    (name) => editDistance(simplify(key), simplify(name)) <= (key.length > 4 ? 1 : 0),
  )
  if (meant) throw new OptionsError(`The option "${key}" is spelled "${meant}".`)
  if (foreignKeys.size < 100) foreignKeys.add(key)
}

function checkChoice({ tools, toolChoice }: Settings): void {
  const name = typeof toolChoice === 'object' ? toolChoice.function?.name : undefined
  if (name === undefined || !tools?.length || tools.some((tool) => tool.function?.name === name)) return
  throw new OptionsError(`The option "toolChoice" names "${name}", which is not among "tools".`)
}

/** `null` counts as absent, as it does in a request. */
function settingsOf(options: Settings): { [Key in keyof Required<Settings>]: Settings[Key] } {
  return {
    format: options.format ?? undefined,
    model: options.model ?? undefined,
    tools: options.tools ?? undefined,
    toolChoice: options.toolChoice ?? undefined,
    prompt: options.prompt ?? undefined,
    startsIn: options.startsIn ?? undefined,
    assume: options.assume ?? undefined,
    maxCalls: options.maxCalls ?? undefined,
    stop: options.stop ?? undefined,
    jsonCalls: options.jsonCalls ?? undefined,
    separateReasoning: options.separateReasoning ?? undefined,
    constrained: options.constrained ?? undefined,
    limits: options.limits ?? undefined,
    finishReason: options.finishReason ?? undefined,
  }
}
