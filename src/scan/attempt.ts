import * as strings from '../common/strings.ts'
import type { State } from './automaton.ts'
import * as automaton from './automaton.ts'
import { type Ending, MAX_HELD, type Markers, NO_MARKERS } from './markers.ts'
import type { Match } from './match.ts'

const { accepts, isOpen } = automaton
const { sliceOf, codeAt, lengthOf } = strings

/** A try at matching a marker at one place. It goes on from delta to delta, so no character is matched twice. */
export class Attempt {
  private markers: Markers<unknown> = NO_MARKERS
  state: State = 0
  /** How many more characters it may read. */
  private room = 0
  /** Where the longest match so far ends. */
  private accepted: State = 0
  private length = 0

  /** More text could change the outcome. */
  get isOpen(): boolean {
    return isOpen(this.state) && this.room > 0
  }

  begin(markers: Markers<unknown>): void {
    this.markers = markers
    this.state = markers.start
    this.room = MAX_HELD
    this.accepted = 0
  }

  feed(text: string, from: number): void {
    const { markers, room } = this
    const limit = Math.min(lengthOf(text), from + room)
    let at = from
    while (isOpen(this.state)) {
      at = markers.readPlain(this, text, at, limit)
      if (at === limit) break
      this.state = markers.step(this.state, codeAt(text, at++))
      if (!accepts(this.state)) continue
      this.accepted = this.state
      this.length = MAX_HELD - room + at - from
    }
    this.room = room - (at - from)
  }

  /** The output ends here. Returns whether all that was read is then a marker. */
  end(ending: Ending): boolean {
    const read = MAX_HELD - this.room
    const last = ending === 'stop' ? this.markers.stepEnd(this.state) : 0
    if (accepts(last)) {
      this.accepted = last
      this.length = read
    }
    return accepts(this.accepted) && this.length === read
  }

  /** The marker that was found, if any. The attempt began at `at` in `text`. */
  match(text: string, at: number): Match<unknown> | undefined {
    const { accepted } = this
    return accepts(accepted) ? this.markers.matched(accepted, sliceOf(text, at, at + this.length)) : undefined
  }
}
