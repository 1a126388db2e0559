import type { State } from './automaton.ts'
import { type Ending, MAX_HELD, type Markers, type Match, NO_MARKERS } from './markers.ts'
import * as strings from './strings.ts'

const { between, codeAt, lengthOf } = strings

/** A try at matching a marker at one place. It goes on from delta to delta, so no character is matched twice. */
export class Attempt {
  private markers: Markers<unknown> = NO_MARKERS
  private state: State = NO_MARKERS.start
  private read = 0
  /** The longest match so far. */
  private rule = -1
  private length = 0

  /** More text could change the outcome. */
  get isOpen(): boolean {
    return this.state.open && this.read < MAX_HELD
  }

  begin(markers: Markers<unknown>): void {
    this.markers = markers
    this.state = markers.start
    this.read = 0
    this.rule = -1
  }

  feed(text: string, from: number): void {
    const { markers, read } = this
    const limit = Math.min(lengthOf(text), from + MAX_HELD - read)
    let { state } = this
    let at = from
    while (state.open && at < limit) {
      state = markers.step(state, codeAt(text, at++))
      if (state.accepts < 0) continue
      this.rule = state.accepts
      this.length = read + at - from
    }
    this.state = state
    this.read = read + at - from
  }

  /** The output ends here. Returns whether all that was read is then a marker. */
  end(ending: Ending): boolean {
    const rule = ending === 'stop' ? this.markers.stepEnd(this.state).accepts : -1
    if (rule >= 0) {
      this.rule = rule
      this.length = this.read
    }
    return this.rule >= 0 && this.length === this.read
  }

  /** The marker that was found, if any. The attempt began at `at` in `text`. */
  match(text: string, at: number): Match<unknown> | undefined {
    return this.rule < 0 ? undefined : this.markers.matched(this.rule, between(text, at, at + this.length))
  }
}
