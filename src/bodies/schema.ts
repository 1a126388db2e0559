import { type ChatTool, isObject, type JsonSchema, parseJson } from '../common/index.ts'

// The JSON types that a schema allows, as flags. None at all means that the schema does not say.
export const STRING = 1
export const INTEGER = 2
export const NUMBER = 4
export const BOOLEAN = 8
export const NULL = 16
export const ARRAY = 32
export const OBJECT = 64

const SCALARS = { string: STRING, integer: INTEGER, number: INTEGER | NUMBER, boolean: BOOLEAN, null: NULL }
const FLAGS: Record<string, number> = { ...SCALARS, array: ARRAY, object: OBJECT }
/** Hand-written schemas often use Python's names. */
const PYTHON_TYPES = { str: 'string', int: 'integer', float: 'number', bool: 'boolean', list: 'array', dict: 'object' }
const TYPE_NAMES = new Map([...Object.keys(FLAGS).map((key) => [key, key] as const), ...Object.entries(PYTHON_TYPES)])

/** JSON Schema's own name for a type, however a schema spells it. */
export const typeNamed = (name: unknown): string | undefined =>
  typeof name === 'string' ? (TYPE_NAMES.get(name) ?? TYPE_NAMES.get(name.toLowerCase())) : undefined

/** Keys under which a model may wrap all its arguments, unless the tool has an argument of that name. */
export const WRAPPER_KEYS: readonly string[] = ['arguments', 'parameters', 'args', 'input']

/** How many parts of an `allOf` may narrow its types. Each costs a walk of all that it refers to. */
const MAX_NARROWING = 16

/** The name that JSON Schema has for a value's type; an integer is a `number`. */
export function typeName(value: unknown): string {
  if (value === null) return 'null'
  return Array.isArray(value) ? 'array' : typeof value === 'bigint' ? 'number' : typeof value
}

/** All that a tool's schema says of one place in its arguments, through every reference and union. */
export class Shape {
  private knownTypes = -1
  /** The shape of every element, once one has been asked for, unless each has its own. */
  private items: Shape | undefined = undefined
  /** Kept only inside an array, where the same keys come again. */
  private properties: Map<string, Shape> | undefined = undefined

  private constructor(
    private readonly root: JsonSchema | undefined,
    private readonly branches: JsonSchema[],
  ) {}

  static of(schema: unknown, root: JsonSchema | undefined): Shape {
    return isObject(schema) && !isCompound(schema) ? new Shape(root, [schema]) : Shape.ofAny([schema], root)
  }

  /** The shape of a tool's arguments, whose schema is the root of its own references. */
  static ofArguments(parameters: JsonSchema | undefined): Shape {
    return Shape.of(parameters, parameters)
  }

  private static ofAny(schemas: unknown[], root: JsonSchema | undefined): Shape {
    return new Shape(root, expand(schemas.filter(isObject), root))
  }

  get types(): number {
    if (this.knownTypes < 0) this.knownTypes = this.findTypes()
    return this.knownTypes
  }

  /** Whether any key at all is declared. */
  get hasKeys(): boolean {
    return this.branches.some(({ properties }) => isObject(properties) && Object.keys(properties).length > 0)
  }

  /** The declared keys. */
  get keys(): string[] {
    const listedIn = ({ properties }: JsonSchema): string[] => (isObject(properties) ? Object.keys(properties) : [])
    return this.branches.length === 1 ? listedIn(this.branches[0] as JsonSchema) : this.branches.flatMap(listedIn)
  }

  /** The schema lists its keys, if only to say that it has none, and is not made for others. */
  get isListed(): boolean {
    const isOpen = ({ additionalProperties, patternProperties }: JsonSchema) =>
      additionalProperties || patternProperties
    return this.hasKeys || (this.branches.some(({ properties }) => isObject(properties)) && !this.branches.some(isOpen))
  }

  /** The tool takes no arguments. */
  get isEmpty(): boolean {
    return this.isListed && !this.hasKeys
  }

  /** Whether a first key can only be one under which the model has wrapped all the others. */
  wraps(key: string): boolean {
    return WRAPPER_KEYS.includes(key) && this.isListed && !this.declares(key)
  }

  /** Whether a first key may be one under which the model has named the tool again. */
  mayName(key: string): boolean {
    return key === 'name' && this.isListed && !this.declares(key)
  }

  declares(key: string): boolean {
    return this.branches.some((branch) => declared(branch, key) !== undefined)
  }

  /** Whether an `enum` or `const` names this very string. */
  lists(text: string): boolean {
    return this.branches.some((branch) => branch.const === text || listed(branch.enum).includes(text))
  }

  property(key: string): Shape {
    const { branches, properties, root } = this
    const known = properties?.get(key)
    if (known !== undefined) return known
    const only = branches.length === 1 ? declared(branches[0] as JsonSchema, key) : undefined
    if (only) {
      const shape = Shape.of(only, root)
      properties?.set(key, shape)
      return shape
    }
    const schemas = branches.map((branch) => declared(branch, key))
    return Shape.ofAny(schemas.some(Boolean) ? schemas : branches.flatMap(undeclared), root)
  }

  item(index: number): Shape {
    if (this.items !== undefined) return this.items
    const tuples = this.branches.map(({ prefixItems, items }) => listed(prefixItems ?? items))
    const shape = Shape.ofAny(
      this.branches.map(({ items }, branch) => tuples[branch]?.[index] ?? items),
      this.root,
    )
    shape.properties = new Map()
    if (tuples.every((tuple) => tuple.length === 0)) this.items = shape
    return shape
  }

  private findTypes(): number {
    const { branches, root } = this
    let types = unionOf(branches)
    if (branches.length > 1)
      for (const part of listed(branches[0]?.allOf).slice(0, MAX_NARROWING))
        types = types & (unionOf(Shape.of(part, root).branches) || types) || types
    return types
  }
}

export const ANY_SHAPE: Shape = Shape.of(undefined, undefined)

/** The one tool that declares every key of these arguments and requires no other, if there is just one. */
export function toolThatFits(tools: readonly ChatTool['function'][], json: string): string | undefined {
  const keys = Object.keys(parseJson(json) ?? {})
  const fitting = tools.filter(({ parameters }) => {
    const shape = Shape.ofArguments(parameters)
    return (
      keys.every((key) => shape.declares(key)) &&
      listed(parameters?.required).every((key) => keys.includes(key as string))
    )
  })
  return fitting.length === 1 ? fitting[0]?.name : undefined
}

export const COMPOUND = ['$ref', 'anyOf', 'oneOf', 'allOf']

/** Whether a schema has a reference, a union or an intersection at its top. */
export function isCompound(schema: JsonSchema): boolean {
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
  if (typeof reference !== 'string' || (reference !== '#' && !reference.startsWith('#/'))) return undefined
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

/** What a key that is not declared may be. A pattern can take for ever to run, so they count only where one must match. */
function undeclared({ patternProperties, additionalProperties }: JsonSchema): unknown[] {
  const mustMatch = additionalProperties === false && isObject(patternProperties)
  return mustMatch ? Object.values(patternProperties) : [additionalProperties]
}

function own(holder: unknown, key: string): unknown {
  return typeof holder === 'object' && holder !== null && Object.hasOwn(holder, key)
    ? (holder as JsonSchema)[key]
    : undefined
}

function listed(value: unknown): unknown[] {
  return Array.isArray(value) ? value : []
}

function unionOf(branches: JsonSchema[]): number {
  let types = 0
  let nullable = 0
  for (const branch of branches) {
    types |= typesOf(branch)
    if (branch.nullable === true) nullable = NULL
  }
  return types && types | nullable
}

/** The values that a `const` or an `enum` allows, if the schema has one. */
export function valuesOf(schema: JsonSchema): unknown[] | undefined {
  return 'const' in schema ? [schema.const] : Array.isArray(schema.enum) ? schema.enum : undefined
}

const flagsOf = (name: unknown): number => FLAGS[typeNamed(name) ?? ''] ?? 0

function typesOf(schema: JsonSchema): number {
  const { type } = schema
  if (typeof type === 'string') return flagsOf(type)
  const names = Array.isArray(type) ? type : (valuesOf(schema) ?? []).map(typeName)
  const implied = (schema.properties ? OBJECT : 0) | (schema.items ? ARRAY : 0)
  return names.reduce<number>((types, name) => types | flagsOf(name), 0) || implied
}
