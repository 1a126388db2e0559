import { codeAt, find, lengthOf, sliceOf } from '../common/index.ts'
import { rarestOffset } from '../scan/needles.ts'
import type { Scanner } from './scanner.ts'

/** A stop string is sought by the rarest of this many of its first characters. */
const BEGINNING = 4

/** One stop string. */
class StopString {
  private readonly offset: number
  private readonly rarest: string
  private readonly fromRarest: string

  constructor(readonly text: string) {
    this.offset = rarestOffset(text.slice(0, BEGINNING))
    this.rarest = text.charAt(this.offset)
    this.fromRarest = text.slice(this.offset)
  }

  /** Where it first stands or, failing that, where the end of the text may grow into it. Otherwise the text's length. */
  findIn(text: string): number {
    const { offset, fromRarest } = this
    const length = lengthOf(text)
    const first = find(text, this.rarest, offset)
    const lastWhole = length - lengthOf(this.text)
    if (first >= 0 && first - offset <= lastWhole) {
      for (let at = find(text, fromRarest, first); at >= 0; at = find(text, fromRarest, at + 1))
        if (this.agrees(text, at - offset)) return at - offset
    }
    let at = Math.max(0, lastWhole + 1, (first < 0 ? length : first) - offset)
    while (at < length && !this.agrees(text, at)) at++
    return at
  }

  private agrees(text: string, from: number): boolean {
    const end = Math.min(lengthOf(text), from + lengthOf(this.text))
    let at = from
    while (at < end && codeAt(text, at) === codeAt(this.text, at - from)) at++
    return at === end
  }
}

/** Ends the answer at the first of the caller's stop strings, holding back text that may grow into one. */
export class StopStrings {
  /** The stop string that ended the answer. */
  met: string | undefined = undefined
  /** The text is the prompt's, where a stop string means nothing. */
  muted = false
  private held = ''
  private readonly sought: StopString[]

  constructor(
    readonly strings: readonly string[],
    private readonly writer: { deliver(text: string, kind?: 'framing'): void },
    private readonly scanner: Scanner,
  ) {
    this.sought = strings.map((string) => new StopString(string))
  }

  get isHolding(): boolean {
    return lengthOf(this.held) > 0
  }

  /** Whether the text would go out just as it is. */
  passes(text: string): boolean {
    if (this.isHolding) return false
    for (const string of this.sought) if (string.findIn(text) < lengthOf(text)) return false
    return true
  }

  write(more: string): void {
    const text = this.held + more
    const length = lengthOf(text)
    const end = this.met !== undefined ? 0 : this.muted ? length : this.findEnd(text)
    this.held = this.met === undefined ? sliceOf(text, end, length) : ''
    if (end > 0) this.writer.deliver(sliceOf(text, 0, end))
    if (this.met === undefined) return
    this.writer.deliver(text.slice(end), 'framing')
    this.scanner.halted = true
  }

  flush(): void {
    if (this.isHolding) this.writer.deliver(this.held)
    this.held = ''
  }

  /** Where the stop string starts that is the first to be whole, as it would be in the smallest deltas, or else where one may. */
  private findEnd(text: string): number {
    let start = lengthOf(text)
    let end = start + 1
    for (const string of this.sought) {
      const at = string.findIn(text)
      if (at + lengthOf(string.text) < end) {
        this.met = string.text
        start = at
        end = at + lengthOf(string.text)
      } else if (this.met === undefined) start = Math.min(start, at)
    }
    return start
  }
}
