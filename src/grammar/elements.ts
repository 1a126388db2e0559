import type { NestedOptions, TaggedOptions } from '../bodies/index.ts'
import { isCompound } from '../bodies/schema.ts'
import type { JsonSchema } from '../common/index.ts'
import { escapeAttribute, fill, literalsOf, rightSpellings } from '../scan/index.ts'
import { type Branch, isFreeString, JSON_TYPES, otherKeys } from '../schema/branches.ts'
import { literalOf, PYTHON } from './literals.ts'
import { anyText, either, optional, type Part, sequence, tag } from './nodes.ts'
import { type Key, type List, orNothing, type Values } from './values.ts'

/** What a value of no declared type may be, where its marker states the type. */
const EVERY_TYPE: Branch[] = JSON_TYPES.map((type) => ({ type }))

type Escapes = Readonly<Record<string, string>> | undefined

const PLAIN_KEY = /^\w+$/

/** Gives a spelling's text for each key. */
function keyed(spelling: string, escapes: Escapes): (key: Key) => Part {
  const [before = '', after = ''] = spelling.split('{key}').map((half) => fill(half, {}))
  return (key) => {
    if (typeof key !== 'string') return sequence(before, key, after)
    return before + (escapes && !PLAIN_KEY.test(key) ? escapeAttribute(key, escapes) : key) + after
  }
}

function between(open: Part, value: Part, close: Part): Part {
  return typeof open === 'string' && typeof close === 'string' ? tag(open, value, close) : sequence(open, value, close)
}

/**
 * Whether xgrammar's own style for a body is exact for these arguments. The styles let whitespace into enums and
 * counted strings, refuse Python's `True`, and restrict or misspell undeclared keys.
 */
export function fitsStyle(values: Values): boolean {
  const object: Branch = values.root
  if (!object.required?.length || otherKeys(object) !== undefined || values.branches(object)?.[0] !== object)
    return false
  return Object.values(object.properties ?? {}).every((schema) =>
    values.branches(schema)?.every((branch) => {
      if (branch.type === undefined) return !isCompound(schema as JsonSchema)
      if (branch.type === 'string') return isFreeString(branch) && branch.format === undefined
      return branch.type !== 'boolean' && branch.type !== 'null' && (branch.type !== 'object' || branch.properties)
    }),
  )
}

/** Arguments that each stand between markers, with strings raw. */
export function taggedArguments(
  body: TaggedOptions,
  escapes: Escapes,
  callEnds: readonly string[],
): (values: Values, object: Branch) => List {
  const { types, close, separator = '', verbatim } = body
  // The parser takes a line that opens another argument, or the end of the call, for a sign of a forgotten closer.
  const ends = [close.trim(), `\n${literalsOf(body.open)[0]}`, ...callEnds]
  const opener = (type: string): ((key: Key) => Part) => keyed(body.open.replace('{type}', type), escapes)
  const spellings = rightSpellings(body, 'open').flatMap((each) => (each.includes('{any}') ? [] : keyed(each, escapes)))
  const plain = (key: Key): Part => either(spellings.map((spell) => spell(key)))
  const openers = new Map(
    EVERY_TYPE.map(({ type }) => [type, opener((type === 'string' ? types?.string : types?.other) ?? `${type}`)]),
  )

  const value = (branch: Branch, values: Values): Part => {
    if (branch.type !== 'string' && branch.type !== undefined)
      return body.values === 'python' ? literalOf(branch, PYTHON, values, 1) : values.json(branch, types === undefined)
    if (verbatim === undefined) return values.raw(branch, ends)
    const wrapped = tag(verbatim.open, values.raw(branch, [verbatim.close, ...callEnds]), verbatim.close)
    return either([values.raw(branch, [...ends, verbatim.open]), wrapped])
  }
  const typed = (key: Key, branch: Branch, values: Values): Part => {
    if (branch.type === undefined) return either(EVERY_TYPE.map((each) => typed(key, each, values)))
    const open = openers.get(branch.type === 'integer' ? 'number' : branch.type) ?? plain
    return between(open(key), value(branch, values), close)
  }
  return (values, object) =>
    values.members(object, separator, (key, schema) =>
      types
        ? values.each(schema, 1, (branch) => typed(key, branch, values))
        : between(
            plain(key),
            values.each(schema, 1, (branch) => value(branch, values)),
            close,
          ),
    )
}

/** Arguments as a tree of elements. `callEnd` is what no element of unknown shape may hold. */
export function nestedArguments(
  body: NestedOptions,
  callEnd: readonly string[],
): (values: Values, object: Branch) => Part {
  const [open, close] = [keyed(body.open, undefined), keyed(body.close, undefined)]
  const ends = [literalsOf(body.open)[0] as string]
  const anyElements = anyText(callEnd)

  const inside = (branch: Branch, values: Values, depth: number): Part => {
    const element = (key: Key, schema: unknown): Part =>
      between(
        open(key),
        values.each(schema, depth + 1, (kind) => inside(kind, values, depth + 1)),
        close(key),
      )
    if (branch.enum && (branch.type === 'array' || branch.type === 'object'))
      values.unenforced.push('an enum of arrays or objects')
    switch (branch.type) {
      case 'string':
        return values.raw(branch, ends)
      case 'array':
        return orNothing(values.items(branch, '', (schema) => element(body.item, schema)))
      case 'object':
        return orNothing(values.members(branch, '', element))
      case undefined:
        return anyElements
      default:
        return branch.type === 'null' ? optional('null') : values.json(branch, false)
    }
  }
  return (values, object) => inside(object, values, 0)
}
