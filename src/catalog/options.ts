import { checkOption, type TurnOptions } from '../engine/index.ts'
import { type Format, OptionsError } from '../format/index.ts'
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
  const settings: Record<keyof Settings, unknown> = { ...UNSET }
  for (const key in options) {
    const value = options[key as keyof ParserOptions]
    if (value === undefined || value === null) continue
    if (Object.hasOwn(UNSET, key)) settings[key as keyof Settings] = value
    else checkSpelling(key)
    checkOption(key, value)
  }
  checkChoice(settings as Settings)
  return settings as Settings
}

/** Keys that are not ours, which wrappers add, and that look like none of ours. */
const foreignKeys = new Set<string>()

function checkSpelling(key: string): void {
  if (foreignKeys.has(key)) return
  const meant = Object.keys(UNSET).find(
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

const UNSET: Record<keyof Settings, undefined> = {
  format: undefined,
  model: undefined,
  tools: undefined,
  toolChoice: undefined,
  prompt: undefined,
  startsIn: undefined,
  assume: undefined,
  maxCalls: undefined,
  stop: undefined,
  jsonCalls: undefined,
  separateReasoning: undefined,
  constrained: undefined,
  limits: undefined,
  finishReason: undefined,
}
