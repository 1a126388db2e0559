import type { ChatTool, JsonSchema } from '../format/index.ts'
import { isObject, parseJson } from '../format/index.ts'

// The JSON types that a schema allows, as flags. None at all means that the schema does not say.
export const STRING = 1
export const INTEGER = 2
export const NUMBER = 4
export const BOOLEAN = 8
export const NULL = 16
export const ARRAY = 32
export const OBJECT = 64

/** Hand-written schemas often use Python's names. */
const TYPES = new Map<unknown, number>(
  Object.entries({
    string: STRING,
    str: STRING,
    integer: INTEGER,
    int: INTEGER,
    number: INTEGER | NUMBER,
    float: INTEGER | NUMBER,
    boolean: BOOLEAN,
    bool: BOOLEAN,
    null: NULL,
    array: ARRAY,
    list: ARRAY,
    object: OBJECT,
    dict: OBJECT,
  }),
)

/** The name that JSON Schema has for a value's type; an integer is a `number`. */
export function typeName(value: unknown): string {
  if (value === null) return 'null'
  return Array.isArray(value) ? 'array' : typeof value === 'bigint' ? 'number' : typeof value
}

/** All that a tool's schema says of one place in its arguments, through every reference and union. */
export class Shape {
  private readonly branches: JsonSchema[]

  constructor(
    private readonly root: JsonSchema | undefined,
    schemas: unknown[] = [root],
  ) {
    this.branches = schemas.every(isObject) ? schemas : schemas.filter(isObject)
    if (this.branches.some(isCompound)) this.branches = expand(this.branches, root)
  }

  get types(): number {
    const { branches, root } = this
    const parts = branches.length > 1 ? listed(branches[0]?.allOf) : []
    return parts.reduce<number>(
      (types, part) => types & (unionOf(new Shape(root, [part]).branches) || types) || types,
      unionOf(branches),
    )
  }

  /** Whether any key at all is declared. */
  get hasKeys(): boolean {
    return this.branches.some(({ properties }) => isObject(properties) && Object.keys(properties).length > 0)
  }

  declares(key: string): boolean {
    return this.branches.some((branch) => declared(branch, key) !== undefined)
  }

  /** Whether an `enum` or `const` names this very string. */
  lists(text: string): boolean {
    return this.branches.some((branch) => branch.const === text || listed(branch.enum).includes(text))
  }

  property(key: string): Shape {
    const schemas = this.branches.map((branch) => declared(branch, key))
    return new Shape(
      this.root,
      schemas.some(Boolean) ? schemas : this.branches.map((branch) => branch.additionalProperties),
    )
  }

  item(index: number): Shape {
    const schemas = this.branches.map(({ prefixItems, items }) => listed(prefixItems ?? items)[index] ?? items)
    return new Shape(this.root, schemas)
  }
}

/** The one tool that declares every key of these arguments and requires no other, if there is just one. */
export function toolThatFits(tools: readonly ChatTool['function'][], json: string): string | undefined {
  const keys = Object.keys(parseJson(json) ?? {})
  const fitting = tools.filter(({ parameters }) => {
    const shape = new Shape(parameters)
    return (
      keys.every((key) => shape.declares(key)) &&
      listed(parameters?.required).every((key) => keys.includes(key as string))
    )
  })
  return fitting.length === 1 ? fitting[0]?.name : undefined
}

function isCompound(schema: JsonSchema): boolean {
  return (schema.$ref ?? schema.anyOf ?? schema.oneOf ?? schema.allOf) !== undefined
}

/** Visits each schema once, so that cyclic and exploding references cost no more than their text. */
function expand(schemas: JsonSchema[], root: JsonSchema | undefined): JsonSchema[] {
  const found = new Set(schemas)
  for (const { $ref, anyOf, oneOf, allOf } of found) {
    const next = [resolve($ref, root), ...listed(anyOf), ...listed(oneOf), ...listed(allOf)]
    for (const schema of next) if (isObject(schema)) found.add(schema)
  }
  return [...found]
}

/** The schema that a local `$ref` points to. */
export function resolve(reference: unknown, root: JsonSchema | undefined): unknown {
  if (typeof reference !== 'string' || !reference.startsWith('#')) return undefined
  const path = reference.split('/').slice(1)
  return path.reduce<unknown>((at, segment) => own(at, unescapeSegment(segment)), root)
}

function unescapeSegment(segment: string): string {
  const ascii = segment.replace(/%[0-7][\da-f]/gi, decodeURIComponent)
  return ascii.replaceAll('~1', '/').replaceAll('~0', '~')
}

function declared(schema: JsonSchema, key: string): unknown {
  return own(schema.properties, key)
}

function own(holder: unknown, key: string): unknown {
  return typeof holder === 'object' && holder !== null && Object.hasOwn(holder, key)
    ? Reflect.get(holder, key)
    : undefined
}

function listed(value: unknown): unknown[] {
  return Array.isArray(value) ? value : []
}

function unionOf(branches: JsonSchema[]): number {
  let types = 0
  for (const branch of branches) types |= typesOf(branch)
  return types !== 0 && branches.some((branch) => branch.nullable === true) ? types | NULL : types
}

function typesOf(schema: JsonSchema): number {
  const { type } = schema
  if (typeof type === 'string') return TYPES.get(type) ?? TYPES.get(type.toLowerCase()) ?? 0
  const values = 'const' in schema ? [schema.const] : listed(schema.enum)
  const names = Array.isArray(type) ? type : values.map(typeName)
  const implied = (schema.properties ? OBJECT : 0) | (schema.items ? ARRAY : 0)
  return names.reduce<number>((types, name) => types | (TYPES.get(name) ?? 0), 0) || implied
}
