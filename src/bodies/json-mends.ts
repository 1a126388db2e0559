// Slips in JSON that have one reading. Each is rewritten as it arrives, and the scanner then checks the result.

import { codeAt, escapeJson, isSpace, lengthOf, sliceOf } from '../common/index.ts'
import { MAX_HELD, type Markers } from '../scan/index.ts'
import { QuotedString, type StringOwner } from './quoted-string.ts'
import { constant } from './scalars.ts'

/** What a mend needs of the scanner. */
export interface Mended {
  /** The closers that are due, from the outermost container to the innermost. */
  readonly closers: string
  /** The closer of a container that ended just before here, if one did. */
  readonly lastCloser: string | undefined
  readonly inString: boolean
  readonly inEscape: boolean
  readonly insideStrings: Markers<unknown>
  allows(character: string): boolean
  /** Reads JSON that stands in for what the model wrote. */
  feed(json: string): void
  /** Takes back a comma that nothing has followed yet. Returns whether there was one. */
  dropComma(): boolean
  /** Makes the escape that has begun a backslash and some letters. */
  keepBackslash(): void
  /** There is no single reading, so this text and the rest go on as written. */
  giveUp(text: string): void
}

/** A slip that takes more than one character to mend. */
interface Mend {
  readonly isDone: boolean
  /** Text that has been read, and not yet rewritten. */
  readonly held: string
  read(text: string, at: number): number
  /** The value ends here. */
  end(): void
}

const isWord = (code: number): boolean => /[\w$]/.test(String.fromCharCode(code))

/** Mends the slips of one value. */
export class JsonMender {
  /** What the first slip was. */
  problem = ''
  private mend: Mend | undefined = undefined
  private tuples = 0
  /** A wrong bracket was mended with more to follow. If that was right, all later brackets fit. */
  private hasGuessed = false

  constructor(private readonly scanner: Mended) {}

  get isBusy(): boolean {
    return this.mend !== undefined
  }

  get held(): string {
    return this.mend?.held ?? ''
  }

  /** Deals with a character that does not fit. Returns how many characters it used, 1 or 0, or -1 if it cannot. */
  begin(code: number): number {
    const { scanner } = this
    const character = String.fromCharCode(code)
    if (scanner.inEscape) {
      scanner.keepBackslash()
      return this.note('a backslash that begins no escape', 0)
    }
    if (scanner.inString) return this.replace(escapeJson(character), 'a raw control character')
    if (character === "'" && scanner.allows('"')) {
      this.mend = new SingleQuoted(scanner)
      return this.note('single quotes', 1)
    }
    if (character === '=' && scanner.allows(':')) return this.replace(':', '"=" for ":"')
    if (isWord(code) && scanner.allows('"')) {
      this.mend = new Word(scanner)
      return this.note(scanner.allows('[') ? "Python's constants" : 'a key with no quotes', 0)
    }
    if (character === '(' && scanner.allows('[')) {
      this.tuples++
      return this.replace('[', 'a tuple')
    }
    if (!/[\]})]/.test(character)) return -1
    if (scanner.dropComma()) return this.note('a trailing comma', 0)
    if (character === ')') return scanner.allows(']') && this.tuples-- > 0 ? this.replace(']', 'a tuple') : -1
    if (this.hasGuessed || !this.mayClose) return -1
    this.mend = new WrongBracket(scanner, character, () => (this.hasGuessed = true))
    return this.note('a wrong bracket', 1)
  }

  read(text: string, at: number): number {
    const mend = this.mend as Mend
    const end = mend.read(text, at)
    if (mend.isDone) this.mend = undefined
    return end
  }

  /** The model has ended the value itself, so it has only forgotten the brackets that are still open. */
  closeUp(): void {
    const { scanner, mend } = this
    this.mend = undefined
    mend?.end()
    if (scanner.closers === '' || scanner.inString || this.hasGuessed) return
    scanner.dropComma()
    if (this.mayClose) this.replace([...scanner.closers].reverse().join(''), 'a missing bracket')
  }

  private get mayClose(): boolean {
    const closer = this.scanner.closers.at(-1)
    return closer !== undefined && this.scanner.allows(closer)
  }

  private replace(json: string, problem: string): number {
    this.scanner.feed(json)
    return this.note(problem, 1)
  }

  private note(problem: string, used: number): number {
    this.problem ||= problem
    return used
  }
}

class SingleQuoted implements Mend, StringOwner {
  private readonly string: QuotedString

  constructor(private readonly scanner: Mended) {
    this.string = new QuotedString("'", this)
    scanner.feed('"')
  }

  get isDone(): boolean {
    return this.string.done
  }

  get held(): string {
    return escapeJson(this.string.held)
  }

  read(text: string, at: number): number {
    const end = this.string.readUntil(this.scanner.insideStrings, text, at)
    if (this.isDone) this.scanner.feed('"')
    return end
  }

  end(): void {
    if (this.string.end()) this.scanner.feed('"')
  }

  extendString(json: string): void {
    this.scanner.feed(json)
  }

  mayFollowString(code: number): boolean {
    return /[,:\]})]/.test(String.fromCharCode(code))
  }
}

/** A constant in another language's spelling, or a key with no quotes. */
class Word implements Mend {
  isDone = false
  held = ''

  constructor(private readonly scanner: Mended) {}

  read(text: string, from: number): number {
    const limit = Math.min(lengthOf(text), from + MAX_HELD - this.held.length)
    let at = from
    while (at < limit && isWord(codeAt(text, at))) at++
    this.held += sliceOf(text, from, at)
    // What ends the word may begin a marker, which the scanner must look for first.
    if (at === from) this.end(text[at])
    return at
  }

  end(next = ''): void {
    const { scanner, held } = this
    const key = /[:= ]/.test(next) ? `"${held}"` : undefined
    const json = scanner.allows('[') ? (constant(held) ?? constant(held.toLowerCase())) : key
    this.isDone = true
    if (json === undefined) scanner.giveUp(held)
    else scanner.feed(json)
  }
}

/**
 * A closer of the wrong kind. One was forgotten before it, or it stands for the other, or it is one too many.
 *    {"at": [1, 2}, "n": 3}
 *                ^  ^ a key follows, so an object must be open there
 */
class WrongBracket implements Mend {
  isDone = false
  private gap = ''
  private readonly isRepeat: boolean

  constructor(
    private readonly scanner: Mended,
    private readonly closer: string,
    private readonly onGuess: () => void,
  ) {
    this.isRepeat = scanner.lastCloser === closer
  }

  get held(): string {
    return this.closer + this.gap
  }

  read(text: string, from: number): number {
    const character = text[from] as string
    const isGap = isSpace(codeAt(text, from)) || (character === ',' && !this.gap.includes(','))
    if (isGap && this.gap.length < MAX_HELD) {
      this.gap += character
      return from + 1
    }
    this.end(character)
    return from
  }

  end(next = '}'): void {
    const { scanner, gap } = this
    const goesOn = gap.includes(',') && !/[\]}]/.test(next)
    const count = goesOn ? this.closedBefore(next) : /[^\s\w"'[{]/.test(next) ? this.toOwnOpener : undefined
    this.isDone = true
    if (count === undefined) scanner.giveUp(this.held)
    else scanner.feed([...scanner.closers].reverse().slice(0, count).join('') + (goesOn ? gap : ''))
    if (goesOn) this.onGuess()
  }

  /** How many containers close if it closes one of its own kind: none, if none is open. */
  private get toOwnOpener(): number {
    const { closers } = this.scanner
    return closers.includes(this.closer) ? closers.length - closers.lastIndexOf(this.closer) : 0
  }

  /** The likeliest number of containers to close, of those that leave one open in which `next` may begin a member. */
  private closedBefore(next: string): number | undefined {
    const { closers } = this.scanner
    const readings = [...(this.isRepeat ? [0] : []), this.toOwnOpener || 1, 1, 0]
    const landingIn = (closer: string): number | undefined =>
      readings.find((count) => closers.at(-1 - count) === closer)
    return /["']/.test(next) ? (landingIn('}') ?? landingIn(']')) : landingIn(']')
  }
}
