import type { Scanner } from './scanner.ts'

/** Ends the answer at the first of the caller's stop strings, holding back text that may grow into one. */
export class StopStrings {
  /** The stop string that ended the answer. */
  met: string | undefined = undefined
  /** The text is the prompt's, where a stop string means nothing. */
  muted = false
  private held = ''
  private readonly longest: number

  constructor(
    private readonly strings: readonly string[],
    private readonly writer: { deliver(text: string, kind?: 'framing'): void },
    private readonly scanner: Scanner,
  ) {
    this.longest = strings.reduce((longest, string) => Math.max(longest, string.length), 0)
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
    for (let at = Math.max(0, text.length - this.longest + 1); at < text.length; at++) {
      const tail = text.slice(at)
      if (this.strings.some((string) => string.startsWith(tail))) return at
    }
    return text.length
  }
}
