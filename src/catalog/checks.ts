import { DEFAULT_LIMITS, type ToolChoiceOption, type ToolOption } from '../engine/index.ts'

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

const strand = check((value: unknown) => value === 'reasoning' || value === 'content', "'reasoning' or 'content'")
const flag = check((value: unknown) => typeof value === 'boolean', 'true or false')
/** For those that are checked where they are used. */
const anything = check(() => true, '')

/** Every option of `createParser` and `parse`. */
export const CHECKS: ReadonlyMap<string, Check> = new Map(
  Object.entries({
    format: anything,
    model: anything,
    tools: check(areTools, "a list of { type: 'function', function: { name, parameters } }"),
    toolChoice: check(isToolChoice, "'auto', 'none', 'required' or { type: 'function', function: { name } }"),
    prompt: check((prompt: unknown) => typeof prompt === 'string', 'the rendered prompt as text'),
    startsIn: strand,
    assume: strand,
    maxCalls: check(isCount, 'a whole number'),
    stop: check(
      (stop: unknown) => Array.isArray(stop) && stop.every((text) => typeof text === 'string' && text !== ''),
      'a list of strings, none empty',
    ),
    jsonCalls: flag,
    separateReasoning: flag,
    constrained: flag,
    limits: check(isLimits, 'an object with whole numbers for callSize, depth or calls'),
    finishReason: anything,
  }),
)
