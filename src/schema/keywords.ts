/** Each keyword by itself: what it may hold, and what is meant by the odd things that people put there. */

import { typeNamed } from '../bodies/schema.ts'
import { isObject, type JsonSchema, without } from '../common/index.ts'

/** Notes that the grammar does not enforce a keyword as it stands, and why. */
export type NoteUnenforced = (keyword: string, why: string) => void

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

const isKeys: Test = (keys) => isFlag(keys) || (Array.isArray(keys) && keys.every(isText))
/** PHP and Lua write an empty object as a list. */
const emptyObject = (held: unknown) => Array.isArray(held) && held.length === 0 && {}

/** `meant` gives what an odd value was meant to be, which counts only if it passes the test. */
type KeywordRule = [keywords: string[], test: Test, expected: string, meant?: (value: unknown) => unknown]

const RULES: KeywordRule[] = [
  [['type'], isType, 'the name of a JSON type', (type) => Array.isArray(type) && type.map((name) => name ?? 'null')],
  [['properties', 'patternProperties', '$defs', 'definitions'], isObject, 'an object of schemas', emptyObject],
  [['required'], isKeys, 'a list of keys', (keys) => (Array.isArray(keys) ? keys.filter(isText) : undefined)],
  [['enum', 'anyOf', 'oneOf', 'allOf'], isFilled, 'a list that is not empty'],
  [['prefixItems'], isFilled, 'a list of schemas'],
  [['items'], (items) => isSingle(items) || isFilled(items), 'a schema'],
  [['additionalProperties', 'unevaluatedProperties', 'unevaluatedItems', 'propertyNames'], isSingle, 'a schema'],
  [['pattern', 'format', '$ref'], isText, 'a string'],
  [BOUNDS, (bound) => isNumber(bound) || isFlag(bound), 'a number', unquoted],
  [['multipleOf'], (step) => Number.isFinite(step) && (step as number) > 0, 'a number above 0', unquoted],
  [COUNTS, isCount, `a whole number up to ${MAX_COUNT}`, unquoted],
]
const RULE_OF = new Map(
  RULES.flatMap(([keys, test, expected, meant]) => keys.map((key) => [key, { test, expected, meant }])),
)

/** One level of a schema, in which every keyword holds what it should. `null` stands for a keyword that is not set. */
export function wellFormed(schema: JsonSchema, note: NoteUnenforced): JsonSchema {
  let formed = schema
  for (const keyword in schema) {
    const rule = RULE_OF.get(keyword)
    const value = schema[keyword]
    if (rule === undefined || (value != null && rule.test(value))) continue
    const meant = value == null ? undefined : rule.meant?.(value)
    const isRead = meant !== undefined && rule.test(meant)
    if (value != null) note(keyword, `expected ${rule.expected}${isRead ? ', and read as one' : ''}`)
    formed = isRead ? { ...formed, [keyword]: meant } : without(formed, [keyword])
  }
  return formed
}
