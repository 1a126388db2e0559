import { InputError, reasonOf } from '../files/errors.ts'
import { COUNT, FLAG, FUNCTION, INTEGER, type Table } from '../options/index.ts'
import { STREAM_OPTIONS } from '../stream/options.ts'
import type { Detokenizer } from '../stream/plug-ins.ts'
import type { Case } from '../transcripts/case.ts'
import { withinTimeLimit } from '../transcripts/held-format.ts'
import { audit } from './audit.ts'
import { compare, type Difference, type Outcome } from './compare.ts'
import { type ForeignParser, feed, parseDeltas, toOutcome } from './run-parser.ts'
import { cutAt, type Split, type SplitOptions, shrink, splitsOf } from './splits.ts'

/** How to run each case. */
export interface CheckOptions extends SplitOptions {
  /** The parser to test, if not unbraid's. */
  parser?: ForeignParser
  /** Replays the cases that hold token ids from their ids, which tell a control token from text that spells one. */
  detokenizer?: Detokenizer
}

export const CHECK_OPTIONS: Table<CheckOptions> = {
  allSplits: FLAG,
  randomSplits: COUNT,
  seed: INTEGER,
  parser: FUNCTION,
  detokenizer: STREAM_OPTIONS.detokenizer,
}

/** Why a case failed. */
export interface Failure {
  /** Not what `expect` says; not the same under every split; markup in the prose; prose in no field; an exception. */
  kind: 'expectation' | 'split' | 'leak' | 'loss' | 'crash'
  /** The run that first showed it, such as `whole` or `by character`. */
  run: string
  /** The fewest cuts found that still provoke it, as offsets into the text. None, if the whole text does. */
  cuts: readonly number[]
  differences: Difference[]
}

/** What became of one case. */
export interface CaseResult {
  case: Case
  status: 'passed' | 'failed' | 'skipped'
  failure?: Failure
}

type Fault = Pick<Failure, 'kind' | 'differences'>

/**
 * Runs a case whole, in its own chunks, by character and at random splits, up to its first failure.
 * Whatever it throws, such as for an id outside the vocabulary, is its own failure, so the other cases still run.
 */
export async function checkCase(turn: Case, options: CheckOptions = {}): Promise<CaseResult> {
  const { parser, detokenizer } = options
  const found = detokenizer && turn.tokenIds && !parser ? checkIds(turn, detokenizer) : checkText(turn, options)
  const failure = await found.catch((error) => ({ ...crashOf(error), run: 'whole', cuts: [] }))
  if (failure === 'skipped') return { case: turn, status: 'skipped' }
  return failure ? { case: turn, status: 'failed', failure } : { case: turn, status: 'passed' }
}

async function checkText(turn: Case, options: CheckOptions): Promise<Failure | 'skipped' | undefined> {
  const whole = await runOnce(turn, [], options.parser)
  if (!whole) return 'skipped'
  if ('kind' in whole) return { ...whole, run: 'whole', cuts: [] }
  const fault = faultIn(turn, whole)
  if (fault) return { ...fault, run: 'whole', cuts: [] }

  // We promise the same bytes under any split. Another parser's runs are compared as strictly as the case is.
  const strictness = { text: turn.text, exact: turn.exact || !options.parser }
  const reference = { ...whole, cutCall: whole.cutCall ?? null }
  const faultAt = async (cuts: Split['cuts']): Promise<Fault | undefined> => {
    const outcome = await runOnce(turn, cuts, options.parser)
    return !outcome || 'kind' in outcome ? outcome : faultOf('split', compare(reference, outcome, strictness))
  }
  for (const split of splitsOf(turn, options, options.parser !== undefined)) {
    let smallest = await faultAt(split.cuts)
    if (!smallest) continue
    const cuts = await shrink(split.cuts, async (fewer) => {
      const found = await faultAt(fewer)
      smallest = found ?? smallest
      return found !== undefined
    })
    return { ...smallest, run: split.name, cuts }
  }
}

async function runOnce(turn: Case, cuts: Split['cuts'], parser?: ForeignParser): Promise<Outcome | Fault | undefined> {
  try {
    const deltas = cutAt(turn.text, cuts)
    if (!parser) return parseDeltas(deltas, turn)
    const answer = await parser(deltas, turn)
    return answer === undefined ? undefined : toOutcome(answer)
  } catch (error) {
    return crashOf(error)
  }
}

/** What is thrown is the case's failure, unless the parser could not be reached at all. */
function crashOf(error: unknown): Fault {
  if (error instanceof InputError) throw error
  return { kind: 'crash', differences: [{ field: 'result', expected: 'a message', actual: reasonOf(error) }] }
}

function faultIn(turn: Case, outcome: Outcome): Fault | undefined {
  if (turn.expect) return faultOf('expectation', compare(turn.expect, outcome, turn))
  const { leaks, losses } = audit(turn, outcome)
  return faultOf('leak', leaks) ?? faultOf('loss', losses)
}

function faultOf(kind: Fault['kind'], differences: Difference[]): Fault | undefined {
  return differences.length > 0 ? { kind, differences } : undefined
}

async function checkIds(turn: Case, detokenizer: Detokenizer): Promise<Failure | undefined> {
  const { options, tokenIds = [], finishReason, text, expect = {} } = turn
  const run = (pieces: number[][]) =>
    withinTimeLimit(tokenIds.length, () => feed(detokenizer.createParser(options), pieces, finishReason))
  const whole = run([tokenIds])
  const byToken = run(tokenIds.map((id) => [id]))
  const fault =
    faultOf('expectation', compare(expect, whole, turn)) ??
    faultOf('split', compare(whole, byToken, { text, exact: true }))
  return fault && { ...fault, run: 'from token ids', cuts: [] }
}
