import type { Ending, Markers, Match } from '../scan/index.ts'
import type { BetweenExit, CallRules } from './call-rules.ts'
import type { Opener } from './opener-rules.ts'
import type { TurnMode } from './scanner.ts'
import type { Turn } from './turn.ts'

/** Just after a call, where another may follow or its section may close. Anything else is prose again. */
export class BetweenCalls implements TurnMode<BetweenExit> {
  markers: Markers<BetweenExit>

  constructor(
    private readonly turn: Turn,
    private readonly rules: CallRules,
    private readonly takeOpener: (match: Match<Opener>) => boolean,
  ) {
    this.markers = rules.parts.between
  }

  take(match: Match<BetweenExit>): boolean {
    const { turn } = this
    const { exit, text } = match
    if (exit.type === 'call') return this.takeOpener(match as Match<Opener>)
    if (exit.type === 'made-up' && turn.compiled.isOwnMarker(text)) return false
    turn.output.traceAs('framing', text)
    if (exit.type !== 'section-close' || exit.bent)
      turn.report('bent-markup', `Read past the malformed marker ${text.trim()}`, turn.placeOf(text))
    if (exit.type !== 'section-close') return true
    turn.signal?.('section-closed')
    return turn.enter(turn.afterCall)
  }

  read(_text: string, at: number): number {
    if (this.markers === this.rules.parts.between && this.rules.hasSection) this.markers = this.rules.misspelled
    else this.leave('stop')
    return at
  }

  unfinished(text: string, ending: Ending): boolean {
    const isCloser = !this.rules.hasSection && text.trimStart().startsWith('</')
    const isCut = ending === 'cut' && text.trim() !== '' && !isCloser
    if (isCut) this.turn.reportCutOpener(text)
    return isCut
  }

  end(ending: Ending): void {
    this.leave(ending)
    this.turn.afterCall.end(ending)
  }

  private leave(ending: Ending): void {
    if (this.rules.hasSection && ending === 'stop') this.turn.report('bent-markup', 'The calls lack their closer.')
    this.turn.enter(this.turn.afterCall)
  }
}
