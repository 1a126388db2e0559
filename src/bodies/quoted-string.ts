import {
  BACKSLASH,
  between,
  type Copier,
  codeAt,
  escapeJson,
  isSpace,
  isSurrogate,
  lengthOf,
  needsEscape,
} from '../format/index.ts'

const SIMPLE_ESCAPES: Record<string, string> = {
  n: '\n',
  t: '\t',
  r: '\r',
  b: '\b',
  f: '\f',
  '\\': '\\',
  "'": "'",
  '"': '"',
  '/': '/',
}
const HEX_DIGITS: Record<string, number> = { x: 2, u: 4, U: 8 }
const LONGEST_CLOSING = 256

function skipPlain(text: string, from: number, quote: number): number {
  let at = from
  while (at < lengthOf(text) && codeAt(text, at) !== quote && codeAt(text, at) !== BACKSLASH) at++
  return at
}

/** The escapes that Python and JSON share. */
const SHARED_ESCAPES = '"\\ntr'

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
    let at = isSpecial ? 0 : lengthOf(text)
    for (; at < lengthOf(text); at++) {
      const code = codeAt(text, at)
      if (code === BACKSLASH && at + 1 < lengthOf(text) && SHARED_ESCAPES.includes(text.charAt(at + 1))) at++
      else if (needsEscape(code) || isSurrogate(code) || code === codeAt(this.quote, 0)) break
    }
    return at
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

  private readPlain(text: string, from: number): number {
    const at = skipPlain(text, from, codeAt(this.quote, 0))
    if (at > from) this.emit(between(text, from, at))
    if (at === lengthOf(text)) return at
    if (codeAt(text, at) === BACKSLASH) this.escape = '\\'
    else this.closing = this.quote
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
    const sequence = this.escape + character
    const digits = HEX_DIGITS[sequence[1] as string]
    const code = Number.parseInt(sequence.slice(2), 16)
    const fits = digits !== undefined && /^..[\da-f]*$/i.test(sequence) && !(code > 0x10ffff)
    if (fits && sequence.length < 2 + digits) {
      this.escape = sequence
      return 1
    }
    const decoded = fits ? String.fromCodePoint(code) : SIMPLE_ESCAPES[sequence.slice(1)]
    this.emit(decoded ?? this.escape)
    this.escape = ''
    return decoded === undefined ? 0 : 1
  }

  private emit(text: string): void {
    this.isEmpty = false
    this.write(escapeJson(text))
  }
}
