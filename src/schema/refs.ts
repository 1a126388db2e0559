import { resolve } from '../bodies/schema.ts'
import { isObject, type JsonSchema, without } from '../common/index.ts'

const ROOT_KEYWORDS = ['$defs', 'definitions', '$schema', '$id']

/** The keywords that hold schemas, and whether each holds them by name. The others hold one, or a list. */
const HOLDS_NAMED = new Map<string, boolean>([
  ...['properties', 'patternProperties', '$defs', 'definitions'].map((key) => [key, true] as const),
  ...['items', 'prefixItems', 'additionalProperties', 'propertyNames', 'anyOf', 'oneOf', 'allOf'].map(
    (key) => [key, false] as const,
  ),
  ...['unevaluatedItems', 'unevaluatedProperties'].map((key) => [key, false] as const),
])

type Change = (schema: unknown, keyword: string, member?: string) => unknown

/** Changes each schema directly inside this one. Only what changes is copied. */
export function mapSubschemas(schema: JsonSchema, change: Change): JsonSchema {
  let mapped = schema
  for (const keyword in schema) {
    const isNamed = HOLDS_NAMED.get(keyword)
    if (isNamed === undefined) continue
    const held = schema[keyword]
    const changed =
      isNamed || Array.isArray(held) ? mapMembers(held as JsonSchema, keyword, change) : change(held, keyword)
    if (changed !== held) mapped = { ...mapped, [keyword]: changed }
  }
  return mapped
}

function mapMembers(members: JsonSchema, keyword: string, change: Change): unknown {
  let copy: JsonSchema | undefined
  for (const member in members) {
    const changed = change(members[member], keyword, member)
    if (changed === members[member]) continue
    copy ??= { ...members }
    copy[member] = changed
  }
  return copy === undefined ? members : Array.isArray(members) ? Object.values(copy) : copy
}

/** Gathers what schemas refer to, so that they can leave their own roots and stand in another schema. */
export class Definitions {
  private readonly names = new Map<unknown, string>()
  private readonly pending: { name: string; schema: unknown; root: JsonSchema }[] = []

  /** The schema with its references pointing here. */
  adopt(schema: JsonSchema, root: JsonSchema): JsonSchema {
    const inner = mapSubschemas(without(schema, ROOT_KEYWORDS), (each) =>
      isObject(each) ? this.adopt(each, root) : each,
    )
    if (typeof schema.$ref !== 'string') return inner
    return { ...inner, $ref: `#/$defs/${this.nameOf(resolve(schema.$ref, root) ?? true, root)}` }
  }

  /** The outermost schema, with all that has been referred to. */
  attach(schema: JsonSchema): JsonSchema {
    const $defs: JsonSchema = {}
    // Adopting one definition may queue others.
    for (const { name, schema, root } of this.pending)
      $defs[name] = isObject(schema) ? this.adopt(schema, root) : schema
    return this.pending.length > 0 ? { ...schema, $defs } : schema
  }

  private nameOf(schema: unknown, root: JsonSchema): string {
    const known = this.names.get(schema)
    if (known !== undefined) return known
    const name = `d${this.names.size}`
    this.names.set(schema, name)
    this.pending.push({ name, schema, root })
    return name
  }
}
