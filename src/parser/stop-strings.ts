import { find, lengthOf } from '../common/index.ts'
import type { Scanner } from './scanner.ts'

/** Ends the answer at the first of the caller's stop strings, holding back text that may grow into one. */
export class StopStrings {
  /** The stop string that ended the answer. */
  met: string | undefined = undefined
  /** The text is the prompt's, where a stop string means nothing. */
  muted = false
  /** The characters that the strings begin with. */
  readonly firsts: readonly string[]
  private held = ''

  constructor(
    private readonly strings: readonly string[],
    private readonly writer: { deliver(text: string, kind?: 'framing'): void },
    private readonly scanner: Scanner,
  ) {
    this.firsts = [...new Set(strings.map((string) => string.charAt(0)))]
  }

  get isHolding(): boolean {
    return lengthOf(this.held) > 0
  }

  mayBeginIn(text: string): boolean {
    for (const first of this.firsts) if (find(text, first, 0) >= 0) return true
    return false
  }

  write(more: string): void {
    const text = this.held + more
    const stop = this.met !== undefined ? 0 : this.muted ? undefined : this.findStop(text)
    const end = stop ?? (this.muted ? text.length : this.findUndecided(text))
    this.held = stop === undefined ? text.slice(end) : ''
    if (end > 0) this.writer.deliver(text.slice(0, end))
    if (stop === undefined) return
    this.writer.deliver(text.slice(end), 'framing')
    this.scanner.halted = true
  }

  flush(): void {
    if (this.held !== '') this.writer.deliver(this.held)
    this.held = ''
  }

  /** Where the stop string starts that is the first to be whole, as it would be in the smallest deltas. */
  private findStop(text: string): number | undefined {
    let start: number | undefined
    let end = Number.POSITIVE_INFINITY
    for (const string of this.strings) {
      const at = text.indexOf(string)
      if (at < 0 || at + string.length >= end) continue
      this.met = string
      start = at
      end = at + string.length
    }
    return start
  }

  private findUndecided(text: string): number {
    const length = lengthOf(text)
    let undecided = length
    for (const string of this.strings) {
      const first = string.charAt(0)
      let at = find(text, first, length - lengthOf(string) + 1)
      while (at >= 0 && at < undecided && !string.startsWith(text.slice(at))) at = find(text, first, at + 1)
      if (at >= 0) undecided = Math.min(undecided, at)
    }
    return undecided
  }
}
