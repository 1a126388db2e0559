import { DEFAULT_LIMITS, type ToolChoiceOption, type ToolOption } from '../engine/index.ts'
import { OptionsError } from '../format/index.ts'

/** What an option's value must be. */
interface Check {
  test(value: never): boolean
  expected: string
}

const isCount = (value: unknown): boolean => typeof value === 'number' && value >= 0 && Math.floor(value) === value

function areTools(tools: readonly (ToolOption | null)[]): boolean {
  if (!Array.isArray(tools)) return false
  for (const tool of tools) {
    const { name, parameters } = tool?.function ?? {}
    const isFunction =
      typeof name === 'string' && name !== '' && (parameters === undefined || typeof parameters === 'object')
    if (!isFunction && tool?.type !== 'custom') return false
  }
  return true
}

function isToolChoice(choice: ToolChoiceOption): boolean {
  if (typeof choice === 'string') return choice === 'auto' || choice === 'none' || choice === 'required'
  return typeof choice.function?.name === 'string' || choice.type === 'custom' || choice.type === 'allowed_tools'
}

function isLimits(limits: object): boolean {
  return (
    typeof limits === 'object' &&
    Object.entries(limits).every(([key, value]) => Object.hasOwn(DEFAULT_LIMITS, key) && isCount(value ?? 0))
  )
}

const check = (test: Check['test'], expected: string): Check => ({ test, expected })

export const STRAND = check(
  (value: unknown) => value === 'reasoning' || value === 'content',
  "'reasoning' or 'content'",
)
export const FLAG = check((value: unknown) => typeof value === 'boolean', 'true or false')
export const COUNT = check(isCount, 'a whole number')
export const PROMPT = check((prompt: unknown) => typeof prompt === 'string', 'the rendered prompt as text')
export const TOOLS = check(areTools, "a list of { type: 'function', function: { name, parameters } }")
export const TOOL_CHOICE = check(isToolChoice, "'auto', 'none', 'required' or { type: 'function', function: { name } }")
export const STOP_STRINGS = check(
  (stop: unknown) => Array.isArray(stop) && stop.every((text) => typeof text === 'string' && text !== ''),
  'a list of strings, none empty',
)
export const LIMITS = check(isLimits, 'an object with whole numbers for callSize, depth or calls')

/** An option's value, or an `OptionsError`. `null` counts as absent, as it does in a request. */
export function checked<Value>(
  key: string,
  value: Value | null | undefined,
  { test, expected }: Check,
): Value | undefined {
  if (value === undefined || value === null) return undefined
  if (test(value as never)) return value
  throw new OptionsError(`The option "${key}" must be ${expected}.`)
}
