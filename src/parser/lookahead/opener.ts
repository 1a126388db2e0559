import type { Match } from '../../scan/index.ts'
import type { Opener, Proof } from '../call-rules.ts'
import { startCall } from '../start-call.ts'
import type { ProseMode } from '../strands.ts'
import type { Signal } from '../turn.ts'
import { DryRunLookahead } from './lookahead.ts'

const ENDED = { closed: false, unclosed: false, cut: false }

/** For each kind of proof, the signals that decide whether the opener is a call. */
const IS_CALL: Record<Proof, Partial<Record<Signal, boolean>>> = {
  named: { ...ENDED, named: true, cut: true, 'over-limit': true, invalid: false },
  declared: {
    ...ENDED,
    'over-limit': false,
    arguments: true,
    undeclared: false,
    malformed: false,
    invalid: false,
  },
  closed: { ...ENDED, closed: true, undeclared: false },
  finished: { ...ENDED, unclosed: true, undeclared: false },
}

/**
 * Finds out whether an opener that proves too little by itself begins a call.
 *    {"name": "tide", "parameters": {
 *    ^ might be a JSON answer       ^ a call, since the name is declared and arguments follow
 */
export class OpenerLookahead extends DryRunLookahead {
  private isCall = false

  constructor(
    prose: ProseMode,
    match: Match<Opener>,
    private readonly needsProof: Proof,
  ) {
    super(prose.turn, match.text, match.text.length)
    startCall(this.dryRun, { ...match }, prose.startDryRun(this.dryRun, 'content'))
  }

  protected hear(signal: Signal): void {
    const isCall = IS_CALL[this.needsProof][signal]
    if (isCall === undefined) return
    this.isCall = isCall
    this.decide()
  }

  protected conclude(): void {
    if (this.isCall) this.turn.provenAt = this.start
    else this.turn.rejectedUntil = this.start + this.reach
  }
}
