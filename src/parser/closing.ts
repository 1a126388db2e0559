import type { Cause } from '../bodies/body.ts'
import type { Ending, Markers, Match } from '../scan/index.ts'
import type { CallRules, ClosingExit } from './call-rules.ts'
import type { TurnMode } from './scanner.ts'
import type { Turn } from './turn.ts'

/** A call whose arguments are whole. */
export interface ClosingCall {
  noteText(text: string, kind?: 'call' | 'problem'): void
  mended(message: string, cause: Cause): void
  skipped(text: string, start: number): void
  endWhole(closed: boolean): void
  endUnclosed(ending: Ending, hasCloser: boolean): void
}

/** After the arguments, where the call's closers are due. */
export class Closing implements TurnMode<ClosingExit> {
  readonly markers: Markers<ClosingExit>
  private closers = 0

  constructor(
    private readonly turn: Turn,
    private readonly rules: CallRules,
    private readonly call: ClosingCall,
  ) {
    this.markers = rules.parts.closing
  }

  take(match: Match<ClosingExit>): boolean {
    const { call, turn } = this
    const { exit, text } = match
    if (typeof exit === 'object') {
      call.endWhole(true)
      return turn.scanner.mode.take(match)
    }
    if (exit === 'made-up' && turn.compiled.isOwnMarker(text)) return false
    call.noteText(text, exit === 'junk' ? 'problem' : 'call')
    if (exit === 'junk') call.skipped(text, turn.scanner.position)
    else if (exit === 'made-up') call.mended(`Read past the made-up closer ${text.trim()}`, turn.placeOf(text))
    else if (exit === 'line') this.closers++
    else {
      if (exit === 'bent' || this.closers + 1 !== this.rules.closerLines.length)
        call.mended("The call's closer is malformed.", turn.placeOf(text))
      call.endWhole(true)
    }
    return true
  }

  read(_text: string, at: number): number {
    this.endHere('stop')
    return at
  }

  unfinished(text: string): boolean {
    const isCloser = this.rules.closerLines.some((line) => line.startsWith(text.trim()))
    if (isCloser) this.call.noteText(text)
    return isCloser
  }

  endHere(ending: Ending): void {
    this.call.endUnclosed(ending, this.closers > 0)
  }

  end(ending: Ending): void {
    this.endHere(ending)
    this.turn.scanner.mode.end(ending)
  }
}
