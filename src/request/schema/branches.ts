import { resolve, typeName } from '../../bodies/schema.ts'
import type { JsonSchema } from '../../format/index.ts'
import { isObject, without } from '../json.ts'

/** One kind of value that a schema allows, with no reference or union left at its top. With no `type`, it is any value. */
export interface Branch extends JsonSchema {
  type?: string
  /** All of this branch's `type`. */
  enum?: unknown[]
  properties?: JsonSchema
  required?: string[]
}

const COMPOUND = ['$ref', 'anyOf', 'oneOf', 'allOf']
const ANY: Branch[] = [{}]
/** Bounds the work on unions that refer to each other. */
const MAX_STEPS = 500

/** The branches of a prepared schema. Past a bound on the work, any value is allowed. */
export function branchesOf(schema: unknown, root: JsonSchema): Branch[] {
  if (!isObject(schema)) return ANY
  if (!isCompound(schema)) return byType(schema)
  const open = new Set<unknown>()
  let steps = 0
  const flatten = (each: unknown): JsonSchema[] => {
    if (open.has(each) || ++steps > MAX_STEPS) return []
    if (!isObject(each)) return each === false ? [] : ANY
    if (!isCompound(each)) return [each]
    open.add(each)
    const union = (each.anyOf ?? each.oneOf) as unknown[] | undefined
    const parts = [...((each.allOf as unknown[]) ?? []), ...(each.$ref ? [resolve(each.$ref, root)] : [])].map(flatten)
    if (union) parts.push(union.flatMap(flatten))
    open.delete(each)
    return parts.reduce(
      (left, right) => {
        steps += left.length * right.length
        return steps > MAX_STEPS ? [] : left.flatMap((one) => right.map((other) => intersect(one, other)))
      },
      [without(each, COMPOUND)],
    )
  }
  const branches = flatten(schema).flatMap(byType)
  return branches.length === 0 || steps > MAX_STEPS ? ANY : branches
}

function isCompound(schema: JsonSchema): boolean {
  return (schema.$ref ?? schema.anyOf ?? schema.oneOf ?? schema.allOf) !== undefined
}

function intersect(one: Branch, other: Branch): JsonSchema {
  const both = { ...one, ...other }
  if (one.properties && other.properties) both.properties = { ...one.properties, ...other.properties }
  if (one.required && other.required) both.required = [...one.required, ...other.required]
  return both
}

function byType(schema: JsonSchema): Branch[] {
  const { type } = schema
  const values = 'const' in schema ? [schema.const] : (schema.enum as unknown[] | undefined)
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
  return (branch.enum ?? branch.pattern ?? (branch.minLength || undefined) ?? branch.maxLength) === undefined
}

/** A closed object with no keys, and no keyword that could add one. */
export function takesNothing(schema: JsonSchema): boolean {
  const { properties, additionalProperties, patternProperties } = schema
  const isEmpty = isObject(properties) ? Object.keys(properties).length === 0 : additionalProperties === false
  return isEmpty && !additionalProperties && !patternProperties && !isCompound(schema)
}
