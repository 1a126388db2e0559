/** Each keyword by itself: what it may hold, and what is meant by the odd things that people put there. */
import { isObject, type JsonSchema, without } from '../../common/index.ts'
import { JSON_TYPES } from './branches.ts'

/** Notes that the grammar does not enforce a keyword as it stands, and why. */
export type NoteUnenforced = (keyword: string, why: string) => void

const TYPES = [...JSON_TYPES, 'integer']
/** Hand-written schemas often use Python's names. */
const PYTHON_TYPES = { str: 'string', int: 'integer', float: 'number', bool: 'boolean', list: 'array', dict: 'object' }
const TYPE_NAMES = new Map([...TYPES.map((type) => [type, type] as const), ...Object.entries(PYTHON_TYPES)])

export const typeNamed = (name: unknown): string | undefined =>
  typeof name === 'string' ? (TYPE_NAMES.get(name) ?? TYPE_NAMES.get(name.toLowerCase())) : undefined

export const BOUNDS = ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum']
const COUNTS = ['Length', 'Items', 'Properties', 'Contains'].flatMap((noun) => [`min${noun}`, `max${noun}`])
/** xgrammar keeps a count in 32 bits. */
const MAX_COUNT = 2 ** 31 - 2

type Test = (value: unknown) => boolean

const isText: Test = (value) => typeof value === 'string'
const isFlag: Test = (value) => typeof value === 'boolean'
const isFilled = (value: unknown): value is unknown[] => Array.isArray(value) && value.length > 0
const isNumber: Test = (value) => Number.isFinite(value) || typeof value === 'bigint'
const isCount: Test = (value) => Number.isInteger(value) && (value as number) >= 0 && (value as number) <= MAX_COUNT
const isType: Test = (type) => (isFilled(type) ? type.every(typeNamed) : typeNamed(type) !== undefined)
const isSingle: Test = (value) => !Array.isArray(value)

/** `"0"` for `0`. */
function unquoted(value: unknown): unknown {
  if (typeof value !== 'string' || !/^-?\d{1,30}(\.\d+)?$/.test(value)) return undefined
  return Number.isSafeInteger(Math.trunc(Number(value))) || value.includes('.') ? Number(value) : BigInt(value)
}

interface KeywordCheck {
  test: Test
  expected: string
  /** What an odd value was meant to be. It counts only if it passes the test. */
  meant?(value: unknown): unknown
}

const CHECKS: [keywords: string[], KeywordCheck][] = [
  [
    ['type'],
    {
      test: isType,
      expected: 'the name of a JSON type',
      meant: (type) => Array.isArray(type) && type.map((name) => name ?? 'null'),
    },
  ],
  [
    ['properties', 'patternProperties', '$defs', 'definitions'],
    // PHP and Lua write an empty object as a list.
    { test: isObject, expected: 'an object of schemas', meant: (held) => Array.isArray(held) && !isFilled(held) && {} },
  ],
  [
    ['required'],
    {
      test: (keys) => isFlag(keys) || (Array.isArray(keys) && keys.every(isText)),
      expected: 'a list of keys',
      meant: (keys) => (Array.isArray(keys) ? keys.filter(isText) : undefined),
    },
  ],
  [['enum', 'anyOf', 'oneOf', 'allOf'], { test: isFilled, expected: 'a list that is not empty' }],
  [['prefixItems'], { test: isFilled, expected: 'a list of schemas' }],
  [['items'], { test: (items) => isSingle(items) || isFilled(items), expected: 'a schema' }],
  [
    ['additionalProperties', 'unevaluatedProperties', 'unevaluatedItems', 'propertyNames'],
    { test: isSingle, expected: 'a schema' },
  ],
  [['pattern', 'format', '$ref'], { test: isText, expected: 'a string' }],
  [BOUNDS, { test: (bound) => isNumber(bound) || isFlag(bound), expected: 'a number', meant: unquoted }],
  [
    ['multipleOf'],
    { test: (step) => Number.isFinite(step) && (step as number) > 0, expected: 'a number above 0', meant: unquoted },
  ],
  [COUNTS, { test: isCount, expected: `a whole number up to ${MAX_COUNT}`, meant: unquoted }],
]
const CHECK_OF = new Map(CHECKS.flatMap(([keywords, check]) => keywords.map((keyword) => [keyword, check] as const)))

/** One level of a schema, in which every keyword holds what it should. `null` stands for a keyword that is not set. */
export function wellFormed(schema: JsonSchema, note: NoteUnenforced): JsonSchema {
  let formed = schema
  for (const keyword in schema) {
    const check = CHECK_OF.get(keyword)
    const value = schema[keyword]
    if (check === undefined || (value != null && check.test(value))) continue
    const meant = value == null ? undefined : check.meant?.(value)
    const isRead = meant !== undefined && check.test(meant)
    if (value != null) note(keyword, `expected ${check.expected}${isRead ? ', and read as one' : ''}`)
    formed = isRead ? { ...formed, [keyword]: meant } : without(formed, [keyword])
  }
  return formed
}
