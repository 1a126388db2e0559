import { isObject, type JsonSchema } from '../common/index.ts'
import { type Call, type CallSyntax, callSyntaxes, type Format } from '../format/index.ts'
import { escapeAttribute, isMarkup, literalsOf, partsOf, rightSpellings } from '../scan/index.ts'
import { mapSubschemas } from '../schema/refs.ts'
import { type BodyWriter, writerFor } from './arguments.ts'
import { Fitter } from './fit.ts'
import { either, type Part, regex, repeat, sequence, sequenceOf, series, type Tag, tag } from './nodes.ts'
import type { Allowance } from './size-limit.ts'
import type { Tool } from './tools.ts'

/** The calls that a turn may make. */
export interface Calls {
  tools: readonly Tool[]
  isSingle: boolean
  anyOrder: boolean
  room: Allowance
}

/** One way to write a turn's calls. */
export interface CallGrammar {
  /** A tag for each tool or, where a section wraps the calls, one tag for them all. */
  tags: Tag[]
  /** The calls and nothing else. */
  exactly: Part
  /** The marker that announces them in prose. */
  trigger: string | undefined
  /** With no such marker, the beginnings that the parser takes for a call. */
  beginnings: string[]
}

const SCALARS: unknown[] = ['string', 'number', 'integer', 'boolean']

/** In a section with no closer. xgrammar refuses a tag that nothing ends, unless its content has a bound. */
const MOST_UNCLOSED_CALLS = 64

const HOLES = new Map<string, Part>([
  ['{index}', regex('[0-9]{1,6}')],
  ['{id}', regex('[A-Za-z0-9_.:-]{1,64}')],
])

export function canSpellCalls(format: Format): boolean {
  return format.call !== undefined && writerFor(format.call, format) !== undefined
}

/**
 * The first marker of an opener. A token is forced whole, so the grammar must take over right after it. A word or a stop
 * token announces no call by itself, so with those it is all of the opener's fixed text.
 */
export function triggerOf(opener: string, { stops }: Format): string | undefined {
  if (!isMarkup(opener)) return undefined
  const first = partsOf(opener)[0] as string
  return /^\w/.test(first) || stops.includes(first) ? (literalsOf(opener)[0] as string).trim() : first
}

/** The ways to write calls that a grammar allows. */
export function rightSyntaxes(format: Format): CallSyntax[] {
  return callSyntaxes(format).filter(({ readOnly }) => !readOnly)
}

/** Every right way to write these calls: the format's lines of models do not all use its first. */
export function callGrammars(format: Format, calls: Calls): CallGrammar[] {
  const written = new Map<unknown, Part[]>()
  return rightSyntaxes(format).flatMap(({ section, call }): CallGrammar[] => {
    const writer = writerFor(call, format)
    if (writer === undefined) return []
    const tags = callTags(call, writer, format, calls, written)
    const { separator = '' } = call
    const further = calls.isSingle ? 0 : MOST_UNCLOSED_CALLS - 1
    const inner =
      section?.close === ''
        ? sequence(either(tags), repeat(sequence(separator, either(tags)), 0, further))
        : series(tags, separator, calls.isSingle)
    const way = (opener: string, prefix: string, outer: Tag[], exactly: Part): CallGrammar => {
      const trigger = triggerOf(opener, format)
      return { tags: outer, exactly, trigger, beginnings: trigger ? [] : tags.map(({ begin }) => prefix + begin) }
    }
    if (section === undefined) return [way(call.open, '', tags, inner)]
    const closers = rightSpellings(section, 'close')
    return rightSpellings(section, 'open').map((opener) => {
      const whole = tag(opener.trimStart(), inner, closers)
      return way(opener, whole.begin, [whole], whole)
    })
  })
}

/** `written` holds the arguments of bodies met so far, since several ways often share one. */
function callTags(
  call: Call,
  writer: Required<BodyWriter>,
  format: Format,
  calls: Calls,
  written: Map<unknown, Part[]>,
): Tag[] {
  const spellings = rightSpellings(call, 'open').map((spelling) => (format.messages ? spelling : spelling.trimStart()))
  const [shared, rests] = splitOpeners(spellings, format)
  const known = written.get(call.body) ?? []
  written.set(call.body, known)
  const fitter = new Fitter(writer, (schema) => keyOrders(schema, format), calls.anyOrder, calls.room)
  return calls.tools.map((tool, index) => {
    const name = format.escapes ? escapeAttribute(tool.name, format.escapes) : tool.name
    const spell = (pieces: string[]): Part =>
      sequenceOf(pieces.map((piece) => (piece === '{name}' ? name : (HOLES.get(piece) ?? piece))))
    known[index] ??= fitter.fit(tool)
    const [begin, rest] = [spell(shared) as string, either(rests.map(spell))]
    const [lead, end] = [writer.lead(tool), writer.close(known[index])]
    return rest === '' && typeof lead === 'string'
      ? tag(begin + lead, known[index], end)
      : tag(begin, sequence(rest, lead, known[index]), end)
  })
}

/** Cuts openers into the fixed text that they all begin with, and the rest of each, as pieces and holes. */
function splitOpeners(spellings: string[], format: Format): [shared: string[], rests: string[][]] {
  const all = spellings.map((spelling) => spelling.split(/(\{(?:name|index|id)\})/))
  const [first = []] = all
  const end = first.findIndex((piece, at) => HOLES.has(piece) || all.some((other) => other[at] !== piece))
  if (end < 0) return [first, all.map((pieces) => pieces.slice(first.length))]
  const trigger = end === 0 ? (triggerOf(spellings[0] as string, format) ?? '') : ''
  if (trigger === '' || !spellings.every((spelling) => spelling.startsWith(trigger)))
    return [first.slice(0, end), all.map((pieces) => pieces.slice(end))]
  return [[trigger], all.map(([head = '', ...pieces]) => [head.slice(trigger.length), ...pieces])]
}

/**
 * A model whose template sorts keys, at the top or at every depth, mostly writes them so. A tag in another order would
 * make it skip some.
 */
function keyOrders(schema: JsonSchema, { request }: Format): JsonSchema[] {
  if (request?.sortsKeys === undefined) return [schema]
  const ignoresCase = request.sortsKeys === 'ignoring-case'
  const sortInside = (outer: JsonSchema): JsonSchema => mapSubschemas(outer, sortAll)
  const sortAll = (each: unknown): unknown =>
    isObject(each) && !SCALARS.includes(each.type) ? sortKeys(sortInside(each), ignoresCase) : each
  const top = sortKeys(schema, ignoresCase)
  const deep = sortInside(top)
  return [deep, ...(top === deep ? [] : [top]), ...(schema === top ? [] : [schema])]
}

function sortKeys(schema: JsonSchema, ignoresCase: boolean): JsonSchema {
  const { properties } = schema
  if (!isObject(properties) || Object.hasOwn(properties, '__proto__')) return schema
  const keys = Object.keys(properties)
  const sorted = ignoresCase ? keys.toSorted((a, b) => (a.toLowerCase() < b.toLowerCase() ? -1 : 1)) : keys.toSorted()
  if (sorted.every((key, at) => key === keys[at])) return schema
  const ordered: JsonSchema = {}
  for (const key of sorted) ordered[key] = properties[key]
  return { ...schema, properties: ordered }
}

/** What is left of a call's opener when the model forgets its first marker. */
export function forgottenOpeners({ section, call }: Format): string[] {
  const opener = call?.bare ?? ((section && call?.open) || '')
  return isMarkup(opener) ? [(literalsOf(opener)[0] as string).trim()] : []
}
