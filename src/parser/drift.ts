import type { Ending, Markers, Match } from '../scan/index.ts'
import type { Opener } from './opener-rules.ts'
import { takeOpener } from './openers.ts'
import type { TurnMode } from './scanner.ts'
import type { ProseMode } from './strands.ts'

/**
 * At a marker that opens calls, where none of the format's own syntaxes follows. The text is matched again, against
 * every misspelling and every sibling syntax, so clean output never meets those.
 *    <call>{"name": "tide", …
 *          ^ JSON, in a format whose calls are tags
 */
export class Drift implements TurnMode<Opener> {
  readonly markers: Markers<Opener>

  constructor(private readonly prose: ProseMode) {
    this.markers = prose.turn.compiled.driftOpeners
  }

  take(match: Match<Opener>): boolean {
    return takeOpener(this.prose, match)
  }

  read(_text: string, at: number): number {
    const { turn } = this.prose
    turn.noDriftAt = turn.scanner.position
    turn.enter(this.prose)
    return at
  }

  unfinished(text: string, ending: Ending): boolean {
    // A sentence that ends with the turn is no call that broke off.
    const isCut = (ending === 'cut' || !/\s/.test(text)) && this.prose.unfinished(text, ending)
    if (isCut) this.prose.turn.enter(this.prose)
    return isCut
  }

  end(ending: Ending): void {
    this.prose.end(ending)
  }
}
