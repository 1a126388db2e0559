import { str } from './print.ts'
import {
  capitalize,
  center,
  characters,
  isLower,
  isUpper,
  join,
  pad,
  repeat,
  replace,
  SPACE,
  sliceText,
  split,
  splitFromEnd,
  splitLines,
  strip,
} from './text.ts'
import {
  type Builtin,
  isTrue,
  itemsOf,
  needInteger,
  needText,
  optional,
  passOver,
  table,
  taking,
  tuple,
  type Value,
} from './values.ts'

type Method = Builtin<string>

/** The part of a text between the optional `start` and `end` that many methods take. */
const within = (text: string, [start, end]: Value[]) =>
  start === undefined ? text : sliceText(passOver(text), optional(start, needInteger), optional(end, needInteger))

const matching =
  (side: 'startsWith' | 'endsWith'): Method =>
  (text, [affix, ...bounds]) =>
    (Array.isArray(affix) ? passOver(affix) : [affix]).some((each) =>
      within(text, bounds)[side](needText(passOver(each))),
    )

const finding =
  (search: 'indexOf' | 'lastIndexOf', required = false): Method =>
  (text, [part, ...bounds]) => {
    const searched = within(text, bounds)
    const at = searched[search](needText(part))
    if (at < 0 && required) throw new RangeError(`the text does not hold "${str(part)}"`)
    const skipped = within(text, [0, bounds[0] ?? 0])
    return at < 0 ? -1 : characters(skipped + searched.slice(0, at)).length
  }

const stripping = (side?: 'start' | 'end'): Method =>
  taking('chars', (text: string, chars) => strip(text, side, optional(chars, needText)))

const splitting = (how: typeof split): Method =>
  taking('sep maxsplit', (text: string, at, limit) => how(text, optional(at, needText), optional(limit, needInteger)))

const justifying =
  (share: (missing: number) => number): Method =>
  (text, [width, fill]) =>
    pad(text, needInteger(width), share, optional(fill, needText))

const madeOf = (characterClass: string): Method => {
  const pattern = new RegExp(`^[${characterClass}]+$`, 'u')
  return (text) => pattern.test(text)
}

const title = (text: string) => text.replace(/\p{Cased}+/gu, capitalize)

function expandTabs(text: string, size: Value = 8): string {
  const width = needInteger(size)
  return text.replace(/([^\t\r\n]*)(\t?)/g, (_, before: string, tab) =>
    passOver(tab && width > 0 ? before + repeat(' ', width - (characters(before).length % width)) : before),
  )
}

/** The methods of Python's `str`, but for `format`, which reads members. */
export const STRING_METHODS = table<Method>({
  capitalize,
  casefold: (text) => text.toUpperCase().toLowerCase(),
  center: (text, [width, fill]) => center(text, needInteger(width), optional(fill, needText)),
  count(text, [part, ...bounds]) {
    const searched = within(text, bounds)
    return part === '' ? characters(searched).length + 1 : searched.split(needText(part)).length - 1
  },
  endswith: matching('endsWith'),
  expandtabs: taking('tabsize', expandTabs),
  find: finding('indexOf'),
  index: finding('indexOf', true),
  isalnum: madeOf('\\p{L}\\p{N}'),
  isalpha: madeOf('\\p{L}'),
  isascii: (text) => !/\P{ASCII}/u.test(text),
  isdecimal: madeOf('\\p{Nd}'),
  isdigit: madeOf('\\p{Nd}²³¹⁰⁴-⁹₀-₉①-⑨'),
  isidentifier: (text) => /^[\p{XID_Start}_]\p{XID_Continue}*$/u.test(text),
  islower: isLower,
  isnumeric: madeOf('\\p{N}'),
  isprintable: (text) => !/(?! )[\p{C}\p{Z}]/u.test(text),
  isspace: madeOf(SPACE),
  istitle: (text) => /\p{Cased}/u.test(text) && title(text) === text,
  isupper: isUpper,
  join: (text, [items]) => join(passOver(itemsOf(items)).map(needText), text),
  ljust: justifying(() => 0),
  lower: (text) => text.toLowerCase(),
  lstrip: stripping('start'),
  partition(text, [at]) {
    const [before, after] = split(text, needText(at), 1)
    return tuple(after === undefined ? [text, '', ''] : [before, at, after])
  },
  removeprefix: (text, [prefix]) => (text.startsWith(needText(prefix)) ? text.slice(str(prefix).length) : text),
  removesuffix: (text, [end]) => (text.endsWith(needText(end)) ? text.slice(0, text.length - str(end).length) : text),
  replace: taking('old new count', (text: string, from, to, limit) =>
    replace(text, needText(from), needText(to), optional(limit, needInteger)),
  ),
  rfind: finding('lastIndexOf'),
  rindex: finding('lastIndexOf', true),
  rjust: justifying((missing) => missing),
  rpartition(text, [at]) {
    const [before, after] = splitFromEnd(text, needText(at), 1)
    return tuple(after === undefined ? ['', '', text] : [before, at, after])
  },
  rsplit: splitting(splitFromEnd),
  rstrip: stripping('end'),
  split: splitting(split),
  splitlines: taking('keepends', (text: string, keepEnds) => splitLines(text, isTrue(keepEnds))),
  startswith: matching('startsWith'),
  strip: stripping(),
  swapcase: (text) => text.replace(/\p{Cased}/gu, (char) => (isLower(char) ? char.toUpperCase() : char.toLowerCase())),
  title,
  upper: (text) => text.toUpperCase(),
  zfill: (text, [width]) => text.replace(/^[-+]?/, `$&${repeat('0', needInteger(width) - characters(text).length)}`),
})
