import { interpolate } from './formatting.ts'
import { dumps, loads } from './json.ts'
import { markedLike } from './members.ts'
import { escapeHtml, pretty, str } from './print.ts'
import {
  capitalize,
  center,
  characters,
  join,
  repeat,
  replace,
  SPACE,
  sliceText,
  split,
  splitFromEnd,
  splitLines,
  strip,
  wrap,
} from './text.ts'
import {
  asText,
  type Builtin,
  isTrue,
  itemsOf,
  Markup,
  needDict,
  needInteger,
  needText,
  optional,
  taking,
  tuple,
  type Value,
} from './values.ts'

/** A filter of any value's text, which stays marked safe if it was. */
const onText = (parameters: string, change: (text: string, ...args: Value[]) => string): Builtin =>
  taking(parameters, (value, ...args) => markedLike(value, change(str(value), ...args)))

const margin = (width: Value) => asText(width) ?? repeat(' ', needInteger(width))

function indent(text: string, width: Value = 4, first?: Value, blank?: Value): string {
  const indention = margin(width)
  const indents = (line: string, at: number) => (at === 0 ? isTrue(first) : isTrue(blank) || line !== '')
  const lines = splitLines(`${text}\n`).map((line, at) => (indents(line, at) ? indention + line : line))
  return join(lines, '\n')
}

function truncate(text: string, length: Value = 255, inWords?: Value, end: Value = '...', leeway?: Value): string {
  if (characters(text).length <= needInteger(length) + needInteger(leeway ?? 5)) return text
  const kept = sliceText(text, 0, needInteger(length) - characters(str(end)).length)
  return (isTrue(inWords) ? kept : splitFromEnd(kept, ' ', 1)[0]) + str(end)
}

function wordwrap(text: string, width: Value = 79, inWords: Value = true, newline?: Value, atHyphens: Value = true) {
  const between = str(newline ?? '\n')
  const wrapped = (line: string) => join(wrap(line, needInteger(width), isTrue(inWords), isTrue(atHyphens)), between)
  return join(splitLines(text).map(wrapped), between)
}

/** As transformers defines it, in place of Jinja2's own. */
function tojson(value: Value, ensureAscii?: Value, indent?: Value, separators?: Value, sortKeys?: Value): string {
  return dumps(value, {
    ensureAscii: isTrue(ensureAscii),
    indent: optional(indent, margin),
    separators: optional(separators, itemsOf)?.map(str),
    sortKeys: isTrue(sortKeys),
  })
}

function urlencode(value: Value): string {
  const quote = (part: Value) =>
    encodeURIComponent(str(part)).replace(/[!'()*]/g, (char) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`)
  if (!Array.isArray(value) && !(value instanceof Map)) return quote(value).replaceAll('%2F', '/')
  const fields = Array.from<Value, string>(value, (pair) => itemsOf(pair).map(quote).join('='))
  return join(fields, '&').replaceAll('%20', '+')
}

const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'", nbsp: '\xa0' }

function striptags(value: Value): string {
  const bare = str(value).replace(/<!--.*?(?:-->|$)|<[^>]*>?/gs, (tag) => (tag.endsWith('>') ? '' : tag))
  return split(bare)
    .join(' ')
    .replace(/&(?:#(\d+|x[\da-f]+)|([a-z]+));/gi, (whole, code, name) =>
      code ? String.fromCodePoint(Number(`0${code}`)) : Object.hasOwn(ENTITIES, name) ? `${ENTITIES[name]}` : whole,
    )
}

function xmlattr(value: Value, spaced: Value = true): string {
  const given = [...needDict(value)].filter(([, item]) => item !== undefined && item !== null)
  const attributes = given.map(([key, item]) => ` ${escapeHtml(key)}="${escapeHtml(item)}"`)
  return join(attributes, '').slice(isTrue(spaced) ? 0 : 1)
}

const TITLE_WORDS = new RegExp(`[^-({[<${SPACE}]+`, 'g')
const escaped: Builtin = (value) => new Markup(escapeHtml(value))
const fromjson: Builtin = (value) => loads(needText(value))

export const TEXT_FILTERS: Record<string, Builtin> = {
  capitalize: onText('', capitalize),
  center: onText('width', (text, width = 80) => center(text, needInteger(width))),
  e: escaped,
  escape: escaped,
  forceescape: (value) => new Markup(escapeHtml(str(value))),
  format: (value, args, named) => interpolate(str(value), named.size > 0 ? new Map(named) : tuple(args)),
  // transformers lacks these two, but templates that were written for other engines use them.
  from_json: fromjson,
  fromjson,
  indent: onText('width first blank', indent),
  lower: onText('', (text) => text.toLowerCase()),
  pprint: (value) => pretty(value),
  replace: taking('old new count', (value, from, to, limit) =>
    replace(str(value), str(from), str(to), optional(limit, needInteger)),
  ),
  safe: (value) => new Markup(str(value)),
  string: onText('', (text) => text),
  striptags,
  title: (value) => str(value).replace(TITLE_WORDS, capitalize),
  tojson: taking('ensure_ascii indent separators sort_keys', tojson),
  trim: onText('chars', (text, chars) => strip(text, undefined, optional(chars, needText))),
  truncate: onText('length killwords end leeway', truncate),
  upper: onText('', (text) => text.toUpperCase()),
  urlencode,
  wordcount: (value) => str(value).match(/[\p{L}\p{N}_]+/gu)?.length ?? 0,
  wordwrap: onText('width break_long_words wrapstring break_on_hyphens', wordwrap),
  xmlattr: taking('autospace', xmlattr),
}
