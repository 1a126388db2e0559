import type { JsonSchema } from '../../format/index.ts'
import { isObject, without } from '../json.ts'

export interface SchemaRules {
  /** Keep a pattern that xgrammar cannot compile, so that the engine refuses it rather than not enforce it. */
  isStrict: boolean
  unenforced: string[]
}

/** Strings up to this length are taken for names and codes, and longer ones for text. */
export const MAX_COUNTED = 256

const TYPES = ['string', 'number', 'integer', 'boolean', 'null', 'array', 'object']
/** Hand-written schemas often use Python's names. */
const PYTHON_TYPES = { str: 'string', int: 'integer', float: 'number', bool: 'boolean', list: 'array', dict: 'object' }
const TYPE_NAMES = new Map([...TYPES.map((type) => [type, type] as const), ...Object.entries(PYTHON_TYPES)])

const typeNamed = (name: unknown): string | undefined =>
  typeof name === 'string' ? (TYPE_NAMES.get(name) ?? TYPE_NAMES.get(name.toLowerCase())) : undefined
const isText = (value: unknown): boolean => typeof value === 'string'
const isFilled = (value: unknown): value is unknown[] => Array.isArray(value) && value.length > 0
const isCount = (value: unknown): boolean => Number.isInteger(value) && (value as number) >= 0

const BOUNDS = ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum']
const RANGES = new Map(
  Object.entries({ minimum: 'maximum', minLength: 'maxLength', minItems: 'maxItems', minProperties: 'maxProperties' }),
)

type Check = [keywords: string[], test: (value: unknown) => unknown, expected: string]

const CHECKS: Check[] = [
  [['type'], (type) => (isFilled(type) ? type.every(typeNamed) : typeNamed(type)), `one of ${TYPES.join(', ')}`],
  [['properties', 'patternProperties', '$defs', 'definitions'], isObject, 'an object of schemas'],
  [['required'], (keys) => typeof keys === 'boolean' || (Array.isArray(keys) && keys.every(isText)), 'a list of keys'],
  [['enum', 'anyOf', 'oneOf', 'allOf'], isFilled, 'a list that is not empty'],
  [['prefixItems'], Array.isArray, 'a list of schemas'],
  [['items', 'additionalProperties'], (value) => typeof value === 'object' || typeof value === 'boolean', 'a schema'],
  [['pattern', 'format', '$ref'], isText, 'a string'],
  [BOUNDS, (bound) => typeof bound === 'number' || typeof bound === 'boolean', 'a number'],
  [['minLength', 'maxLength', 'minItems', 'maxItems', 'minProperties', 'maxProperties'], isCount, 'a whole number'],
]
const CHECK_OF = new Map(CHECKS.flatMap((check) => check[0].map((keyword) => [keyword, check] as const)))

/** The first keyword that no dialect of JSON Schema allows as it stands. */
export function faultIn(schema: JsonSchema): { keyword: string; problem: string } | undefined {
  for (const keyword in schema) {
    const check = CHECK_OF.get(keyword)
    const value = schema[keyword]
    if (check === undefined || value == null) continue
    if (!check[1](value)) return { keyword, problem: `expected ${check[2]}` }
    const upper = typeof value === 'number' ? RANGES.get(keyword) : undefined
    if (upper !== undefined && (value as number) > ((schema[upper] ?? value) as number))
      return { keyword, problem: `exceeds ${upper}` }
  }
  return undefined
}

type Mender = (schema: JsonSchema, keyword: string, rules: SchemaRules) => JsonSchema

/** What other dialects write, and what xgrammar would refuse or misread. */
const MENDERS = new Map<string, Mender>([
  ['type', mendType],
  ['nullable', mendNullable],
  ['required', mendRequired],
  ['properties', dropForbidden],
  ['items', mendTuple],
  ['pattern', mendPattern],
  ['minLength', freeLongText],
  ['maxLength', freeLongText],
  ['patternProperties', mendKeyPatterns],
  ['allOf', noteIntersection],
  ...BOUNDS.map((keyword): [string, Mender] => [keyword, mendBound]),
])

/** One level of a schema, as xgrammar needs it. */
export function mend(schema: JsonSchema, rules: SchemaRules): JsonSchema {
  let mended = schema
  for (const keyword in schema) {
    if (schema[keyword] != null) mended = MENDERS.get(keyword)?.(mended, keyword, rules) ?? mended
    else if (CHECK_OF.has(keyword) && mended[keyword] == null) mended = without(mended, [keyword])
  }
  return mended
}

function mendType(schema: JsonSchema): JsonSchema {
  const { type } = schema
  if (!Array.isArray(type)) return typeNamed(type) === type ? schema : { ...schema, type: typeNamed(type) }
  return type.every((name) => typeNamed(name) === name) ? schema : { ...schema, type: type.map(typeNamed) }
}

function mendNullable(schema: JsonSchema): JsonSchema {
  if (schema.nullable !== true || schema.type == null) return schema
  return { ...without(schema, ['nullable']), type: [...new Set([schema.type, 'null'].flat())] }
}

/** xgrammar writes only declared keys, so a required one must be declared. */
function mendRequired(schema: JsonSchema): JsonSchema {
  const { required, type } = schema
  if (!Array.isArray(required)) return without(schema, ['required'])
  const properties = (schema.properties ?? {}) as JsonSchema
  const missing = required.filter((key) => !Object.hasOwn(properties, key))
  if (missing.length === 0 || type === undefined) return schema
  const rest = isObject(schema.additionalProperties) ? schema.additionalProperties : true
  return { ...schema, properties: { ...properties, ...Object.fromEntries(missing.map((key) => [key, rest])) } }
}

function dropForbidden(schema: JsonSchema): JsonSchema {
  const properties = schema.properties as JsonSchema
  const forbidden = Object.keys(properties).filter((key) => properties[key] === false)
  return forbidden.length > 0 ? { ...schema, properties: without(properties, forbidden) } : schema
}

function mendTuple(schema: JsonSchema): JsonSchema {
  if (!Array.isArray(schema.items)) return schema
  return { ...schema, prefixItems: schema.items, items: schema.additionalItems ?? false }
}

/** An integer's bound must be whole and fit in 64 bits. Draft 4's boolean qualifies the bound beside it. */
function mendBound(schema: JsonSchema, keyword: string): JsonSchema {
  const bound = schema[keyword]
  const isLower = /minimum/i.test(keyword)
  const inclusive = isLower ? 'minimum' : 'maximum'
  if (bound === true && typeof schema[inclusive] === 'number')
    return mendBound({ ...without(schema, [inclusive]), [keyword]: schema[inclusive] }, keyword)
  if (typeof bound !== 'number' || Math.abs(bound) > Number.MAX_SAFE_INTEGER) return without(schema, [keyword])
  if (Number.isInteger(bound) || ![schema.type].flat().some((type) => typeNamed(type) === 'integer')) return schema
  return { ...without(schema, [keyword]), [inclusive]: isLower ? Math.ceil(bound) : Math.floor(bound) }
}

function mendPattern(schema: JsonSchema, _: string, rules: SchemaRules): JsonSchema {
  if (rules.isStrict || isCompilable(schema.pattern as string)) return schema
  rules.unenforced.push('a pattern that xgrammar cannot compile')
  return without(schema, ['pattern'])
}

/** xgrammar allows no escapes in a string of counted length, which would cost a file its quotes and line breaks. */
function freeLongText(schema: JsonSchema, _: string, rules: SchemaRules): JsonSchema {
  const { minLength, maxLength } = schema as { minLength?: number; maxLength?: number }
  const isLongText = (minLength ?? 0) <= 1 && (maxLength ?? Number.POSITIVE_INFINITY) > MAX_COUNTED
  if (rules.isStrict || !isLongText || !(minLength || maxLength)) return schema
  rules.unenforced.push('the length of a long text')
  return without(schema, ['minLength', 'maxLength'])
}

function mendKeyPatterns(schema: JsonSchema, keyword: string, rules: SchemaRules): JsonSchema {
  if (rules.isStrict || Object.keys(schema[keyword] as JsonSchema).every(isCompilable)) return schema
  rules.unenforced.push('patternProperties that xgrammar cannot compile')
  return { ...without(schema, [keyword]), additionalProperties: true }
}

function noteIntersection(schema: JsonSchema, _: string, rules: SchemaRules): JsonSchema {
  if ((schema.allOf as unknown[]).length > 1) rules.unenforced.push('an allOf of several schemas')
  return schema
}

/** Escapes, classes, counts and the openings of groups, so that each is judged in its own place. */
const PATTERN_TOKEN = /\\.|\[(?:\\.|[^\]\\])*\]|\{\d+(?:,\d*)?\}|\(\?.|\{/gs
/** Backreferences, boundaries, Unicode classes, lookaround, flags, an empty class and a bare brace. */
const UNSUPPORTED = /^(?:\\[1-9bBkpPAZzG]|\(\?[^:]|\[\^?\]|\[.*\\[pP]\{.*|\{)$/s

function isCompilable(pattern: string): boolean {
  try {
    RegExp(pattern)
  } catch {
    return false
  }
  return pattern !== '' && !pattern.match(PATTERN_TOKEN)?.some((token) => UNSUPPORTED.test(token))
}
