import type { Mode } from '../bodies/body.ts'
import * as strings from '../common/strings.ts'
import { Attempt, type Ending } from '../scan/index.ts'
import type { Output } from './output.ts'

const { sliceOf, codeAt, isHalf, lengthOf } = strings

/** One of the parser's own modes. */
export interface TurnMode<Exit = unknown> extends Mode<Exit> {
  /** The output ends inside what may be a marker. Returns `false` to have `text` read like any other. */
  unfinished(text: string, ending: Ending): boolean
  /** The output is over. */
  end(ending: Ending): void
}

/**
 * Walks the text with the current mode, holding back only what may yet become one of its markers:
 *    Let me check.<tool_
 *                 ^^^^^^ held until the next delta decides
 */
export class Scanner {
  mode!: TurnMode
  /** Where in the output the mode is reading. It may fall behind while nothing depends on it. */
  position = 0
  /** Nothing more is read. */
  halted = false
  held = ''
  /** Open while text is held. */
  private readonly attempt = new Attempt()
  /** The first half of a surrogate pair that a delta ended on. */
  private half: string | undefined = undefined
  private rewound: string | undefined = undefined

  constructor(private readonly output: Output) {}

  get isIdle(): boolean {
    return this.held === '' && this.half === undefined && !this.halted
  }

  push(delta: string): void {
    const length = lengthOf(delta)
    if (length === 0) return
    let text = delta
    if (this.half !== undefined) {
      text = this.half + text
      this.half = undefined
    }
    if (isHalf(codeAt(delta, length - 1))) {
      this.half = text.slice(-1)
      text = text.slice(0, -1)
    }
    this.feed(text, undefined)
  }

  /** Reads the held text as it stands. */
  flush(ending: Ending): void {
    const { half = '' } = this
    this.half = undefined
    this.feed(half, ending)
  }

  /** Ends the output. A mode may answer that with a rewind, and the mode that this leads to is ended in turn. */
  end(ending: Ending): void {
    this.flush(ending)
    while (!this.halted) {
      this.mode.end(ending)
      if (this.rewound === undefined) return
      this.scan(this.takeRewound(), ending, false)
    }
  }

  /** Goes back to `position`, to read `text` again: all that has come since then. */
  rewind(position: number, text: string): void {
    this.position = position
    this.rewound = text
  }

  private feed(text: string, ending: Ending | undefined): void {
    const { attempt, held } = this
    if (held === '') {
      this.scan(text, ending, false)
      return
    }
    attempt.feed(text, 0)
    const isOpen = attempt.isOpen && ending === undefined
    this.held = isOpen ? held + text : ''
    if (!isOpen) this.scan(held + text, ending, true)
  }

  /** `isAttempted`: the attempt at the start of the text has been made. */
  private scan(first: string, ending: Ending | undefined, isAttempted: boolean): void {
    let text = first
    let at = 0
    for (let attempted = isAttempted; at < lengthOf(text) && !this.halted; attempted = false) {
      const end = attempted || this.attemptAt(text, at) ? this.conclude(text, at, ending) : this.mode.read(text, at)
      if (end < 0) return
      if (this.rewound === undefined) {
        this.position += end - at
        at = end
      } else {
        text = this.takeRewound()
        at = 0
      }
    }
    if (at < lengthOf(text)) this.output.traceAs('framing', text.slice(at))
  }

  private attemptAt(text: string, at: number): boolean {
    const { markers } = this.mode
    if (markers.firsts[codeAt(text, at) & 0xff] === 0) return false
    this.attempt.begin(markers)
    this.attempt.feed(text, at)
    return true
  }

  /** Acts on the attempt at `at`, and returns where reading goes on: nowhere (-1), if the rest is held. */
  private conclude(text: string, at: number, ending: Ending | undefined): number {
    const { attempt, mode } = this
    if (attempt.isOpen) {
      const rest = sliceOf(text, at, lengthOf(text))
      if (ending === undefined) {
        this.held = rest
        return -1
      }
      if (!attempt.end(ending) && mode.unfinished(rest, ending)) return lengthOf(text)
    }
    const match = attempt.match(text, at)
    return match !== undefined && mode.take(match) ? at + lengthOf(match.text) : mode.read(text, at)
  }

  private takeRewound(): string {
    const text = this.rewound as string
    this.rewound = undefined
    return text
  }
}
