/** Finds a call's arguments in a rendering, and the syntax that they are written in. */
import type { Body, TaggedOptions } from '../../bodies/index.ts'
import { isObject, type Json, parseJson } from '../../common/index.ts'
import { escapeRegExp, isMarkup, type Pair } from '../../scan/index.ts'
import { after, before, between, sharedEnd, sharedStart, withoutEnd } from './markup.ts'
import { AWKWARD_TEXT, type FIRST_CALL, TYPED_CALL } from './probes.ts'

type Probe = typeof FIRST_CALL

/** A body, and the text that it accounts for. */
export interface Found {
  body: Body
  written: string
}

/** Renderings of calls whose values are not plain strings. */
type Values = Record<'typedValues' | 'awkwardText', string>

export type Finder = (text: string, call: Probe, values: Values) => Found | undefined

/** More than one may find something. Reading back decides. */
export const FINDERS: Finder[] = [inEnvelope, asJson, asKeywords, asRecord, asTree, inTags]

/** The JSON objects that hold a text, from the innermost outwards. */
function objectsAround(text: string, inner: string): { value: Json; written: string }[] {
  const at = text.indexOf(inner)
  const opens = [...text.slice(0, at).matchAll(/\{/g)].slice(-4).reverse()
  const closes = [...text.slice(at).matchAll(/\}/g)].slice(0, 4)
  return opens.flatMap((open) =>
    closes.flatMap((close) => {
      const written = text.slice(open.index, at + close.index + 1)
      const value = parseJson(written)
      return isObject(value) ? { value, written } : []
    }),
  )
}

function holdsArguments(value: unknown, call: Probe): boolean {
  return JSON.stringify(typeof value === 'string' ? parseJson(value) : value) === JSON.stringify(call.arguments)
}

function inEnvelope(text: string, call: Probe): Found | undefined {
  for (const { value, written } of objectsAround(text, call.arguments.qza)) {
    const keyOf = (test: (member: unknown) => boolean) => Object.keys(value).find((key) => test(value[key]))
    const name = keyOf((member) => member === call.name)
    const values = keyOf((member) => holdsArguments(member, call))
    if (name === undefined || values === undefined) continue
    const id = keyOf((member) => /^(qzid|\d)|\d$/.test(String(member)))
    const compact = written.includes(`"${name}":"`) || undefined
    const indented = written.includes('\n') || undefined
    return { body: { kind: 'envelope', name, arguments: values, id, compact, indented }, written }
  }
  return undefined
}

function asJson(text: string, call: Probe): Found | undefined {
  const found = objectsAround(text, call.arguments.qza).find(({ value }) => holdsArguments(value, call))
  return found && { body: { kind: 'json' }, written: found.written }
}

function asKeywords(text: string, { arguments: { qza, qzb } }: Probe): Found | undefined {
  const [written] = new RegExp(`\\(\\s*qza\\s*=\\s*["']?${qza}[^()]*${qzb}["']?\\s*\\)`).exec(text) ?? []
  return written ? { body: { kind: 'keywords' }, written } : undefined
}

function asRecord(text: string, { arguments: { qza, qzb } }: Probe, { typedValues }: Values): Found | undefined {
  const [written, quote] = new RegExp(`\\{\\s*qza: ?(\\S+?)${qza}\\1,\\s*qzb: ?\\1${qzb}\\1\\s*\\}`).exec(text) ?? []
  const quotesAll = typedValues.includes(`${quote}${TYPED_CALL.arguments.qzd}`) || undefined
  return written && quote ? { body: { kind: 'record', quote, quotesAll }, written } : undefined
}

/**
 * The markup round each of two arguments. What precedes both keys opens one, and what follows both values closes it.
 *    …<arg name="qza">Qzone</arg>\n<arg name="qzb">Qztwo</arg>…
 */
function tagsOf(text: string, { arguments: { qza, qzb } }: Probe) {
  const keyAt = text.lastIndexOf('qza', text.indexOf(qza))
  if (keyAt < 0) return undefined
  const toValue = between(text.slice(keyAt), 'qza', qza)
  const gap = between(text, qza, 'qzb').replace('qza', '{key}')
  const rest = after(text, qzb)
  const toKey = sharedEnd(text.slice(0, keyAt), gap).trimStart()
  const close = sharedStart(withoutEnd(gap, toKey), rest.replace('qzb', '{key}')).trimEnd()
  const end = text.length - rest.length + close.replace('{key}', 'qzb').length
  return {
    open: `${toKey}{key}${toValue}`,
    close,
    separator: withoutEnd(gap, toKey).slice(close.length),
    written: text.slice(keyAt - toKey.length, end),
  }
}

function asTree(text: string, call: Probe, { typedValues }: Values): Found | undefined {
  const tags = tagsOf(text, call)
  if (!tags?.close.includes('{key}')) return undefined
  const { open, close, written } = tags
  const element = new RegExp(`${open.split('{key}').map(escapeRegExp).join('(\\w+)')}\\s*Qzitem`)
  return { body: { kind: 'nested', open, close, item: element.exec(typedValues)?.[1] ?? 'item' }, written }
}

function inTags(text: string, call: Probe, { typedValues: typed, awkwardText }: Values): Found | undefined {
  const tags = tagsOf(text, call)
  // Punctuation alone is JSON's or Python's, which have their own readers.
  if (tags === undefined || !isMarkup(tags.close)) return undefined
  const { written, ...spelling } = tags
  const values = typed.includes("'Qzitem'") ? 'python' : undefined
  const verbatim = verbatimIn(awkwardText, spelling)
  return { body: { kind: 'tagged', ...spelling, ...statedTypes(spelling.open, typed), values, verbatim }, written }
}

/** The markers that only an awkward value has round it. */
function verbatimIn(awkward: string, { open, close }: Pair): TaggedOptions['verbatim'] {
  const written = between(awkward, open.replace('{key}', 'qza'), close)
  const verbatim = { open: before(written, AWKWARD_TEXT), close: after(written, AWKWARD_TEXT) }
  return verbatim.open.trim() && verbatim.close.trim() ? verbatim : undefined
}

/** Where the opener of a number differs from that of a string, it states the type. */
function statedTypes(open: string, typed: string): Partial<TaggedOptions> | undefined {
  const forString = after(open, '{key}')
  const forNumber = between(typed, 'qzd', String(TYPED_CALL.arguments.qzd))
  if (forNumber === forString || typed === '') return undefined
  const differs = [...forString].findIndex((character, at) => character !== forNumber[at])
  const start = forString.slice(0, differs).replace(/\w+$/, '')
  const typeIn = (opener: string) => /^\w*/.exec(opener.slice(start.length))?.[0] ?? ''
  const [string, number, flag] = [forString, forNumber, after(typed, 'qze')].map(typeIn) as [string, string, string]
  return {
    open: `${before(open, '{key}')}{key}${start}{type}${forString.slice(start.length + string.length)}`,
    types: { string, other: number === flag ? number : undefined },
  }
}
