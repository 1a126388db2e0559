import { type Ending, MAX_HELD, type Mode, State } from '../format/index.ts'
import type { Output } from './output.ts'

/** One of the engine's own modes. */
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
  /** How far the mode's markers had got with the held text, which spares reading it again. */
  private state: State | undefined
  /** The first half of a surrogate pair that a delta ended on. */
  private half = ''
  private rewound: string | undefined

  constructor(private readonly output: Output) {}

  get isIdle(): boolean {
    return this.state === undefined && this.half === ''
  }

  push(delta: string): void {
    let text = delta
    if (this.half !== '') {
      text = this.half + text
      this.half = ''
    }
    if ((text.charCodeAt(text.length - 1) & 0xfc00) === 0xd800) {
      this.half = text.slice(-1)
      text = text.slice(0, -1)
    }
    if (this.state === undefined) this.scan(text, undefined)
    else {
      this.state = this.mode.markers.advance(this.state, text)
      this.held += text
      if (!this.state.open || this.held.length >= MAX_HELD) this.scan(this.release(), undefined)
    }
  }

  /** Reads the held text as it stands. */
  flush(ending: Ending): void {
    const text = this.release() + this.half
    this.half = ''
    this.scan(text, ending)
  }

  /** Ends the output. A mode may answer that with a rewind, and the mode that this leads to is ended in turn. */
  end(ending: Ending): void {
    this.flush(ending)
    while (!this.halted) {
      this.mode.end(ending)
      if (this.rewound === undefined) return
      this.scan(this.takeRewound(), ending)
    }
  }

  /** Goes back to `position`, to read `text` again: all that has come since then. */
  rewind(position: number, text: string): void {
    this.position = position
    this.rewound = text
  }

  private scan(first: string, ending: Ending | undefined): void {
    let text = first
    let at = 0
    while (at < text.length && !this.halted) {
      const end = this.step(text, at, ending)
      if (this.rewound === undefined) {
        this.position += end - at
        at = end
      } else {
        text = this.takeRewound()
        at = 0
      }
      if (this.state !== undefined) return
    }
    if (at < text.length) this.output.account('framing', text.slice(at))
  }

  /** Reads one marker or one stretch of text, and returns where that ends. */
  private step(text: string, at: number, ending: Ending | undefined): number {
    const { mode } = this
    const { markers } = mode
    if (markers.firsts[text.charCodeAt(at) & 0xff] === 0) return mode.read(text, at)
    let match = markers.match(text, at)
    if (match instanceof State) {
      if (ending === undefined) {
        this.held = text.slice(at)
        this.state = match
        return at
      }
      const isWhole = ending === 'stop' && (match.accepts >= 0 || markers.stepEnd(match).accepts >= 0)
      if (!isWhole && mode.unfinished(text.slice(at), ending)) return text.length
      match = markers.match(text, at, ending)
    }
    // A refusal may have moved on to another mode, which then reads the text.
    return match !== undefined && !(match instanceof State) && mode.take(match)
      ? at + match.text.length
      : this.mode.read(text, at)
  }

  private release(): string {
    const { held } = this
    this.held = ''
    this.state = undefined
    return held
  }

  private takeRewound(): string {
    const text = this.rewound as string
    this.rewound = undefined
    return text
  }
}
