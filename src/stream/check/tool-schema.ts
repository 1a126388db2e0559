/** A tool's schema, made safe to hand to the validator. */
import { dereference, format, type OutputUnit, type Schema, schemaMapKeyword, validate } from '@cfworker/json-schema'
import { typeNamed } from '../../bodies/schema.ts'
import { isObject } from '../../common/index.ts'
import { excerpt } from '../errors.ts'
import type { Allowance } from './allowance.ts'
import { compilePattern } from './pattern.ts'
import { type Survey, surveyOf } from './survey.ts'

export type Subschema = Schema | boolean

/** What a part of a schema is: a schema, a table of schemas by name, or a value that is only data. */
type Role = 'schema' | 'table' | 'data'

/** No reference can lead into these. */
const DATA_KEYWORDS = ['const', 'enum', 'default', 'dependentRequired']
/** Other formats are only annotations. The validator's patterns for these are quick on a text of bounded length. */
const FORMATS = 'date time date-time duration email hostname ipv4 ipv6 uri uri-reference uuid'.split(' ')
const MAX_FORMATTED = 4096
const BOUNDS = [
  ['minimum', 'exclusiveMinimum'],
  ['maximum', 'exclusiveMaximum'],
] as const

/**
 * The validator works on a copy, each read of which is a step of the allowance. The keywords that it would spend
 * unbounded time on within one step (`pattern`, `patternProperties`, `format` and `uniqueItems`) are spelled otherwise.
 */
export class ToolSchema {
  readonly root: Schema
  /** The parts of the schema that the latest value has reached, and that were let pass unchecked. */
  readonly skipped = new Set<string>()
  readonly #allowance: Allowance
  readonly #lookup: Record<string, Subschema>
  /** All that the validator may take for a schema. Its lookup can lack some, as where two claim one address. */
  readonly #schemas: Schema[] = []
  readonly #ids = new Set<string>()
  /** Our own tests of strings, under the names of the formats that stand for them. */
  readonly #tests = new Map<string, (text: string) => boolean>()
  /** The large integers in the schema, by the doubles that the validator sees. */
  readonly #large = new Map<number, bigint>()
  #hasMultiples = false
  #json = ''
  #survey: Survey | undefined

  constructor(parameters: object, allowance: Allowance) {
    this.#allowance = allowance
    this.root = this.#copy(parameters, 'schema') as Schema
    this.#lookup = dereference(this.root)
    for (const schema of this.#schemas) {
      this.#standardise(schema)
      this.#bound(schema)
    }
  }

  /** The validator has one table of formats for the whole process, so ours are in it only while `check` runs. */
  use<Result>(check: () => Result): Result {
    for (const [name, test] of this.#tests) format[name] = test
    try {
      return check()
    } finally {
      for (const name of this.#tests.keys()) delete format[name]
    }
  }

  /** What is wrong with a value. Unless `all` is set, only its first wrong property or item is told of. */
  errors(json: string, schema: Subschema = this.root, all = false): OutputUnit[] {
    this.#turnTo(json)
    if ((this.#hasMultiples || this.#large.size > 0) && /\d{16}/.test(json)) this.#noteRounding()
    return validate(JSON.parse(json), schema, { shortCircuit: !all }, this.#lookup).errors
  }

  referredBy(schema: Schema): Subschema | undefined {
    return schema.__absolute_ref__ === undefined ? undefined : this.#lookup[schema.__absolute_ref__]
  }

  /** The schemas of an object's keys, whether they are named or matched by a pattern. */
  propertiesFor(json: string, schema: Schema): Record<string, Subschema> {
    this.#turnTo(json)
    return schema.properties ?? {}
  }

  #turnTo(json: string): void {
    this.#allowance.step()
    if (json !== this.#json) this.#survey = undefined
    this.#json = json
    this.skipped.clear()
  }

  /** The validator compares doubles, which cannot tell whether a large integer is a multiple, or which side of a near bound. */
  #noteRounding(): void {
    const isRounded = (integer: bigint) => String(Number(integer)) !== String(integer)
    const isNearBound = (integer: bigint) => (this.#large.get(Number(integer)) ?? integer) !== integer
    const doubtful = this.#surveyed().large.find((each) => isNearBound(each) || (this.#hasMultiples && isRounded(each)))
    if (doubtful !== undefined) this.#skip('the bounds on', doubtful)
  }

  #surveyed(): Survey {
    this.#survey ??= surveyOf(this.#json, this.#allowance)
    return this.#survey
  }

  #copy(value: unknown, role: Role): unknown {
    this.#allowance.step()
    if (typeof value === 'bigint') this.#large.set(Number(value), value)
    if (typeof value !== 'object' || value === null) return typeof value === 'bigint' ? Number(value) : value
    if (Array.isArray(value)) {
      const items = value.map((item) => this.#copy(item, roleWithin(role)))
      return new Proxy(items, this.#metering)
    }
    const members = Object.entries(value)
      .filter(([key, item]) => role === 'data' || this.#isKept(key, item))
      .map(([key, item]) => [key, this.#copy(item, roleWithin(role, key))])
    const copy = new Proxy(Object.fromEntries(members), this.#metering)
    if (role === 'schema') this.#schemas.push(copy)
    return copy
  }

  /**
   * Without `$schema`, the validator reads the keywords of every draft. Generators write `id` as a mere name,
   * and repeat an `$id` wherever they use its schema, which the validator refuses.
   */
  #isKept(key: string, item: unknown): boolean {
    if (typeof item !== 'string') return item != null || key === 'const'
    if (key === '$id') return this.#ids.size < this.#ids.add(item).size
    return key !== '$schema' && key !== 'id'
  }

  readonly #metering: ProxyHandler<Schema> = {
    get: (target, key: string) => {
      this.#allowance.step()
      return target[key]
    },
  }

  /** Reads the spellings of OpenAPI, of old drafts and of Python. */
  #standardise(schema: Schema): void {
    if (schema.type !== undefined) {
      const names = [schema.type, schema.nullable === true ? 'null' : []].flat()
      const types = names.map(typeNamed)
      if (names.includes('any')) delete schema.type
      else if (types.every(Boolean)) schema.type = types as Schema['type']
      else Object.defineProperty(schema, 'type', { get: () => void this.#skip('the type', names.join()) })
    }
    for (const [bound, exclusive] of BOUNDS)
      if (typeof schema[exclusive] === 'boolean') schema[exclusive] = schema[exclusive] ? schema[bound] : undefined
    if (typeof schema.required === 'boolean') delete schema.required
    if (schema.enum?.length === 1 && schema.const === undefined)
      Object.assign(schema, { const: schema.enum[0], enum: undefined })
    const { $ref, __absolute_ref__: address } = schema
    const skip = () => void this.#skip('the reference', $ref)
    // Nothing is ever fetched.
    if (address !== undefined) this.#lookup[address] ??= Object.defineProperty({}, 'type', { get: skip })
  }

  #bound(schema: Schema): void {
    const { properties, pattern, patternProperties, format: named, uniqueItems, multipleOf } = schema
    this.#hasMultiples ||= multipleOf !== undefined
    if (isObject(properties)) schema.properties = tagsFirst(properties)
    const added: Schema[] = []
    if (typeof pattern === 'string') added.push(this.#asFormat(`pattern ${pattern}`, this.#patternTest(pattern)))
    if (named && FORMATS.includes(named)) added.push(this.#asFormat(`format ${named}`, this.#formatTest(named)))
    if (uniqueItems === true) {
      const repeats = Object.defineProperty({}, 'enum', { get: () => this.#copy(this.#surveyed().repeating, 'data') })
      // biome-ignore lint/suspicious/noThenProperty: it is JSON Schema's keyword.
      added.push({ if: repeats, then: { const: 'a list with no item twice' } })
    }
    if (isObject(patternProperties)) this.#nameMatchingKeys(schema, patternProperties)
    if (added.length > 0) schema.allOf = [...(schema.allOf ?? []), ...added]
    for (const keyword of ['pattern', 'patternProperties', 'format', 'uniqueItems']) delete schema[keyword]
  }

  /** Has `properties` name each key of the value that a pattern matches. */
  #nameMatchingKeys(schema: Schema, patterns: Record<string, Subschema>): void {
    const { properties } = schema
    const tests = Object.entries(patterns).map(([source, each]) => [this.#compiled(source), each] as const)
    const known = new WeakMap<Survey, unknown>()
    const get = () => {
      const survey = this.#surveyed()
      if (known.has(survey)) return known.get(survey)
      const named: Record<string, Subschema> = Object.assign(Object.create(null), properties)
      for (const [test, each] of tests)
        for (const key of survey.keys) {
          const matches = test(key)
          // A key that may or may not match is neither held to the pattern's schema nor taken for an extra one.
          if (matches !== false) named[key] = { allOf: [named[key] ?? true, matches ? each : true] as Schema[] }
        }
      known.set(survey, named)
      return named
    }
    Object.defineProperty(schema, 'properties', { get })
  }

  #asFormat(name: string, test: (text: string) => boolean): Schema {
    this.#tests.set(name, test)
    return { format: name }
  }

  #patternTest(source: string): (text: string) => boolean {
    const test = this.#compiled(source)
    return (text) => test(text) ?? true
  }

  /** The pattern is compiled when it is first needed. If it cannot be, its test has no answer. */
  #compiled(source: string): (text: string) => boolean | undefined {
    let test: ((text: string) => boolean) | undefined
    return (text) => {
      try {
        test ??= compilePattern(source, this.#allowance)
      } catch {
        this.#allowance.step()
        return void this.#skip('the pattern', source)
      }
      return test(text)
    }
  }

  #formatTest(name: string): (text: string) => boolean {
    return (text) => {
      if (text.length > MAX_FORMATTED) this.#skip('the format', name)
      return text.length > MAX_FORMATTED || format[name]?.(text) !== false
    }
  }

  #skip(kind: string, name: unknown): void {
    this.skipped.add(`${kind} "${excerpt(String(name))}"`)
  }
}

/** The role of a member, or with no key, of an item. */
function roleWithin(role: Role, key = ''): Role {
  if (role !== 'schema') return role === 'table' ? 'schema' : 'data'
  return DATA_KEYWORDS.includes(key) ? 'data' : Object.hasOwn(schemaMapKeyword, key) ? 'table' : 'schema'
}

/** The validator leaves a union's branch at its first wrong property. Without this, each level of a tree multiplies its work. */
function tagsFirst(properties: Record<string, Subschema>): Record<string, Subschema> {
  const isTag = (schema: Subschema) => isObject(schema) && ('const' in schema || 'enum' in schema)
  return Object.fromEntries(Object.entries(properties).sort(([, a], [, b]) => Number(isTag(b)) - Number(isTag(a))))
}
