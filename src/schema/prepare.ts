import { resolve, typeNamed } from '../bodies/schema.ts'
import { isObject, type JsonSchema, RequestError, without } from '../common/index.ts'
import type { Warn } from '../common/warnings.ts'
import { type NoteUnenforced, wellFormed } from './keywords.ts'
import { mend, type SchemaRules } from './mend.ts'
import { mapSubschemas } from './refs.ts'

const MAX_DEPTH = 100
/** How many of the schemas that references point to may hold one and the same schema. Each is a copy. */
const MAX_COPIES = 8
/** The references that every grammar backend follows. */
export const PLAIN_REFERENCE = /^#(?:\/(\$defs|definitions)\/[\w.-]+)?$/
/** The keywords under which xgrammar takes `false`. */
const MAY_BE_FALSE = ['items', 'additionalProperties', 'unevaluatedItems', 'unevaluatedProperties']

/** These keep warnings short, whatever the request holds. */
const MAX_WARNINGS = 32
const MAX_LISTED = 5
const MAX_PATH = 120

/** A schema as a grammar can hold it. */
export interface PreparedSchema {
  schema: JsonSchema
  /** The caller's own. */
  given: JsonSchema
  /** Under xgrammar, `schema` enforces something that `given` would not. */
  isStronger: boolean
  /** Where it stands in the request. */
  field: string
  /** What the caller's schema says and the grammar will not enforce. Spelling it out may add to this. */
  unenforced: string[]
}

type Purpose = Pick<SchemaRules, 'isStrict' | 'isTool'>

/**
 * Gives a schema in a form that xgrammar compiles. Whatever is odd in it is left out and noted, keyword by keyword.
 * One that needs no change is not copied.
 */
export function prepareSchema(given: unknown, field: string, purpose: Purpose): PreparedSchema {
  if (!isObject(given))
    return {
      schema: {},
      given: {},
      isStronger: false,
      field,
      unenforced: ['all of it (expected a JSON Schema object)'],
    }
  const walk = new Walk(given, field, purpose)
  return { schema: walk.whole(), given, isStronger: walk.isStronger, field, unenforced: walk.unenforced }
}

/** Warns of what is left out of the schemas that a grammar has been made from. */
export function reportUnenforced(schemas: readonly Partial<PreparedSchema>[], warn: Warn): void {
  const relaxed = schemas.filter(({ unenforced }) => unenforced?.length)
  for (const { field, unenforced } of relaxed.slice(0, MAX_WARNINGS)) {
    const parts = [...new Set(unenforced)]
    const listed = parts.length > MAX_LISTED ? [...parts.slice(0, MAX_LISTED), 'more'] : parts
    warn('schema-relaxed', `${field}: the grammar is relaxed for ${listed.join('; ')}.`)
  }
  if (relaxed.length > MAX_WARNINGS)
    warn('schema-relaxed', `The grammar is relaxed for ${relaxed.length - MAX_WARNINGS} more schemas.`)
}

class Walk {
  readonly unenforced: string[] = []
  isStronger = false
  private readonly rules: SchemaRules
  /** Two steps for each level: a keyword, and the member of it. */
  private readonly path: (string | undefined)[] = []
  private readonly above: JsonSchema[] = []
  /** What references point to outside `$defs`, with the name that it gets there. */
  private moved: Map<unknown, { name: string; reference: string }> | undefined
  private copies: Map<unknown, number> | undefined

  constructor(
    private readonly root: JsonSchema,
    private readonly field: string,
    { isStrict, isTool }: Purpose,
  ) {
    this.rules = { isStrict, isTool, note: this.note, noteStronger: () => (this.isStronger = true) }
  }

  whole(): JsonSchema {
    const schema = this.visit(this.root) as JsonSchema
    if (this.moved === undefined) return schema
    const $defs = { ...(schema.$defs as JsonSchema | undefined) }
    this.copies = new Map()
    // Visiting one may add others.
    for (const [target, { name, reference }] of this.moved) $defs[name] = this.descend(target, reference)
    return { ...schema, $defs }
  }

  private visit(schema: JsonSchema): unknown {
    if (this.above.length > MAX_DEPTH) {
      if (new Set(this.above).size < this.above.length)
        throw new RequestError(this.field, 'nests deeper than JSON can, as it holds itself. Use a $ref')
      return this.anything(`nests deeper than ${MAX_DEPTH} levels`)
    }
    const copies = (this.copies?.get(schema) ?? 0) + 1
    if (copies > MAX_COPIES) return this.anything('too many references lead into it')
    this.copies?.set(schema, copies)

    if (isPlainScalar(schema)) return schema
    const formed = wellFormed(schema, this.note)
    const followed = formed.$ref === undefined ? formed : this.follow(formed)
    const mended = mend(this.above.length > 0 || this.copies ? freeForm(followed) : followed, this.rules)
    this.above.push(schema)
    const visited = mapSubschemas(mended, this.descend)
    this.above.pop()
    return visited
  }

  private readonly descend = (schema: unknown, keyword: string, member?: string): unknown => {
    if (schema === false && MAY_BE_FALSE.includes(keyword)) return schema
    this.path.push(keyword, member)
    const visited = isObject(schema) ? this.visit(schema) : schema === true || this.standIn(schema, keyword)
    this.path.pop()
    this.path.pop()
    // In a tuple, xgrammar takes only objects.
    return visited === true && keyword === 'prefixItems' ? {} : visited
  }

  /** For what is no schema. People write `"string"` for `{ type: "string" }`, and `"false"` for `false`. */
  private standIn(odd: unknown, keyword: string): unknown {
    const anything = this.anything(odd === false ? 'no value could satisfy it' : 'expected a schema')
    if (odd === 'false' && MAY_BE_FALSE.includes(keyword)) return false
    return typeNamed(odd) ? { type: typeNamed(odd) } : anything
  }

  private follow(schema: JsonSchema): JsonSchema {
    const reference = schema.$ref as string
    const target = resolve(reference, this.root)
    const fault = this.faultOf(reference, target)
    if (fault) {
      this.note('$ref', fault)
      return without(schema, ['$ref'])
    }
    const plain = PLAIN_REFERENCE.exec(reference)
    if (plain && (plain[1] === undefined || isObject(this.root[plain[1]]))) return schema
    this.moved ??= new Map()
    const place = this.moved.get(target) ?? { name: this.freeName(`moved${this.moved.size}`), reference }
    this.moved.set(target, place)
    return { ...schema, $ref: `#/$defs/${place.name}` }
  }

  private faultOf(reference: string, target: unknown): string | undefined {
    if (!reference.startsWith('#')) return 'points into another document'
    if (!isObject(target) && typeof target !== 'boolean') return 'points at no schema'
    let next: unknown = target
    for (let hops = 0; isObject(next); hops++) {
      if (hops > MAX_DEPTH) return 'leads only to further references'
      const parts = next.allOf ?? next.anyOf ?? next.oneOf
      next = resolve(next.$ref, this.root) ?? (Array.isArray(parts) && parts.length === 1 && parts[0])
    }
    return undefined
  }

  private freeName(name: string): string {
    return resolve(`#/$defs/${name}`, this.root) === undefined ? name : this.freeName(`${name}_`)
  }

  private anything(why: string): true {
    this.note('', why)
    return true
  }

  private readonly note: NoteUnenforced = (keyword, why) => {
    if (this.unenforced.length > MAX_LISTED) return
    const path = [...this.path, keyword].filter(Boolean).join('.')
    const noted = `${path.length > MAX_PATH ? `…${path.slice(-MAX_PATH)}` : path} (${why})`
    if (!this.unenforced.includes(noted)) this.unenforced.push(noted)
  }
}

/** Most schemas are a scalar's type and its description, in which there is nothing to mend. */
function isPlainScalar(schema: JsonSchema): boolean {
  for (const keyword in schema) if (keyword !== 'type' && keyword !== 'description' && keyword !== 'title') return false
  return schema.type === 'string' || schema.type === 'integer' || schema.type === 'number' || schema.type === 'boolean'
}

/** xgrammar takes an empty `properties` to forbid every key. As a value, such an object is free-form. */
function freeForm(schema: JsonSchema): JsonSchema {
  const { type, properties, additionalProperties } = schema
  if (type === undefined || additionalProperties !== undefined || !isObject(properties)) return schema
  return Object.keys(properties).length === 0 ? without(schema, ['properties']) : schema
}
