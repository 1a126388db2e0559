import { resolve } from '../../bodies/schema.ts'
import type { JsonSchema } from '../../format/index.ts'
import { RequestError } from '../../format/index.ts'
import { isObject, without } from '../json.ts'
import type { Warn } from '../warnings.ts'
import { faultIn, mend, type SchemaRules } from './keywords.ts'
import { Definitions, mapSubschemas } from './refs.ts'

const MAX_DEPTH = 100
/** The references that every grammar backend follows. */
const PLAIN_REFERENCE = /^#(\/(\$defs|definitions)\/[\w.-]+)?$/

/** A schema as a grammar can hold it. */
export interface PreparedSchema {
  schema: JsonSchema
  /** Where it stands in the request. */
  field: string
  /** What the caller's schema says and the grammar will not enforce. Spelling it out may add to this. */
  unenforced: string[]
}

/** Checks a schema, and gives it in a form that xgrammar compiles. One that needs no change is not copied. */
export function prepareSchema(given: unknown, field: string, isStrict: boolean): PreparedSchema {
  if (!isObject(given)) throw new RequestError(field, 'expected a JSON Schema object')
  const rules: SchemaRules = { isStrict, unenforced: [] }
  const walk = new Walk(given, field, rules)
  let schema = walk.visit(given) as JsonSchema
  if (walk.hasOddReference) {
    const definitions = new Definitions()
    const moved = definitions.attach(definitions.adopt(given, given))
    schema = new Walk(moved, field, rules).visit(moved) as JsonSchema
  }
  return { schema, field, unenforced: rules.unenforced }
}

/** Warns of what is left out of the schemas that a grammar has been made from. */
export function reportUnenforced(schemas: readonly Partial<PreparedSchema>[], warn: Warn): void {
  for (const { field, unenforced } of schemas) {
    if (unenforced?.length)
      warn('schema-relaxed', `${field}: the grammar leaves out ${[...new Set(unenforced)].join(' and ')}.`)
  }
}

class Walk {
  hasOddReference = false
  private readonly path: (string | undefined)[] = []

  constructor(
    private readonly root: JsonSchema,
    private readonly field: string,
    private readonly rules: SchemaRules,
  ) {}

  visit(schema: unknown): unknown {
    if (typeof schema === 'boolean') return schema
    if (!isObject(schema)) this.refuse(undefined, 'expected a JSON Schema object')
    if (this.path.length > 2 * MAX_DEPTH) throw new RequestError(this.field, `nests deeper than ${MAX_DEPTH} levels`)
    const fault = faultIn(schema)
    if (fault) this.refuse(fault.keyword, fault.problem)
    const mended = mend(this.path.length > 0 ? opened(schema) : schema, this.rules)
    return mapSubschemas(mended.$ref === undefined ? mended : this.follow(mended), this.descend)
  }

  private readonly descend = (schema: unknown, keyword: string, member?: string): unknown => {
    this.path.push(keyword, member)
    const visited = this.visit(schema)
    this.path.length -= 2
    return visited
  }

  private follow(schema: JsonSchema): JsonSchema {
    const reference = schema.$ref as string
    if (!reference.startsWith('#')) {
      this.rules.unenforced.push('a reference to another document')
      return without(schema, ['$ref'])
    }
    this.hasOddReference ||= !PLAIN_REFERENCE.test(reference)
    let target = resolve(reference, this.root)
    if (!isObject(target) && typeof target !== 'boolean') this.refuse('$ref', 'points at no schema')
    for (let hops = 0; isObject(target) && target.$ref !== undefined && target.type === undefined; hops++) {
      if (hops > MAX_DEPTH) this.refuse('$ref', 'leads only to further references')
      target = resolve(target.$ref, this.root)
    }
    return schema
  }

  private refuse(keyword: string | undefined, problem: string): never {
    const path = [this.field, ...this.path, keyword].filter((step) => step !== undefined)
    throw new RequestError(path.join('.'), problem)
  }
}

/** xgrammar takes an empty `properties` to forbid every key. As a value, such an object is free-form. */
function opened(schema: JsonSchema): JsonSchema {
  const { type, properties, additionalProperties } = schema
  const isFreeForm =
    type !== undefined &&
    isObject(properties) &&
    additionalProperties === undefined &&
    Object.keys(properties).length === 0
  return isFreeForm ? without(schema, ['properties']) : schema
}
