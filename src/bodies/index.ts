import { OptionsError } from '../common/index.ts'
import { type Check, checkOptions, OBJECT, oneOf, required, shape, type Table } from '../options/index.ts'
import type { BodyKind, BodySyntax } from './body.ts'
import { type EnvelopeOptions, envelopeKind } from './envelope.ts'
import { jsonKind } from './json.ts'
import { keywordsKind, type RecordOptions, recordKind } from './literals.ts'
import { type NestedOptions, nestedKind } from './nested.ts'
import { type TaggedOptions, taggedKind } from './tagged.ts'

export type { EnvelopeOptions, NestedOptions, RecordOptions, TaggedOptions }

const KINDS = {
  json: jsonKind,
  envelope: envelopeKind,
  tagged: taggedKind,
  nested: nestedKind,
  keywords: keywordsKind,
  record: recordKind,
}

type Kind = keyof typeof KINDS
type OptionsOf<Name extends Kind> = Parameters<(typeof KINDS)[Name]['syntax']>[0]

/** The syntax of a call's arguments, as data: a `kind` and that kind's options. */
export type Body<Name extends Kind = Kind> = { [Each in Name]: { kind: Each } & OptionsOf<Each> }[Name]

/** Arguments as one JSON object: `{"city": "Paris"}`. */
export const json = (options?: Record<string, never>): Body<'json'> => body('json', options)
/** The name and the arguments together in a JSON object: `{"name": "get_weather", "arguments": {"city": "Paris"}}`. */
export const envelope = (options?: EnvelopeOptions): Body<'envelope'> => body('envelope', options)
/** Each argument between markers, with strings raw: `<parameter=city>\nParis\n</parameter>`. */
export const tagged = (options: TaggedOptions): Body<'tagged'> => body('tagged', options)
/** Arguments as a tree of elements, typed by the schema at every depth: `<tags><item>a</item></tags>`. */
export const nested = (options: NestedOptions): Body<'nested'> => body('nested', options)
/** Python's keyword arguments: `(city='Paris', days=2)`. They are parsed, never evaluated. */
export const keywords = (options?: Record<string, never>): Body<'keywords'> => body('keywords', options)
/** An object with bare keys, whose strings stand raw between two markers: `{city:<q>Paris<q>,days:2}`. */
export const record = (options: RecordOptions): Body<'record'> => body('record', options)
/** For the `values` of `tagged()`: arrays and objects may be written as Python prints them, as well as in JSON. */
export const pythonValues = 'python'

function body<Name extends Kind>(kind: Name, given: object | undefined): Body<Name> {
  const options = checkOptions(given, KINDS[kind].options, { source: `${kind}()` })
  const fault = faultInHoles(options)
  if (fault) throw new OptionsError(`${kind}(): ${fault}.`)
  return { kind, ...options } as Body<Name>
}

export function faultInHoles(options: object): string | undefined {
  for (const [key, value] of Object.entries(options)) {
    const odd = typeof value === 'string' && /\{(?!key\}|type\}|any\})\w+\}/.exec(value)?.[0]
    if (odd) return `remove ${odd} from "${key}"; the holes are {key} and {type}`
  }
  return undefined
}

const KIND = required(oneOf(Object.keys(KINDS)))

export const BODY: Check<Body> = {
  expected: `a body, such as json(), or an object whose "kind" is ${KIND.expected}`,
  test: (value) => OBJECT.test(value) && KIND.test((value as Body).kind),
  read: (given: Body, path, terms) =>
    shape({ ...KINDS[given.kind].options, kind: KIND } as Table<object>).read?.(given as never, path, terms),
}

export function syntaxOf(body: Body): BodySyntax {
  return (KINDS[body.kind] as BodyKind<object>).syntax(body)
}
