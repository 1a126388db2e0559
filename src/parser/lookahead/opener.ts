import type { Match } from '../../scan/index.ts'
import type { Demand, Opener } from '../call-rules.ts'
import { openCall } from '../open-call.ts'
import type { ProseMode } from '../strands.ts'
import type { Signal } from '../turn.ts'
import { TrialLookahead } from './lookahead.ts'

const ENDED = { closed: false, unclosed: false, 'cut-call': false }

/** For each demand, the signals that decide whether the opener is a call. */
const IS_CALL: Record<Demand, Partial<Record<Signal, boolean>>> = {
  named: { ...ENDED, named: true, 'cut-call': true, 'limit-exceeded': true, 'invalid-arguments': false },
  declared: {
    ...ENDED,
    'limit-exceeded': false,
    arguments: true,
    'undeclared-tool': false,
    'bent-markup': false,
    'invalid-arguments': false,
  },
  closed: { ...ENDED, closed: true, 'undeclared-tool': false },
  finished: { ...ENDED, unclosed: true, 'undeclared-tool': false },
}

/**
 * Finds out whether an opener that proves too little by itself begins a call.
 *    {"name": "tide", "parameters": {
 *    ^ might be a JSON answer       ^ a call, since the name is declared and arguments follow
 */
export class OpenerLookahead extends TrialLookahead {
  private isCall = false

  constructor(
    prose: ProseMode,
    match: Match<Opener>,
    private readonly demand: Demand,
  ) {
    super(prose.turn, match.text, match.text.length)
    openCall(this.trial, { ...match }, prose.startTrial(this.trial, 'content'))
  }

  protected hear(signal: Signal): void {
    const isCall = IS_CALL[this.demand][signal]
    if (isCall === undefined) return
    this.isCall = isCall
    this.decide()
  }

  protected conclude(): void {
    if (this.isCall) this.turn.trustedAt = this.start
    else this.turn.doubtedUntil = this.start + this.reach
  }
}
