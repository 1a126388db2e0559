/** Cuts and compares rendered text without splitting a marker, whatever the markers are called. */
import { isMarkup } from '../../scan/index.ts'

/** Text in angle brackets, square ones or any that are not ASCII, or a word between doubled signs such as `@@`. */
const ENCLOSED = [
  /<[^<>\n]{1,80}>/,
  /\[[^[\]\n{}("'<>]{1,60}\]/,
  /(?![ -~])[\p{Ps}\p{Pi}][^\s\p{Pe}\p{Pf}]{1,60}[\p{Pe}\p{Pf}]/u,
  /(?<sign>[@#$%~^*=!§])\k<sign>[\w/:.|-]{1,60}\k<sign>{2}/,
]
  .map(({ source }) => source)
  .join('|')

const PIECE = new RegExp(`${ENCLOSED}|\\s+|(?:(?!${ENCLOSED.replaceAll('sign', 'other')})\\S)+`, 'gu')
const UNBROKEN = new RegExp(`${ENCLOSED}|\\{\\w+\\}|\\w+`, 'gu')

/** A text's markers, its runs of whitespace, and what lies between them. */
export function piecesOf(text: string): string[] {
  return text.match(PIECE) ?? []
}

export function isMarker(piece: string): boolean {
  return /^[^\w\s]/.test(piece) && isMarkup(piece)
}

export function markersIn(text: string): string[] {
  return piecesOf(text).filter(isMarker)
}

/** Bars and signs beyond ASCII are how makers keep a token apart from anything that prose or code may hold. */
export function looksReserved(marker: string): boolean {
  return /[|\P{ASCII}]/u.test(marker)
}

/** The closer of an opener that follows the custom of XML, or the opener of such a closer. */
export function mirrorOf(marker: string): string | undefined {
  const [, bracket, slash, rest] = /^([^\w\s/]+)(\/?)(\w.*)$/.exec(marker) ?? []
  return rest === undefined ? undefined : `${bracket}${slash ? '' : '/'}${rest}`
}

function canCut(text: string, at: number): boolean {
  return ![...text.matchAll(UNBROKEN)].some(({ index, 0: whole }) => index < at && at < index + whole.length)
}

/** What all the texts begin with. */
export function sharedStart(first: string, ...others: string[]): string {
  let length = 0
  while (length < first.length && others.every((other) => other[length] === first[length])) length++
  while (![first, ...others].every((text) => canCut(text, length))) length--
  return first.slice(0, length)
}

/** What both texts end with. */
export function sharedEnd(first: string, second: string): string {
  let length = 0
  while (length < first.length && first.at(-1 - length) === second.at(-1 - length)) length++
  while (![first, second].every((text) => canCut(text, text.length - length))) length--
  return first.slice(first.length - length)
}

/** The text before `mark`, or all of it. */
export function before(text: string, mark: string): string {
  const at = text.indexOf(mark)
  return at < 0 ? text : text.slice(0, at)
}

/** The text after `mark`, or none. */
export function after(text: string, mark: string): string {
  const at = text.indexOf(mark)
  return at < 0 ? '' : text.slice(at + mark.length)
}

export function between(text: string, start: string, end: string): string {
  return before(after(text, start), end)
}

export function withoutEnd(text: string, end: string): string {
  return text.endsWith(end) ? text.slice(0, text.length - end.length) : text
}

export function leadingSpace(text: string): string {
  return text.slice(0, text.length - text.trimStart().length)
}

/** A text less as much of `start` as it begins with. */
export function withoutStart(text: string, start: string): string {
  return text.slice(sharedStart(text, start).length)
}

/** A text without its whitespace, in which models and templates differ freely. */
export function squeezed(text: string): string {
  return text.replace(/\s/g, '')
}

/** The distinct texts that are more than whitespace. */
export function distinct(texts: readonly (string | undefined)[]): string[] {
  return [...new Set(texts.filter((text): text is string => !!text?.trim()))]
}
