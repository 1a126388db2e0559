import { isObject, type Json, type JsonSchema, RequestError, readJson } from '../common/index.ts'
import type { Engine } from '../engines/index.ts'
import { type PreparedSchema, prepareSchema } from '../schema/prepare.ts'
import { jsonSchema, regex, type TagFormat } from './nodes.ts'

/** A grammar for the whole output. */
export type OutputGrammar =
  | ({ kind: 'json'; schema: JsonSchema } & Partial<PreparedSchema>)
  | { kind: 'regex' | 'grammar'; source: string }
  | { kind: 'tag'; tag: Json }

/** A grammar that the caller asked for. */
export type Constraint = OutputGrammar & {
  /** The top-level field that holds it. */
  field: string
  /** Every engine reads it as it is, on chat. */
  isPortable?: boolean
}

type Reader = (value: unknown, place: string, isStrict?: boolean) => OutputGrammar | undefined

/** Reads a value that is JSON text, and gives nothing if it is not valid. Any other value is given as it is. */
export function readJsonIfValid(value: unknown): unknown {
  try {
    return typeof value === 'string' ? readJson(value) : value
  } catch {
    return undefined
  }
}

const json: Reader = (value, field, isStrict = false) => {
  const given = readJsonIfValid(value)
  if (!isObject(given)) throw new RequestError(field, 'expected a JSON Schema object')
  return { kind: 'json', ...prepareSchema(given, field, { isStrict, isTool: false }) }
}

const anyObject: Reader = (value) => (value ? { kind: 'json', schema: { type: 'object' } } : undefined)

const source =
  (kind: 'regex' | 'grammar'): Reader =>
  (value, place) => {
    if (typeof value !== 'string' || value === '') throw new RequestError(place, `expected a ${kind} as text`)
    return { kind, source: value }
  }

const choice: Reader = (value, place) => {
  if (!Array.isArray(value) || !value.every((text) => typeof text === 'string'))
    throw new RequestError(place, 'expected a list of strings')
  if (value.length === 0) return undefined
  return { kind: 'grammar', source: `root ::= ${value.map((text) => JSON.stringify(text)).join(' | ')}` }
}

const ownTag: Reader = (value, place) => {
  const tag = readJsonIfValid(value)
  if (!isObject(tag) || !(isObject(tag.format) || Array.isArray(tag.structures)))
    throw new RequestError(place, 'expected a structural tag, with a "format"')
  return { kind: 'tag', tag }
}

/** Each engine's own fields for a constraint. Any of them is read, whichever engine the request goes to. */
const EXPLICIT: Record<string, Reader> = {
  guided_json: json,
  guided_regex: source('regex'),
  guided_grammar: source('grammar'),
  guided_choice: choice,
  json_schema: json,
  regex: source('regex'),
  ebnf: source('grammar'),
  grammar: source('grammar'),
  structural_tag: ownTag,
}
const STRUCTURED_OUTPUTS: Record<string, Reader> = {
  json,
  json_object: anyObject,
  regex: source('regex'),
  grammar: source('grammar'),
  choice,
  structural_tag: ownTag,
}

export const CONSTRAINT_FIELDS = ['response_format', 'structured_outputs', ...Object.keys(EXPLICIT)]

/** The constraint in an engine's own field, if there is one. */
export function readExplicit(request: Json): Constraint | undefined {
  const read = (holder: unknown, readers: Record<string, Reader>, parent?: string): Constraint[] =>
    Object.entries(readers).flatMap(([key, reader]) => {
      const value = isObject(holder) ? holder[key] : undefined
      const grammar = value == null ? undefined : reader(value, parent ? `${parent}.${key}` : key)
      return grammar ? { ...grammar, field: parent ?? key } : []
    })
  const [first, second] = [
    ...read(request, EXPLICIT),
    ...read(request.structured_outputs, STRUCTURED_OUTPUTS, 'structured_outputs'),
  ]
  if (first && second) throw conflict(second.field, first.field)
  return first
}

export function conflict(field: string, other: string): RequestError {
  return new RequestError(field, `conflicts with ${other}; send only one constraint`)
}

/** The constraint in `response_format`, if it is one. */
export function readResponseFormat(given: unknown): Constraint | undefined {
  const field = 'response_format'
  if (given == null) return undefined
  if (!isObject(given)) throw new RequestError(field, 'expected an object with a "type"')
  const wrapper = isObject(given.json_schema) ? given.json_schema : {}
  const read = (reader: Reader, value: unknown, place: string, isPortable = false): Constraint => ({
    ...(reader(value, field + place, wrapper.strict === true) as OutputGrammar),
    field,
    isPortable,
  })
  switch (given.type) {
    case 'text':
      return undefined
    case 'json_object':
      return given.schema == null ? read(anyObject, true, '', true) : read(json, given.schema, '.schema')
    case 'json_schema':
    case 'json':
      if (given.schema != null) return read(json, given.schema, '.schema')
      if ('type' in wrapper && !('schema' in wrapper)) return read(json, wrapper, '.json_schema')
      return read(json, wrapper.schema, '.json_schema.schema', typeof wrapper.name === 'string')
    case 'regex':
      return read(source('regex'), given.regex ?? given.pattern, '.regex')
    case 'grammar':
    case 'ebnf':
      return read(source('grammar'), given.grammar ?? given.ebnf, `.${given.type}`)
    case 'structural_tag':
      return read(ownTag, given, '')
    default:
      throw new RequestError(
        `${field}.type`,
        'expected text, json_object, json_schema, regex, grammar or structural_tag',
      )
  }
}

/** A grammar that can be a part of a tag. */
export type Wrappable = Exclude<OutputGrammar, { kind: 'tag' }>

export function asTagFormat(grammar: Wrappable): TagFormat {
  if (grammar.kind === 'json') return jsonSchema(grammar.schema)
  return grammar.kind === 'regex' ? regex(grammar.source) : { type: 'grammar', grammar: grammar.source }
}

/** The fields that ask an engine for a grammar, if it has any. */
export function spellGrammar(grammar: OutputGrammar, engine: Engine, isChat: boolean): Json | undefined {
  if (grammar.kind === 'tag') return engine.takesTags ? { response_format: grammar.tag } : undefined
  if (grammar.kind !== 'json') return engine[grammar.kind]?.(grammar.source)
  if (!isChat && engine.completionsSchema) return engine.completionsSchema(grammar.schema)
  return { response_format: { type: 'json_schema', json_schema: { name: 'response', schema: grammar.schema } } }
}
