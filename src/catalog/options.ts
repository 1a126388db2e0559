import type { TurnOptions } from '../engine/index.ts'
import { type Format, OptionsError } from '../format/index.ts'
import { COUNT, checked, FLAG, LIMITS, PROMPT, STOP_STRINGS, STRAND, TOOL_CHOICE, TOOLS } from './checks.ts'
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
  for (const key in options) if (!KEYS.has(key) && options[key as keyof ParserOptions] != null) checkSpelling(key)
  const settings = settingsOf(options)
  checkChoice(settings)
  return settings
}

/** Keys that are not ours, which wrappers add, and that look like none of ours. */
const foreignKeys = new Set<string>()

function checkSpelling(key: string): void {
  if (foreignKeys.has(key)) return
  const meant = [...KEYS].find((name) => editDistance(simplify(key), simplify(name)) <= (key.length > 4 ? 1 : 0))
  if (meant) throw new OptionsError(`The option "${key}" is spelled "${meant}".`)
  if (foreignKeys.size < 100) foreignKeys.add(key)
}

function checkChoice({ tools, toolChoice }: Settings): void {
  const name = typeof toolChoice === 'object' ? toolChoice.function?.name : undefined
  if (name === undefined || !tools?.length || tools.some((tool) => tool.function?.name === name)) return
  throw new OptionsError(`The option "toolChoice" names "${name}", which is not among "tools".`)
}

function settingsOf(options: Settings): { [Key in keyof Required<Settings>]: Settings[Key] } {
  return {
    format: options.format ?? undefined,
    model: options.model ?? undefined,
    tools: checked('tools', options.tools, TOOLS),
    toolChoice: checked('toolChoice', options.toolChoice, TOOL_CHOICE),
    prompt: checked('prompt', options.prompt, PROMPT),
    startsIn: checked('startsIn', options.startsIn, STRAND),
    assume: checked('assume', options.assume, STRAND),
    maxCalls: checked('maxCalls', options.maxCalls, COUNT),
    stop: checked('stop', options.stop, STOP_STRINGS),
    jsonCalls: checked('jsonCalls', options.jsonCalls, FLAG),
    separateReasoning: checked('separateReasoning', options.separateReasoning, FLAG),
    constrained: checked('constrained', options.constrained, FLAG),
    limits: checked('limits', options.limits, LIMITS),
    finishReason: options.finishReason ?? undefined,
  }
}

const KEYS = new Set(Object.keys(settingsOf({})))
