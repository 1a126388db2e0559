import type { Ending, Match } from '../../scan/index.ts'
import { BetweenCalls } from '../between-calls.ts'
import type { Opener, Proof } from '../opener-rules.ts'
import { startCall } from '../start-call.ts'
import type { ProseMode } from '../strands.ts'
import type { Signal } from '../turn.ts'
import { DryRunLookahead } from './lookahead.ts'

/** `last` makes it a call if the output ends before the next verdict. */
type Verdict = boolean | 'last'

const ENDED = { closed: false, unclosed: false, cut: false }
const FLAWED = { undeclared: false, foreign: false, invalid: false, 'over-limit': false }

/** For each kind of proof, the signals that decide whether the opener is a call. */
const IS_CALL: Record<Proof, Partial<Record<Signal, Verdict>>> = {
  // An item of a list that has no name does not rule out the next.
  named: { unclosed: false, text: false, named: true, cut: true, 'over-limit': true, invalid: false },
  known: { ...ENDED, named: true, undeclared: false, invalid: false },
  declared: { ...ENDED, ...FLAWED, arguments: true, malformed: false },
  closed: { ...ENDED, closed: true, undeclared: false, foreign: false },
  whole: { closed: true, 'over-limit': true, unclosed: 'last', cut: false, text: false, undeclared: false },
  finished: { ...ENDED, unclosed: true, undeclared: false },
  alone: { ...FLAWED, text: false, arguments: 'last' },
}

/** A name shows too little in the middle of a sentence, or with no list of tools. The call must then be whole and sound. */
const SOUND = { ...ENDED, ...FLAWED, closed: 'last', 'section-closed': true, text: false } as const

/**
 * Finds out whether an opener that proves too little by itself begins a call.
 *    {"name": "tide", "parameters": {
 *    ^ might be a JSON answer       ^ a call, since the name is declared and arguments follow
 */
export class OpenerLookahead extends DryRunLookahead {
  private verdict: Verdict = false
  /** Where a limit is noticed depends on the deltas, so it says nothing of the text before there. */
  private isOverLimit = false
  private readonly verdicts: Partial<Record<Signal, Verdict>>

  constructor(
    prose: ProseMode,
    match: Match<Opener>,
    private readonly needsProof: Proof,
  ) {
    super(prose.turn, match.text, match.text.length)
    const { dryRun } = this
    const isInDoubt = prose.strands.writer.isMidSentence || dryRun.options.tools === undefined
    this.verdicts = needsProof === 'known' && isInDoubt ? SOUND : IS_CALL[needsProof]
    dryRun.provenUntil = Number.POSITIVE_INFINITY
    const dryProse = prose.startDryRun(dryRun, 'content')
    dryProse.strands.beginCall()
    const between = new BetweenCalls(dryRun, match.exit.rules, (next) => {
      startCall(dryRun, next, between)
      return true
    })
    startCall(dryRun, { ...match }, between)
  }

  protected hear(signal: Signal): void {
    const verdict = this.verdicts[signal]
    if (verdict === undefined) return
    this.verdict = verdict
    this.isOverLimit = signal === 'over-limit'
    if (verdict !== 'last') this.decide()
  }

  protected conclude(ending: Ending | undefined): void {
    const { turn, start, verdict } = this
    const isCall = verdict === 'last' ? ending !== undefined : verdict
    if (isCall) turn.provenUntil = start + (this.needsProof === 'alone' ? this.reach : 1)
    else turn.rejectedUntil = start + (this.isOverLimit ? 1 : this.reach)
  }
}
