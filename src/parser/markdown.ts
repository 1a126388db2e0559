import * as strings from '../common/strings.ts'

const { codeAt, find, findOrEnd, isLineBreak, isSpace, lengthOf } = strings

const BACKTICK = 0x60
const TILDE = 0x7e
const LINE_FEED = 0x0a
const BACKSLASH = 0x5c
/** Stands for a marker where a character is expected. */
const MARKER = 0
const SHORTEST_FENCE = 3
/** A fence's closer is indented by less than this, counted from its opener. */
const NESTED_INDENT = 4
const MID_LINE = -1

const isWord = (code: number): boolean => /[\w+-]/.test(String.fromCharCode(code))
const isText = (code: number): boolean => !isSpace(code) && code !== BACKTICK && code !== TILDE
const isPunctuation = (code: number): boolean => /[.,;:!?)]/.test(String.fromCharCode(code))

/** Whether code may open or close from here on. */
export const hasMark = (text: string, from: number): boolean => find(text, '`', from) >= 0 || find(text, '~', from) >= 0

/** A run of backticks or tildes. */
interface Run {
  mark: number
  length: number
  /** The characters on its two sides. */
  before: number
  after: number
  /** How far its line is indented, or `MID_LINE` if it follows text. */
  indent: number
}

/**
 * Follows prose, to know whether it stands in a Markdown code span or fence. Where models write sloppier Markdown than
 * CommonMark allows, it reads what they mean: a fence may open or close in the middle of a line, or hold another.
 */
export class MarkdownCode {
  /** `header` is the first line of a fence, which may yet close on that line like a span. */
  open: 'span' | 'header' | 'fence' | undefined = undefined
  /** How the latest code ended. A span is `abandoned` when its backtick proves to have been a stray one. */
  ended: 'closed' | 'abandoned' | undefined = undefined
  /** Something has been written besides the first and last lines of fences. */
  hasText = false
  /** Unless this is set, text may be passed over if it has no backtick or tilde and ends in no space. */
  needsAllText = true
  private last = LINE_FEED
  /** The indentation so far, while the text ends in whitespace. */
  private indent = 0
  private opener: Run | undefined = undefined
  /** The run that the text ends in. */
  private run: Run | undefined = undefined
  /** In a fence: what has followed a run that may close it, on its line. A word alone opens a fence inside it. */
  private afterCloser: 'space' | 'word' | undefined = undefined
  private closer: Run | undefined = undefined
  private innerFences = 0
  /** In a span: the line breaks since its last visible character, or -1 before its first. */
  private lineBreaks = -1
  private spansLines = false

  get isOutside(): boolean {
    return this.open === undefined && this.run === undefined
  }

  get isEmptySpan(): boolean {
    return this.open === 'span' && this.lineBreaks < 0
  }

  /** Another stretch of prose begins, in which no code is open. */
  restart(hasText: boolean): void {
    this.open = this.run = this.afterCloser = undefined
    this.innerFences = this.indent = 0
    this.last = LINE_FEED
    this.hasText = hasText
    this.needsAllText = !hasText
  }

  /** A copy for a lookahead, which ends when the innermost code does. */
  copy(): MarkdownCode {
    const run = this.run && { ...this.run }
    return Object.assign(new MarkdownCode(), this, { run, ended: undefined, innerFences: 0 })
  }

  /** A lookahead has followed the innermost code to its closer. */
  skipToCloser(): void {
    const { open, innerFences } = this
    this.restart(true)
    this.last = MARKER
    if (innerFences === 0) return
    this.open = open
    this.innerFences = innerFences - 1
  }

  /** Reads the text or, with `untilEnded`, as much as belongs to the open code. Returns how much that was. */
  read(text: string, untilEnded = false): number {
    const length = lengthOf(text)
    let backtick = -1
    let tilde = -1
    let mark = -1
    if (!this.hasText && length > 0 && this.isOutside && isText(codeAt(text, 0))) {
      this.hasText = true
      this.needsAllText = false
    }
    for (let at = 0; at < length; at++) {
      if (!this.needsAllText && mark < at) {
        if (backtick < at) backtick = findOrEnd(text, '`', at)
        if (tilde < at) tilde = findOrEnd(text, '~', at)
        mark = Math.min(backtick, tilde)
        // The whitespace before a mark tells its indentation.
        let end = mark
        while (end > at && isSpace(codeAt(text, end - 1))) end--
        if (end > at) this.last = codeAt(text, end - 1)
        if (end === length) break
        at = end
      }
      this.step(codeAt(text, at))
      if (untilEnded && this.ended !== undefined) return at
      if (isText(this.last) && this.open === 'span') at = this.skipWord(text, at)
    }
    return length
  }

  /** A marker comes, or the output ends. */
  interrupt(): void {
    if (this.needsAllText && !this.isOutside) this.step(MARKER)
    else this.last = MARKER
  }

  /** In a span, the rest of a word changes nothing. Returns the place of its last character. */
  private skipWord(text: string, from: number): number {
    let at = from
    while (at + 1 < lengthOf(text) && isText(codeAt(text, at + 1))) at++
    this.last = codeAt(text, at)
    return at
  }

  private step(code: number): void {
    const { last } = this
    const indent = last === LINE_FEED || last === MARKER ? 0 : isSpace(last) ? this.indent : MID_LINE
    if (this.run !== undefined && code !== last) this.endRun(this.run, code)
    if (this.afterCloser !== undefined) this.readAfterCloser(code)
    if (code === BACKTICK || code === TILDE) {
      this.run ??= { mark: code, length: 0, before: last, after: 0, indent }
      this.run.length++
    } else if (code === LINE_FEED) this.breakLine()
    else if (code !== MARKER && !isSpace(code)) this.addText(this.open === 'header' && isWord(code) && !isSpace(last))
    this.indent = indent === MID_LINE ? MID_LINE : indent + 1
    this.last = code
    const { open } = this
    const isUndecided = this.run !== undefined || this.afterCloser !== undefined || open === 'span' || open === 'header'
    this.needsAllText = isUndecided || !this.hasText
  }

  private breakLine(): void {
    if (this.open === 'header') this.open = 'fence'
    if (this.open !== 'span' || this.lineBreaks < 0) return
    this.spansLines = true
    if (++this.lineBreaks === 2) this.end('abandoned')
  }

  /** In the middle of a line, only the name of a language may follow a fence's opener. */
  private addText(extendsWord: boolean): void {
    if (this.open === 'header' && this.opener?.indent === MID_LINE && !extendsWord) this.open = 'span'
    this.hasText ||= this.open !== 'header'
    this.lineBreaks = 0
  }

  private endRun(run: Run, after: number): void {
    const { open } = this
    const opener = this.opener as Run
    this.run = undefined
    run.after = after
    if (open === 'fence') this.endRunInFence(run, opener)
    else if (open === undefined) this.begin(run)
    else if (open === 'span' && this.provesStray(run, opener)) {
      this.end('abandoned')
      this.begin(run)
    } else if (run.mark !== opener.mark || run.length !== opener.length) this.addText(false)
    else {
      this.hasText ||= this.lineBreaks >= 0
      this.end('closed')
    }
  }

  private begin(run: Run): void {
    const { mark, before, after, indent } = run
    if (before === BACKSLASH) run.length--
    const isFence = run.length >= SHORTEST_FENCE && (mark === BACKTICK || indent !== MID_LINE || isSpace(before))
    // As in it`s, a backtick between two letters is an apostrophe.
    const isSpan = mark === BACKTICK && run.length > 0 && !(isWord(before) && isWord(after))
    this.open = isFence ? 'header' : isSpan ? 'span' : undefined
    this.hasText ||= this.open === undefined
    this.opener = run
    this.lineBreaks = -1
    this.spansLines = false
  }

  /** Whether a run opens the next code, which shows that the span's opener was a stray one. */
  private provesStray(run: Run, opener: Run): boolean {
    if (run.length >= SHORTEST_FENCE && run.indent !== MID_LINE && run.before !== MARKER) return this.lineBreaks >= 0
    const looksLikeOpener =
      (run.before === 0x20 || run.before === 0x28) && !isSpace(run.after) && !isPunctuation(run.after)
    return (
      run.mark === BACKTICK &&
      opener.length === 1 &&
      looksLikeOpener &&
      (this.spansLines || opener.after === 0x20) &&
      this.lineBreaks >= 0
    )
  }

  private endRunInFence(run: Run, opener: Run): void {
    const isPlaced =
      opener.indent === MID_LINE ||
      (run.indent === MID_LINE ? !isSpace(run.before) : run.indent < opener.indent + NESTED_INDENT)
    if (run.mark !== opener.mark || run.length < opener.length || !isPlaced) this.addText(false)
    else {
      this.closer = run
      this.afterCloser = 'space'
    }
  }

  private readAfterCloser(code: number): void {
    const { indent, before } = this.closer as Run
    const isWordAlone = this.afterCloser === 'word'
    const endsLine = code === MARKER || isLineBreak(code)
    if (!endsLine && isWord(code) && indent !== MID_LINE && before !== MARKER && !isSpace(this.last))
      this.afterCloser = 'word'
    else if (endsLine || !isSpace(code)) {
      this.afterCloser = undefined
      if (endsLine && isWordAlone) this.innerFences++
      else if (!endsLine && indent === MID_LINE) this.addText(false)
      else if (this.innerFences > 0) this.innerFences--
      else this.end('closed')
    }
  }

  private end(how: 'closed' | 'abandoned'): void {
    this.open = undefined
    this.ended = how
  }
}
