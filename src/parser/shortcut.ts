import type { ParseEvent } from '../common/index.ts'
import * as strings from '../common/strings.ts'
import type { Flow } from '../scan/index.ts'

const { sliceOf, lengthOf } = strings

/** Reads any text the long way, and so ends a shortcut. */
export interface Scanning {
  scan(text: string): readonly ParseEvent[]
}

/**
 * Takes deltas straight to their event while a mode's text only passes through. It reads no marker: what may be one goes to
 * the scanner, at once or with the next delta, and since any split gives one result, that changes nothing.
 */
export abstract class Shortcut {
  /** The text that the scanner has yet to see. */
  held = ''
  /** The flow's number for that text, 0 for none. So `state | nextState` is 0 if none was held, and none is now. */
  protected state = 0

  constructor(
    protected readonly scanner: Scanning,
    protected readonly flow: Flow,
    /** Where in the output the text so far ends. */
    public end: number,
  ) {}

  abstract push(delta: string): readonly ParseEvent[]

  /** The scanner takes over, at this place in the output. */
  leave(_position: number): void {}

  /** Gives up, and has the scanner read what was held and the delta. */
  protected scan(delta: string): readonly ParseEvent[] {
    return this.scanner.scan(this.held + delta)
  }

  /** Moves on to `state`. Returns what was held and the delta, less what is held now. */
  protected hold(delta: string, state: number): string {
    const before = this.held
    const after = this.flow.held[state] as string
    this.state = state
    this.held = after
    if (state === 0) return before + delta
    const keep = lengthOf(delta) - lengthOf(after)
    return keep > 0 ? before + sliceOf(delta, 0, keep) : sliceOf(before, 0, lengthOf(before) + keep)
  }
}
