import {
  BACKSLASH,
  between,
  type Copier,
  codeAt,
  escapeJson,
  Flow,
  isSpace,
  lengthOf,
  literal,
  Markers,
  needsEscape,
} from '../format/index.ts'

const SIMPLE_ESCAPES = new Map(
  Object.entries({ n: '\n', t: '\t', r: '\r', b: '\b', f: '\f', '\\': '\\', "'": "'", '"': '"', '/': '/' }),
)
const HEX_DIGITS: Record<string, number> = { x: 2, u: 4, U: 8 }
const LONGEST_CLOSING = 256

/** What follows the backslash in the escapes that Python and JSON share: `"`, `\\`, `n`, `t` and `r`. */
const isShared = (code: number): boolean =>
  code === 0x22 || code === 0x5c || code === 0x6e || code === 0x74 || code === 0x72

/** Defers a backslash until its escape is whole. */
export const QUOTED_FLOW: Flow = new Flow(new Markers([[literal('\\u'), null]]), 'json')

/**
 * Reads a Python string, after its opening quote, into the inside of a JSON string. Templates do not escape quotes, so
 * one closes the string only before one of `followers`:
 *    'it's here', n=1
 *       ^      ^ closes, because of the comma
 */
export class QuotedString implements Copier {
  done = false
  private readonly quote: string
  private delimiter: string
  private isEmpty = true
  /** Quotes that may close the string, and the whitespace after them. */
  private closing = ''
  /** An escape that is not whole yet, with its backslash. */
  private escape = ''

  constructor(
    quote: string,
    private readonly followers: string,
    private readonly write: (json: string) => void,
  ) {
    this.quote = quote
    this.delimiter = quote
  }

  copy(text: string, isSpecial: boolean): number {
    if (this.isEmpty || lengthOf(this.closing) + lengthOf(this.escape) > 0) return 0
    return isSpecial ? this.skipShared(text, 0) : lengthOf(text)
  }

  read(text: string, from: number): number {
    let at = from
    while (at < lengthOf(text) && !this.done) {
      if (this.escape !== '') at += this.readEscape(text[at] as string)
      else if (this.closing !== '') at += this.readClosing(text[at] as string)
      else at = this.readPlain(text, at)
    }
    return at
  }

  /** Passes over text that is written the same in JSON. */
  private skipShared(text: string, from: number): number {
    const length = lengthOf(text)
    const quote = codeAt(this.quote, 0)
    let at = from
    for (; at < length; at++) {
      const code = codeAt(text, at)
      if (code === BACKSLASH && at + 1 < length && isShared(codeAt(text, at + 1))) at++
      else if (needsEscape(code) || code === quote) break
    }
    return at
  }

  private readPlain(text: string, from: number): number {
    const at = this.skipShared(text, from)
    if (at > from) this.write(between(text, from, at))
    this.isEmpty &&= at === from
    if (at === lengthOf(text)) return at
    const character = String.fromCharCode(codeAt(text, at))
    if (character === '\\') this.escape = character
    else if (character === this.quote) this.closing = character
    else this.emit(character)
    return at + 1
  }

  /** Returns how many characters it used: 1 or 0. */
  private readClosing(character: string): number {
    const { closing, delimiter, quote } = this
    if (character === quote && this.isEmpty && closing === delimiter && delimiter === quote) {
      this.delimiter = quote.repeat(3)
      this.closing = ''
      return 1
    }
    if (
      closing.length < LONGEST_CLOSING &&
      (isSpace(codeAt(character, 0)) || (character === quote && closing.endsWith(quote)))
    ) {
      this.closing += character
      return 1
    }
    this.done = closing.trimEnd().endsWith(delimiter) && this.followers.includes(character)
    this.emit(this.done ? closing.trimEnd().slice(0, -delimiter.length) : closing)
    this.closing = ''
    return 0
  }

  /** Returns how many characters it used: 1 or 0. An escape that Python does not know stays as it is. */
  private readEscape(character: string): number {
    const simple = this.escape === '\\' ? SIMPLE_ESCAPES.get(character) : undefined
    if (simple !== undefined) return this.endEscape(simple)
    const sequence = this.escape + character
    const digits = HEX_DIGITS[sequence[1] as string]
    const code = Number.parseInt(sequence.slice(2), 16)
    const fits = digits !== undefined && /^..[\da-f]*$/i.test(sequence) && !(code > 0x10ffff)
    if (fits && sequence.length < 2 + digits) {
      this.escape = sequence
      return 1
    }
    return this.endEscape(fits ? String.fromCodePoint(code) : undefined)
  }

  private endEscape(decoded: string | undefined): number {
    this.emit(decoded ?? this.escape)
    this.escape = ''
    return decoded === undefined ? 0 : 1
  }

  private emit(text: string): void {
    this.isEmpty = false
    this.write(escapeJson(text))
  }
}
