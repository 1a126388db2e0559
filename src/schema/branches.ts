import { COMPOUND, isCompound, resolve, typeName, valuesOf } from '../bodies/schema.ts'
import { textGrammarOf } from '../common/custom-tools.ts'
import { isObject, type JsonSchema, without } from '../common/index.ts'

/** One kind of value that a schema allows, with no reference or union left at its top. With no `type`, it is any value. */
export interface Branch extends JsonSchema {
  type?: string
  /** All of this branch's `type`. */
  enum?: unknown[]
  properties?: JsonSchema
  required?: string[]
}

export const JSON_TYPES = ['string', 'number', 'boolean', 'null', 'array', 'object']
export const ANY: Branch[] = [{}]
/** These bound the work on unions that refer to each other, where the same one is met again and again. */
const MAX_REPEATS = 64
const MAX_NESTING = 100

/** The branches of a prepared schema, or nothing if they are too many to find. `spend` is told of the work. */
export function branchesOf(schema: unknown, root: JsonSchema, spend: (steps: number) => void): Branch[] | undefined {
  if (!isObject(schema)) return ANY
  const typed = (each: JsonSchema): Branch[] => {
    spend(widthOf(each))
    return byType(each)
  }
  if (!isCompound(schema)) return typed(schema)
  const open = new Set<unknown>()
  const seen = new Set<unknown>()
  let repeats = 0
  let isGivenUp = false
  const repeat = (times: number): void => {
    repeats += times
    isGivenUp ||= repeats > MAX_REPEATS + seen.size || open.size > MAX_NESTING
  }
  const flatten = (each: unknown): JsonSchema[] => {
    if (isGivenUp || open.has(each)) return []
    if (!isObject(each) || spellsAnyValue(each, root)) return ANY
    if (!isCompound(each)) return [each]
    repeat(seen.has(each) ? 1 : 0)
    seen.add(each)
    open.add(each)
    const union = (each.anyOf ?? each.oneOf) as unknown[] | undefined
    const all = [...((each.allOf as unknown[]) ?? []), ...(each.$ref ? [resolve(each.$ref, root)] : [])]
    spend(all.length + (union?.length ?? 0))
    const parts = all.map(flatten)
    if (union) parts.push(union.flatMap(flatten))
    open.delete(each)
    return parts.reduce(combine, [without(each, COMPOUND)])
  }
  const combine = (left: JsonSchema[], right: JsonSchema[]): JsonSchema[] => {
    repeat(Math.max(0, left.length * right.length - left.length - right.length))
    if (isGivenUp) return []
    if (left.length === 1 && Object.keys(left[0] as JsonSchema).length === 0) return right
    return left.flatMap((one) =>
      right.map((other) => {
        spend(widthOf(one) + widthOf(other))
        return intersect(one, other)
      }),
    )
  }
  const flat = flatten(schema)
  if (isGivenUp) return undefined
  return flat.length === 0 ? ANY : [...new Set(flat)].flatMap(typed)
}

/** The steps that a pass over one level of a schema takes. */
function widthOf({ enum: values, properties, required }: Branch): number {
  const keys = properties === undefined ? 0 : Object.keys(properties).length
  return 1 + ((values?.length ?? 0) + keys + (required?.length ?? 0)) / 8
}

/** Keywords that say nothing of what is allowed. */
export const ANNOTATIONS = ['title', 'description', 'default', 'examples']

/** Whether a union allows every type and holds only itself, as zod's `z.json()` and pydantic's `JsonValue` do. */
function spellsAnyValue(schema: JsonSchema, root: JsonSchema): boolean {
  const union = schema.anyOf ?? schema.oneOf
  if (!Array.isArray(union) || union.length < 3 || union.length > 7) return false
  const isFree = ([keyword, value]: [string, unknown]): boolean => {
    if (keyword === 'propertyNames') return isObject(value) && Object.keys(value).join() === 'type'
    if (keyword !== 'items' && keyword !== 'additionalProperties')
      return keyword === 'type' || ANNOTATIONS.includes(keyword)
    return value === true || (isObject(value) && resolve(value.$ref, root) === schema)
  }
  const types = union.flatMap((member) => member.type)
  return (
    JSON_TYPES.every((type) => types.includes(type)) && union.every((member) => Object.entries(member).every(isFree))
  )
}

function intersect(one: Branch, other: Branch): JsonSchema {
  const both = { ...one, ...other }
  if (one.properties && other.properties) both.properties = { ...one.properties, ...other.properties }
  if (one.required && other.required) both.required = [...one.required, ...other.required]
  return both
}

function byType(schema: JsonSchema): Branch[] {
  const { type } = schema
  const values = valuesOf(schema)
  if (values?.every((value) => typeof value === 'string')) return [{ type: 'string', enum: values }]
  if (values) {
    const types = [...new Set(values.map(typeName))]
    return types.map((name) => ({ type: name, enum: values.filter((value) => typeName(value) === name) }))
  }
  if (typeof type === 'string') return [schema]
  if (Array.isArray(type)) return type.map((name) => ({ ...schema, type: name }))
  if (schema.properties) return [{ ...schema, type: 'object' }]
  return schema.items ? [{ ...schema, type: 'array' }] : ANY
}

/** The schema of an object's undeclared keys, if it may have any. As in xgrammar, declaring keys closes an object. */
export function otherKeys({ properties, additionalProperties, patternProperties }: Branch): unknown {
  if (patternProperties) return true
  return (additionalProperties ?? properties === undefined) || undefined
}

/** Whether any text at all is such a string. */
export function isFreeString(branch: Branch): boolean {
  if (textGrammarOf(branch)) return false
  return (branch.enum ?? branch.pattern ?? (branch.minLength || undefined) ?? branch.maxLength) === undefined
}

/** Whether one of an object's strings has a grammar of its own, which no JSON Schema can say. */
export function hasTextGrammar({ properties }: JsonSchema): boolean {
  for (const key in properties as JsonSchema) if (textGrammarOf((properties as JsonSchema)[key])) return true
  return false
}

/** A closed object with no keys, and no keyword that could add one. */
export function takesNothing(schema: JsonSchema): boolean {
  const { properties, additionalProperties, patternProperties } = schema
  const isEmpty = isObject(properties) ? Object.keys(properties).length === 0 : additionalProperties === false
  return isEmpty && !additionalProperties && !patternProperties && !isCompound(schema)
}
