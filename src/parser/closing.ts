import type { Ending, Markers, Match } from '../scan/index.ts'
import type { CallRules, ClosingExit } from './call-rules.ts'
import type { TurnMode } from './scanner.ts'
import type { Turn } from './turn.ts'

/** A call whose arguments are whole. */
export interface ClosingCall {
  account(text: string, kind?: 'call' | 'problem'): void
  mended(message: string): void
  skipped(text: string): void
  complete(closed: boolean): void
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

  take({ exit, text }: Match<ClosingExit>): boolean {
    const { call } = this
    call.account(text, exit === 'junk' ? 'problem' : 'call')
    if (exit === 'junk') call.skipped(text)
    else if (exit === 'piece') this.closers++
    else {
      if (exit === 'bent' || this.closers + 1 !== this.rules.pieces.length)
        call.mended("The call's closer is malformed.")
      call.complete(true)
    }
    return true
  }

  read(_text: string, at: number): number {
    this.stop('stop')
    return at
  }

  unfinished(text: string): boolean {
    const isCloser = this.rules.pieces.some((piece) => piece.startsWith(text.trim()))
    if (isCloser) this.call.account(text)
    return isCloser
  }

  stop(ending: Ending): void {
    this.call.endUnclosed(ending, this.closers > 0)
  }

  end(ending: Ending): void {
    this.stop(ending)
    this.turn.scanner.mode.end(ending)
  }
}
