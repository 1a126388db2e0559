import { beforeLineBreaks, codeAt, isLineBreak, isSpace, lengthOf, type Strand, sliceOf } from '../common/index.ts'
import { MAX_HELD } from '../scan/index.ts'
import type { Output } from './output.ts'
import type { StopStrings } from './stop-strings.ts'

/**
 * Writes the text of one strand, less its framing: line breaks at its edges, and whitespace that only surrounds calls.
 *    \n\n  Let me check.\n<call>
 *    ^^^^               ^^ framing, while the indentation stays
 */
export class StrandWriter {
  /** Text other than whitespace has been written. */
  begun = false
  /** No such text has been written since the start or the last marker. */
  atEdge = true
  /** Whitespace that may turn out to be framing: line breaks after text, or any kind at an edge. */
  private held = ''
  /** The last character that went out. */
  last = 0
  /** Looks for the caller's stop strings in what is written. */
  stops: StopStrings | undefined = undefined
  /** Whitespace from before the last marker, which is kept if more text follows. */
  private carried = ''
  private afterCall = false
  /** How much of the coming text the trace has already heard of, as framing. */
  private traced = 0

  constructor(
    readonly strand: Strand,
    private readonly output: Output,
  ) {}

  /** The last that was written is a word and a space. */
  get isMidSentence(): boolean {
    return this.last === 0x20 && !this.atEdge && this.held === ''
  }

  private get endsInSpace(): boolean {
    return isSpace(this.last)
  }

  write(text: string): void {
    let from = 0
    if (this.atEdge) {
      from = this.readEdge(text)
      if (this.atEdge) return
    }
    const end = Math.max(from, beforeLineBreaks(text, lengthOf(text)))
    if (end > from) {
      this.send(this.held + sliceOf(text, from, end))
      this.held = sliceOf(text, end, lengthOf(text))
    } else this.held += sliceOf(text, end, lengthOf(text))
    if (this.stops?.met !== undefined) this.forgetWhitespace()
    // An endless run of line breaks is let go in whole blocks, so that the result does not depend on the deltas.
    if (lengthOf(this.held) >= MAX_HELD)
      this.send(this.takeHeld(lengthOf(this.held) - (lengthOf(this.held) % MAX_HELD)))
  }

  /** Text that does not end in a line break would go out just as it is. */
  get passesThrough(): boolean {
    return !this.atEdge && this.held === ''
  }

  /** A marker interrupts the strand. */
  pause(forCall = false): void {
    this.stops?.flush()
    const held = this.takeHeld()
    this.output.traceAs('framing', held)
    if (!this.afterCall || (this.carried === '' && !this.endsInSpace))
      this.carried = (this.carried + held).slice(0, MAX_HELD)
    this.atEdge = true
    this.afterCall ||= forCall
  }

  /** The strand is over. Whitespace at its end is kept only if it is the answer's, and no call stands beside it. */
  close(): void {
    if (!this.afterCall && (this.strand === 'content' || !this.begun)) this.release()
    this.pause()
  }

  /** Forgets whitespace that has proved to be framing. */
  discard(): void {
    this.pause()
    this.carried = ''
  }

  /** Drops the whitespace that is held, without interrupting the strand. */
  forgetWhitespace(): void {
    this.output.traceAs('framing', this.takeHeld())
    this.carried = ''
  }

  /** Keeps `text` between what has been written and whatever follows. */
  separate(text: string): void {
    this.pause()
    if (this.begun && this.carried === '') this.carried = text
  }

  /** Takes over from a writer whose text was really of this strand. */
  succeed(other: StrandWriter): void {
    this.begun = other.begun
    this.atEdge = other.atEdge
    this.held = other.takeHeld()
    this.carried = other.carried
    other.begun = false
    other.discard()
  }

  /** Holds the whitespace at an edge until text follows, and returns where that text starts. */
  private readEdge(text: string): number {
    let at = 0
    if (!this.begun && this.held === '') {
      while (at < lengthOf(text) && isLineBreak(codeAt(text, at))) at++
      this.output.traceAs('framing', sliceOf(text, 0, at))
    }
    const from = at
    const limit = Math.min(lengthOf(text), from + MAX_HELD - lengthOf(this.held))
    while (at < limit && isSpace(codeAt(text, at))) at++
    this.held += sliceOf(text, from, at)
    if (at === lengthOf(text)) return at
    if (this.afterCall) this.keepOnce()
    this.release()
    this.begun = true
    this.atEdge = false
    this.afterCall = false
    return at
  }

  /** If whitespace stood before the call, that after it goes, except for the indentation of a new line. */
  private keepOnce(): void {
    if (!this.begun) this.carried = ''
    else if (this.carried !== '' || this.endsInSpace) {
      const lineStart = this.held.lastIndexOf('\n') + 1
      const isIndented = lineStart > 0 && lineStart < lengthOf(this.held)
      const framing = isIndented ? lineStart - (this.carried === '' ? 1 : 0) : lengthOf(this.held)
      this.output.traceAs('framing', this.takeHeld(framing))
    }
  }

  private release(): void {
    const text = this.carried + this.takeHeld()
    this.traced += this.carried.length
    this.carried = ''
    if (text !== '') this.send(text)
  }

  private takeHeld(length = lengthOf(this.held)): string {
    const taken = sliceOf(this.held, 0, length)
    this.held = sliceOf(this.held, length, lengthOf(this.held))
    return taken
  }

  private send(text: string): void {
    this.last = codeAt(text, lengthOf(text) - 1)
    if (this.stops === undefined) this.deliver(text)
    else this.stops.write(text)
  }

  deliver(text: string, kind: Strand | 'framing' = this.strand): void {
    if (kind !== 'framing') this.output.text(kind, text)
    if (this.output.trace === undefined) return
    this.output.traceAs(kind, text.slice(this.traced))
    this.traced = Math.max(0, this.traced - lengthOf(text))
  }
}
