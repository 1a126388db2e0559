import { checkLength, spendOnText } from './budget.ts'

// Python's operations on strings. It counts code points, and has its own idea of whitespace.

export const SPACE =
  '\t\n\v\f\r\x1c\x1d\x1e\x1f \x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u2028\u2029\u202f\u205f\u3000'
const WORDS = new RegExp(`[^${SPACE}]+`, 'g')
const LINE_BREAKS = '\n\v\f\r\x1c\x1d\x1e\x85\u2028\u2029'
const LINES = new RegExp(`(?!$)([^${LINE_BREAKS}]*)(?:\r\n|[${LINE_BREAKS}]|$)`, 'g')

/** Something to index by code point: nearly always the text itself. */
export const characters = (text: string): string | string[] => (/[\ud800-\udfff]/.test(text) ? [...text] : text)

export function sliceText(text: string, start?: number, end?: number): string {
  const part = characters(text).slice(start, end)
  return typeof part === 'string' ? part : part.join('')
}

/** `texts.join(separator)`, unless that would be too long. */
export function join(texts: string[], separator: string): string {
  checkLength(texts.reduce((length, text) => length + text.length + separator.length, 0))
  return texts.join(separator)
}

export function repeat(text: string, times: number): string {
  checkLength(text.length * times)
  return text.repeat(Math.max(0, times))
}

const SPACES = new Set(SPACE)

export function strip(text: string, side?: 'start' | 'end', chars?: string): string {
  const unwanted = chars === undefined ? SPACES : new Set(spendOnText(chars))
  const all = chars === undefined || characters(chars) === chars ? text : [...text]
  let [start, end] = [0, all.length]
  while (side !== 'end' && start < end && unwanted.has(all[start] as string)) start++
  while (side !== 'start' && start < end && unwanted.has(all[end - 1] as string)) end--
  return typeof all === 'string' ? all.slice(start, end) : all.slice(start, end).join('')
}

/** Splits at most `limit` times, unless that is negative. Without a separator, it splits at runs of whitespace. */
export function split(text: string, separator?: string, limit = -1): string[] {
  if (separator === '') throw new TypeError('a separator cannot be empty')
  if (separator === undefined) {
    const words = [...text.matchAll(WORDS)]
    const [rest] = limit < 0 ? [] : words.splice(limit)
    return [...words.map(([word]) => word), ...(rest ? [text.slice(rest.index)] : [])]
  }
  const pieces = text.split(separator)
  if (limit >= 0 && limit < pieces.length) pieces.push(pieces.splice(limit).join(separator))
  return pieces
}

export const reverse = (text: string): string => [...text].reverse().join('')

export function splitFromEnd(text: string, separator?: string, limit = -1): string[] {
  return split(reverse(text), separator && reverse(separator), limit)
    .map(reverse)
    .reverse()
}

export function splitLines(text: string, keepEnds = false): string[] {
  return Array.from(text.matchAll(LINES), ([whole, line]) => (keepEnds ? whole : (line as string)))
}

export function replace(text: string, from: string, to: string, limit = -1): string {
  const pieces = from === '' ? ['', ...text, ''] : text.split(from)
  if (limit >= 0 && limit < pieces.length) pieces.push(pieces.splice(limit).join(from))
  return join(pieces, to)
}

export function capitalize(text: string): string {
  const [first = ''] = text
  return first.toUpperCase() + text.slice(first.length).toLowerCase()
}

/** Fills a text out to a width. `share` says how much of the filling goes before it. */
export function pad(text: string, width: number, share: (missing: number) => number, fill = ' '): string {
  const missing = Math.max(0, width - characters(text).length)
  return repeat(fill, share(missing)) + text + repeat(fill, missing - share(missing))
}

export const center = (text: string, width: number, fill?: string): string =>
  pad(text, width, (missing) => (missing >> 1) + (missing & width & 1), fill)

export const isLower = (text: string): boolean => text === text.toLowerCase() && text !== text.toUpperCase()
export const isUpper = (text: string): boolean => text === text.toUpperCase() && text !== text.toLowerCase()

/** One line as `textwrap.wrap` breaks it. */
export function wrap(line: string, width: number, breakWords: boolean, atHyphens: boolean): string[] {
  if (width < 1) throw new RangeError('a line must be at least 1 wide')
  const breaks = atHyphens ? /([ \t]+)|(?<=\p{L}-?\p{L}-)(?=\p{L}-?\p{L})/u : /([ \t]+)/
  const chunks = line.split(breaks).filter(Boolean).reverse()
  const lines: string[] = []
  while (chunks.length > 0) {
    if (lines.length > 0 && strip(chunks.at(-1) as string) === '') chunks.pop()
    let text = ''
    while (chunks.length > 0 && text.length + (chunks.at(-1) as string).length <= width) text += chunks.pop()
    const long = chunks.at(-1) ?? ''
    if (long.length > width && breakWords) {
      const room = width - text.length
      const end = (atHyphens && long.slice(0, room).lastIndexOf('-') + 1) || room
      text += long.slice(0, end)
      chunks[chunks.length - 1] = long.slice(end)
    } else if (long.length > width && text === '') text += chunks.pop()
    if (strip(text) !== '') lines.push(strip(text, 'end'))
  }
  return lines
}
