/** What other dialects of JSON Schema write, and what xgrammar would refuse, misread or ignore. */
import { COMPOUND, isCompound, typeNamed } from '../bodies/schema.ts'
import { isObject, type JsonSchema, without } from '../common/index.ts'
import { withoutContradictions } from './contradictions.ts'
import { BOUNDS, type NoteUnenforced } from './keywords.ts'
import { allowsAnyText, isCompilable, withLength, withPadding } from './patterns.ts'

export interface SchemaRules {
  /** The caller asked for the schema to be enforced as the engine would, even where that bars some right values. */
  isStrict: boolean
  /** The engine alone would not have enforced it. */
  isTool: boolean
  note: NoteUnenforced
  /** Notes that the grammar will enforce something that xgrammar would have ignored in the caller's spelling. */
  noteStronger(): void
}

/** Strings up to this length are taken for names and codes, and longer ones for text. */
export const MAX_COUNTED = 256
const INT64 = 2n ** 63n

type Mender = (schema: JsonSchema, keyword: string, rules: SchemaRules) => JsonSchema

const IGNORED = ['not', 'if', 'contains', 'uniqueItems', 'dependencies', 'dependentRequired', 'dependentSchemas']
const FORMATS = (
  'email date time date-time duration ipv4 ipv6 hostname uuid uri uri-reference uri-template json-pointer ' +
  'relative-json-pointer'
).split(' ')
const LENGTHS = ['minLength', 'maxLength']
const each = (keywords: string[], mender: Mender) => keywords.map((keyword): [string, Mender] => [keyword, mender])

const MENDERS = new Map<string, Mender>([
  ['nullable', mendNullable],
  ['required', mendRequired],
  ['properties', dropForbidden],
  ['items', mendTuple],
  ['pattern', mendPattern],
  ['format', noteFormat],
  ['patternProperties', mendKeyPatterns],
  ['propertyNames', mendKeyNames],
  ['allOf', noteIntersection],
  ['multipleOf', noteMultiple],
  ...each(['anyOf', 'oneOf'], dropImpossible),
  ...each(['enum', 'const'], mendValues),
  ...each(LENGTHS, freeLongText),
  ...each(BOUNDS, mendBound),
  ...each(IGNORED, noteIgnored),
])

/** One level of a well-formed schema, as xgrammar needs it. */
export function mend(schema: JsonSchema, rules: SchemaRules): JsonSchema {
  const whole = opened(joinKeys(mendType(schema), rules.note))
  let mended = whole
  for (const keyword in whole) {
    const mender = MENDERS.get(keyword)
    if (mender !== undefined && mended[keyword] !== undefined) mended = mender(mended, keyword, rules)
  }
  return withoutContradictions(mended, rules.note)
}

const allows = ({ type }: JsonSchema, name: string): boolean =>
  type === name || (Array.isArray(type) && type.includes(name))

function mendType(schema: JsonSchema): JsonSchema {
  const { type } = schema
  if (!Array.isArray(type)) return typeNamed(type) === type ? schema : { ...schema, type: typeNamed(type) }
  const names = [...new Set(type.map(typeNamed))]
  return type.every((name, at) => name === names[at]) ? schema : { ...schema, type: names }
}

const lacks = (schema: JsonSchema, keywords: string[]): boolean => keywords.every((keyword) => !(keyword in schema))

const KEY_RULES = ['properties', 'additionalProperties', 'patternProperties', 'unevaluatedProperties']
const ITEM_RULES = ['items', 'prefixItems', 'unevaluatedItems']

/** xgrammar takes an object or array that says nothing of its members for an empty one, unless it has only a `type`. */
export function opened(schema: JsonSchema): JsonSchema {
  const keys = allows(schema, 'object') && lacks(schema, KEY_RULES)
  const items = allows(schema, 'array') && lacks(schema, ITEM_RULES)
  if (!(keys || items) || isCompound(schema)) return schema
  if (typeof schema.type === 'string' && Object.keys(schema).length === 1) return schema
  return { ...schema, ...(keys && { additionalProperties: true }), ...(items && { items: true }) }
}

/** Beside a union or a reference, xgrammar forgets an object's own keys. So the union goes, and its keys join them. */
function joinKeys(schema: JsonSchema, note: NoteUnenforced): JsonSchema {
  const { properties } = schema
  if (!isObject(properties) || !isCompound(schema) || Object.keys(properties).length === 0) return schema
  const keywords = COMPOUND.filter((keyword) => keyword in schema)
  for (const keyword of keywords) note(keyword, 'not enforced beside properties')
  const parts = keywords.flatMap((keyword) => schema[keyword])
  const joined = new Map(Object.entries(properties))
  for (const part of parts) {
    if (!isObject(part) || !isObject(part.properties)) continue
    for (const [key, value] of Object.entries(part.properties)) {
      if (!Object.hasOwn(properties, key)) joined.set(key, joined.has(key) ? true : value)
    }
  }
  const mayHaveMore = parts.some((part) => !isObject(part) || isCompound(part) || part.additionalProperties)
  const own = { ...without(schema, keywords), properties: Object.fromEntries(joined) }
  return mayHaveMore ? { additionalProperties: true, ...own } : own
}

function mendNullable(schema: JsonSchema): JsonSchema {
  if (schema.nullable !== true || schema.type == null) return schema
  return { ...without(schema, ['nullable']), type: [...new Set([schema.type, 'null'].flat())] }
}

/** xgrammar writes only declared keys, so a required one must be declared. */
function mendRequired(schema: JsonSchema, keyword: string, { note }: SchemaRules): JsonSchema {
  const { required, type } = schema
  if (!Array.isArray(required)) return without(schema, ['required'])
  const properties = (schema.properties ?? {}) as JsonSchema
  const missing = required.filter((key) => !Object.hasOwn(properties, key))
  if (missing.length === 0 || isCompound(schema) || (type ?? schema.properties) === undefined) return schema
  // Each key would copy `additionalProperties`, and a nest of such objects would grow without bound.
  const { additionalProperties: others } = schema
  const rest = isObject(others) && typeNamed(others.type) ? { type: others.type } : true
  if (isObject(others) && Object.keys(others).some((key) => key !== 'type'))
    note(keyword, 'only the type of an undeclared key is enforced')
  return { ...schema, properties: { ...properties, ...Object.fromEntries(missing.map((key) => [key, rest])) } }
}

/** `{ not: {} }` is how zod spells `false`. */
const isImpossible = (schema: unknown): boolean =>
  schema === false || (isObject(schema) && isObject(schema.not) && Object.keys(schema.not).length === 0)

function dropForbidden(schema: JsonSchema): JsonSchema {
  const properties = schema.properties as JsonSchema
  if (!Object.values(properties).some(isImpossible)) return schema
  const allowed = Object.entries(properties).filter(([, value]) => !isImpossible(value))
  return { ...schema, properties: Object.fromEntries(allowed) }
}

function dropImpossible(schema: JsonSchema, keyword: string): JsonSchema {
  const union = schema[keyword] as unknown[]
  const possible = union.filter((member) => !isImpossible(member))
  return possible.length === union.length || possible.length === 0 ? schema : { ...schema, [keyword]: possible }
}

function mendTuple(schema: JsonSchema): JsonSchema {
  const { items, additionalItems = false } = schema
  if (!Array.isArray(items)) return schema
  const rest = isObject(additionalItems) ? additionalItems : additionalItems !== false
  return { ...schema, prefixItems: items, items: rest }
}

function dropped(schema: JsonSchema, keyword: string, why: string, { note }: SchemaRules): JsonSchema {
  note(keyword, why)
  return without(schema, [keyword])
}

const isPast64Bits = (value: unknown): boolean => typeof value === 'bigint' && (value >= INT64 || value < -INT64)

/** xgrammar rounds an integer that does not fit in 64 bits, and would make the model write the wrong digits. */
function mendValues(schema: JsonSchema, keyword: string, rules: SchemaRules): JsonSchema {
  const values = keyword === 'enum' ? (schema.enum as unknown[]) : [schema.const]
  if (!values.some(holdsHugeInteger)) return schema
  const rest = dropped(schema, keyword, 'holds an integer beyond 64 bits', rules)
  const areIntegers = values.every((value) => typeof value === 'bigint' || Number.isInteger(value))
  return areIntegers ? { ...rest, type: 'integer' } : rest
}

function holdsHugeInteger(value: unknown): boolean {
  if (typeof value !== 'object') return isPast64Bits(value)
  const found = new Set<unknown>([value])
  for (const item of found) {
    if (isPast64Bits(item)) return true
    if (typeof item === 'object' && item !== null) for (const inner of Object.values(item)) found.add(inner)
  }
  return false
}

/** An integer's bound must be whole and fit in 64 bits. Draft 4's boolean qualifies the bound beside it. */
function mendBound(schema: JsonSchema, keyword: string, rules: SchemaRules): JsonSchema {
  const bound = schema[keyword] as number | bigint | boolean
  const isLower = /minimum/i.test(keyword)
  const inclusive = isLower ? 'minimum' : 'maximum'
  if (bound === true && keyword !== inclusive && inclusive in schema)
    return mendBound({ ...without(schema, [inclusive]), [keyword]: schema[inclusive] }, keyword, rules)
  if (typeof bound === 'boolean') return without(schema, [keyword])
  const isTooLarge =
    typeof bound === 'number'
      ? Math.abs(bound) > Number.MAX_SAFE_INTEGER
      : isPast64Bits(bound) || (keyword !== inclusive && isPast64Bits(bound + (isLower ? 1n : -1n)))
  if (isTooLarge) return dropped(schema, keyword, 'too large for xgrammar', rules)
  if (typeof bound === 'bigint' || Number.isInteger(bound) || !allows(schema, 'integer')) return schema
  return { ...without(schema, [keyword]), [inclusive]: isLower ? Math.ceil(bound) : Math.floor(bound) }
}

function mendPattern(schema: JsonSchema, keyword: string, rules: SchemaRules): JsonSchema {
  const pattern = schema.pattern as string
  if (!isCompilable(pattern)) return dropped(schema, keyword, 'xgrammar cannot compile it', rules)
  const counted = countedPattern(schema)
  if (counted) {
    rules.noteStronger()
    return { ...without(schema, LENGTHS), pattern: counted }
  }
  for (const length of LENGTHS) if (schema[length]) rules.note(length, 'not enforced beside a pattern')
  if (rules.isStrict || !rules.isTool) return schema
  if (allowsAnyText(pattern)) return dropped(schema, keyword, 'it would bar escapes from a text', rules)
  const meant = withPadding(pattern)
  return meant === pattern ? schema : { ...schema, pattern: meant }
}

function countedPattern(schema: JsonSchema): string | undefined {
  const { pattern, minLength, maxLength } = schema as { pattern?: string; minLength?: number; maxLength?: number }
  if (!pattern || !(minLength || maxLength) || allowsAnyText(pattern)) return undefined
  return Math.max(minLength ?? 0, maxLength ?? 0) > MAX_COUNTED ? undefined : withLength(pattern, minLength, maxLength)
}

/** Tools often name formats of their own, as a hint to the model, which only a strict tool promises to keep. */
function noteFormat(schema: JsonSchema, keyword: string, { isStrict, isTool, note }: SchemaRules): JsonSchema {
  if (!allows(schema, 'string')) return schema
  if (FORMATS.includes(schema.format as string)) {
    for (const length of LENGTHS) if (schema[length]) note(length, 'not enforced beside a format')
  } else if (isStrict || !isTool) note(keyword, 'xgrammar does not know it')
  return schema
}

/** xgrammar allows no escapes in a string of counted length, which would cost a file its quotes and line breaks. */
function freeLongText(schema: JsonSchema, keyword: string, rules: SchemaRules): JsonSchema {
  const { minLength, maxLength } = schema as { minLength?: number; maxLength?: number }
  const isLongText = (minLength ?? 0) <= 1 && (maxLength ?? Number.POSITIVE_INFINITY) > MAX_COUNTED
  if (rules.isStrict || !isLongText || !(minLength || maxLength) || countedPattern(schema)) return schema
  rules.note(keyword, 'the length of a long text')
  return without(schema, LENGTHS)
}

function mendKeyPatterns(schema: JsonSchema, keyword: string, rules: SchemaRules): JsonSchema {
  const patterns = Object.keys(schema[keyword] as JsonSchema)
  if (patterns.length === 0) return opened(without(schema, [keyword]))
  if (patterns.length > 1 || schema.properties) rules.note(keyword, 'a key is held to only one of its rules')
  if (patterns.every(isCompilable)) return schema
  return { ...dropped(schema, keyword, 'xgrammar cannot compile it', rules), additionalProperties: true }
}

function mendKeyNames(schema: JsonSchema, keyword: string, rules: SchemaRules): JsonSchema {
  const names = schema[keyword]
  if (isObject(names) && (schema.properties || schema.patternProperties))
    rules.note(keyword, 'not enforced beside other rules for keys')
  if (isObject(names) && typeNamed(names.type ?? 'string') === 'string') return schema
  return names === true ? without(schema, [keyword]) : dropped(schema, keyword, 'expected a schema of strings', rules)
}

function noteIntersection(schema: JsonSchema, keyword: string, { note }: SchemaRules): JsonSchema {
  if ((schema.allOf as unknown[]).length > 1) note(keyword, 'an intersection of several schemas')
  return schema
}

/** xgrammar keeps only an integer to small multiples, and only with no bounds, or two that are near each other. */
function noteMultiple(schema: JsonSchema, keyword: string, rules: SchemaRules): JsonSchema {
  const step = schema.multipleOf as number
  const isKept = allows(schema, 'integer') && Number.isInteger(step) && step <= 1024
  const [low, high] = [schema.minimum ?? schema.exclusiveMinimum, schema.maximum ?? schema.exclusiveMaximum]
  const width = Number(high) - Number(low)
  const fitsRange = (low ?? high) === undefined || (width > step && width < 10_000)
  return isKept && fitsRange ? schema : dropped(schema, keyword, 'xgrammar cannot enforce it here', rules)
}

function noteIgnored(schema: JsonSchema, keyword: string, { note }: SchemaRules): JsonSchema {
  if (schema[keyword]) note(keyword, 'xgrammar ignores it')
  return schema
}
