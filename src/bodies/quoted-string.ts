import { BACKSLASH, escapeJson, needsEscape, QUOTE } from '../common/index.ts'
import * as strings from '../common/strings.ts'
import type { Markers } from '../scan/index.ts'

const { sliceOf, codeAt, endOfRun, isSpace, lengthOf } = strings

const SIMPLE_ESCAPES = new Map(
  Object.entries({ n: '\n', t: '\t', r: '\r', b: '\b', f: '\f', '\\': '\\', "'": "'", '"': '"', '/': '/' }),
)
const HEX_DIGITS: Record<string, number> = { x: 2, u: 4, U: 8 }
const LONGEST_CLOSING = 256
const STRETCH = 128

/** What follows the backslash in the escapes that Python and JSON share: `"`, `\\`, `n`, `t` and `r`. */
const isShared = (code: number): boolean =>
  code === QUOTE || code === BACKSLASH || code === 0x6e || code === 0x74 || code === 0x72

/** Text that Python and JSON write alike. It is bounded so that the RegExp's own stack stays small. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what a JSON string must not hold
const SHARED_RUN = /[^"'\\\0-\x1f]*(?:\\["\\ntr][^"'\\\0-\x1f]*){0,4096}/y
/** Past this many characters, the RegExp is faster than a loop. */
const LONG_RUN = 16

/** The literal that a string stands in. */
export interface StringOwner {
  extendString(json: string): void
  mayFollowString(code: number): boolean
}

/**
 * Reads a Python string, after its opening quote, into the inside of a JSON string. Templates do not escape quotes, so
 * one closes the string only before what may follow a string:
 *    'it's here', n=1
 *       ^      ^ closes, because of the comma
 */
export class QuotedString {
  done = false
  private delimiter: string
  private isEmpty = true
  /** Quotes that may close the string, and the whitespace after them. */
  private closing = ''
  /** An escape that is not whole yet, with its backslash. */
  private escape = ''

  constructor(
    private readonly quote: string,
    private readonly owner: StringOwner,
  ) {
    this.delimiter = quote
  }

  get held(): string {
    return this.escape + this.closing
  }

  copy(text: string): number {
    return this.isEmpty || this.closing !== '' || this.escape !== '' ? 0 : this.skipShared(text, 0)
  }

  read(text: string, from: number): number {
    let at = from
    while (at < lengthOf(text) && !this.done) {
      if (this.escape !== '') at += this.readEscape(text[at] as string)
      else if (this.closing !== '') at += this.readClosing(codeAt(text, at))
      else at = this.readPlain(text, at)
    }
    return at
  }

  /** As `read`, but stops where one of the markers may begin. It looks only a stretch ahead, since the string may end soon. */
  readUntil(markers: Markers<unknown>, text: string, from: number): number {
    const stretch = sliceOf(text, 0, Math.min(lengthOf(text), from + STRETCH))
    return this.read(sliceOf(stretch, 0, markers.skip(stretch, from + 1)), from)
  }

  /** Something else has ended the string. Returns whether its closing quote had come. */
  end(): boolean {
    const closing = this.closing.trimEnd()
    this.done = closing.endsWith(this.delimiter)
    this.emit(this.done ? closing.slice(0, -this.delimiter.length) : this.held)
    this.closing = this.escape = ''
    return this.done
  }

  /** Passes over text that is written the same in JSON. */
  private skipShared(text: string, from: number): number {
    const length = lengthOf(text)
    const quote = codeAt(this.quote, 0)
    let at = from
    for (let runAt = from + LONG_RUN; at < length; at++) {
      if (at >= runAt) {
        at = endOfRun(SHARED_RUN, text, at)
        runAt = at + LONG_RUN
        if (at === length) break
      }
      const code = codeAt(text, at)
      if (code === BACKSLASH && at + 1 < length && isShared(codeAt(text, at + 1))) at++
      else if (needsEscape(code) || code === quote) break
    }
    return at
  }

  private readPlain(text: string, from: number): number {
    const at = this.skipShared(text, from)
    if (at > from) this.owner.extendString(sliceOf(text, from, at))
    this.isEmpty &&= at === from
    if (at === lengthOf(text)) return at
    const character = String.fromCharCode(codeAt(text, at))
    if (character === '\\') this.escape = character
    else if (character === this.quote) this.closing = character
    else this.emit(character)
    return at + 1
  }

  /** Returns how many characters it used: 1 or 0. */
  private readClosing(code: number): number {
    const { closing, delimiter, quote } = this
    const mayEnd = this.owner.mayFollowString(code)
    this.done = mayEnd && closing === delimiter
    if (this.done) return 0
    const character = String.fromCharCode(code)
    if (character === quote && this.isEmpty && closing === delimiter && delimiter === quote) {
      this.delimiter = quote.repeat(3)
      this.closing = ''
      return 1
    }
    if (closing.length < LONGEST_CLOSING && (isSpace(code) || (character === quote && closing.endsWith(quote)))) {
      this.closing += character
      return 1
    }
    this.done = mayEnd && closing.trimEnd().endsWith(delimiter)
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
    this.owner.extendString(escapeJson(text))
  }
}
