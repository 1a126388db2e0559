import * as strings from '../common/strings.ts'

const { codeAt, find, isLineBreak, isSpace, lengthOf } = strings

const BACKTICK = 0x60
const TILDE = 0x7e
const LINE_FEED = 0x0a
const BACKSLASH = 0x5c
/** Stands for a marker where a character is expected. */
const MARKER = 0
const SHORTEST_FENCE = 3
const OPENING_LENGTH = 96

const isWord = (code: number): boolean => /[\w+-]/.test(String.fromCharCode(code))
const mayBeginCode = (code: number): boolean => !/[\s.,;:!?)]/.test(String.fromCharCode(code))

/**
 * Follows prose, to know whether it stands in a Markdown code span or fence. Where models write sloppier Markdown than
 * CommonMark allows, it reads what they mean: a fence may open or close in the middle of a line.
 */
export class MarkdownCode {
  /** `header` is the first line of a fence, which may yet close on that line like a span. */
  open: 'span' | 'header' | 'fence' | undefined = undefined
  /** How the latest code ended. A span is `abandoned` when its backtick proves to have been a stray one. */
  ended: 'closed' | 'abandoned' | undefined = undefined
  /** Even text with no backtick or tilde in it can change the state. Other text may be passed over, if `last` is set. */
  needsAllText = true
  /** Something has been written besides the marks of code and the name of a language. */
  hasText = false
  last = LINE_FEED
  /** Is shown how each piece of code begins, when it closes. */
  onCode: ((opening: string) => void) | undefined = undefined
  private opening = ''
  private mark = 0
  private markCount = 0
  /** The run of backticks or tildes that the text ends in, and the character before it. */
  private runLength = 0
  private beforeRun = 0
  /** In a fence: a run that is long enough has been followed only by spaces. */
  private mayClose = false
  /** In a span: its opener is followed by a space, so its closer may follow one. */
  private isPadded = false
  /** In a span: the line breaks since its last visible character, or -1 before its first. */
  private lineBreaks = -1

  get isOutside(): boolean {
    return this.open === undefined && this.runLength === 0
  }

  /** Another stretch of prose begins, in which no code is open. */
  restart(hasText: boolean): void {
    this.open = undefined
    this.runLength = 0
    this.mayClose = false
    this.last = LINE_FEED
    this.hasText = hasText
    this.needsAllText = !hasText
  }

  copy(): MarkdownCode {
    return Object.assign(new MarkdownCode(), this, { ended: undefined, onCode: undefined })
  }

  /** Reads the text or, with `untilEnded`, as much as belongs to the open code. Returns how much that was. */
  read(text: string, untilEnded = false): number {
    const length = lengthOf(text)
    let backtick = -1
    let tilde = -1
    for (let at = 0; at < length; at++) {
      if (!this.needsAllText) {
        if (backtick < at) backtick = this.open && this.mark === TILDE ? at - 1 : next(text, '`', at)
        if (tilde < at) tilde = this.open && this.mark === BACKTICK ? at - 1 : next(text, '~', at)
        const mark = backtick < at ? tilde : tilde < at ? backtick : Math.min(backtick, tilde)
        if (mark > at) this.last = codeAt(text, mark - 1)
        if (mark === length) break
        at = mark
      }
      this.step(codeAt(text, at))
      if (untilEnded && this.ended !== undefined) return at
    }
    return length
  }

  /** A marker comes, or the output ends. */
  interrupt(): void {
    if (this.needsAllText) this.step(MARKER)
    else this.last = MARKER
  }

  private step(code: number): void {
    if (this.runLength > 0 && code !== this.last) this.endRun(code)
    if (code === BACKTICK || code === TILDE) {
      if (this.runLength++ === 0) this.beforeRun = this.last
      this.mayClose = false
    } else if (this.mayClose && (code === MARKER || isLineBreak(code))) this.end('closed')
    else if (code === LINE_FEED) this.breakLine()
    else if (code !== MARKER && !isSpace(code))
      this.addText(this.open === 'header' && isWord(code) && !isSpace(this.last))
    const isOpening = this.onCode !== undefined && this.open !== undefined && this.opening.length < OPENING_LENGTH
    if (isOpening && this.open !== 'header') this.opening += String.fromCharCode(code)
    this.last = code
    this.needsAllText =
      isOpening ||
      !this.hasText ||
      this.runLength > 0 ||
      this.mayClose ||
      this.open === 'span' ||
      this.open === 'header'
  }

  private breakLine(): void {
    if (this.open === 'header') this.open = 'fence'
    else if (this.open === 'span' && this.lineBreaks >= 0 && ++this.lineBreaks === 2) this.end('abandoned')
  }

  private addText(isLanguage: boolean): void {
    this.hasText ||= !isLanguage
    this.mayClose = false
    this.lineBreaks = 0
  }

  private endRun(after: number): void {
    const { open, last: mark, beforeRun } = this
    const count = this.runLength - Number(open === undefined && beforeRun === BACKSLASH)
    const beginsLine = beforeRun === LINE_FEED || beforeRun === MARKER
    const isLong = count >= SHORTEST_FENCE
    this.runLength = 0
    if (open === 'fence') {
      if (mark !== this.mark || count < this.markCount) this.addText(false)
      else if (beginsLine && !isWord(after)) this.end('closed')
      else this.mayClose = true
      return
    }
    const matches = open !== undefined && mark === this.mark && count === this.markCount
    // After a stray backtick, the opener of the next code must not be taken for its closer.
    const opensAnew =
      open === 'span' &&
      (isLong
        ? beforeRun === LINE_FEED && this.lineBreaks >= 0
        : matches && !this.isPadded && beforeRun === 0x20 && mayBeginCode(after))
    if (opensAnew) this.end('abandoned')
    if (matches && !opensAnew) this.end('closed')
    else if (this.open !== undefined) this.addText(false)
    else if (isLong && (beginsLine || (mark === TILDE ? isSpace(beforeRun) : isLineBreak(after) || isWord(after))))
      this.begin('header', mark, count, after)
    else if (mark === BACKTICK && count > 0) this.begin('span', mark, count, after)
    else this.addText(false)
  }

  private begin(kind: 'span' | 'header', mark: number, count: number, after: number): void {
    this.open = kind
    this.mark = mark
    this.markCount = count
    this.isPadded = isSpace(after)
    this.lineBreaks = -1
    this.opening = ''
  }

  private end(how: 'closed' | 'abandoned'): void {
    this.open = undefined
    this.mayClose = false
    this.ended = how
    if (how === 'closed') this.onCode?.(this.opening.trimStart())
  }
}

function next(text: string, mark: string, from: number): number {
  const at = find(text, mark, from)
  return at < 0 ? lengthOf(text) : at
}
