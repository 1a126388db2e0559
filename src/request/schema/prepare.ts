import { resolve } from '../../bodies/schema.ts'
import type { JsonSchema } from '../../format/index.ts'
import { RequestError } from '../../format/index.ts'
import { isObject, without } from '../json.ts'
import { faultIn, mend } from './keywords.ts'
import { Definitions, mapSubschemas } from './refs.ts'

const MAX_DEPTH = 100
/** The references that every grammar backend follows. */
const PLAIN_REFERENCE = /^#(\/(\$defs|definitions)\/[\w.-]+)?$/

export interface SchemaRules {
  /** Where the schema stands in the request. */
  field: string
  /** Keep a pattern that xgrammar cannot compile, so that the engine refuses it rather than not enforce it. */
  isStrict: boolean
  /** Told of each thing that the grammar will not enforce. */
  relax(what: string): void
}

/** Checks a schema, and gives it in a form that xgrammar compiles. One that needs no change is not copied. */
export function prepareSchema(schema: unknown, rules: SchemaRules): JsonSchema {
  if (!isObject(schema)) throw new RequestError(rules.field, 'expected a JSON Schema object')
  const walk = new Walk(schema, rules)
  const prepared = walk.visit(schema) as JsonSchema
  if (!walk.hasOddReference) return prepared
  const definitions = new Definitions()
  const moved = definitions.attach(definitions.adopt(schema, schema))
  return new Walk(moved, { ...rules, relax() {} }).visit(moved) as JsonSchema
}

class Walk {
  hasOddReference = false
  private readonly path: (string | undefined)[] = []

  constructor(
    private readonly root: JsonSchema,
    private readonly rules: SchemaRules,
  ) {}

  visit(schema: unknown): unknown {
    if (typeof schema === 'boolean') return schema
    if (!isObject(schema)) this.refuse(undefined, 'expected a JSON Schema object')
    if (this.path.length > 2 * MAX_DEPTH)
      throw new RequestError(this.rules.field, `nests deeper than ${MAX_DEPTH} levels`)
    const fault = faultIn(schema)
    if (fault) this.refuse(fault.keyword, fault.problem)
    const mended = mend(schema, this.rules)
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
      this.rules.relax('a reference to another document')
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
    const path = [this.rules.field, ...this.path, keyword].filter((step) => step !== undefined)
    throw new RequestError(path.join('.'), problem)
  }
}
