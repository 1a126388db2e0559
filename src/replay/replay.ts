import { InputError } from '../files/errors.ts'
import { inputName } from '../files/read.ts'
import { checkOptions, FUNCTION, type Table } from '../options/index.ts'
import type { Case } from '../transcripts/case.ts'
import { casesAt } from '../transcripts/read.ts'
import { READ_OPTIONS, type ReadOptions } from '../transcripts/read-options.ts'
import { type CaseResult, CHECK_OPTIONS, type CheckOptions, checkCase } from './check.ts'
import { describeFailure } from './describe.ts'

/** How many cases came to each end. */
export type Counts = Record<CaseResult['status'], number>

/** The score of a replay, in all and by format id. */
export interface Report extends Counts {
  formats: Map<string, Counts>
}

/** How to read and run transcripts. */
export interface ReplayOptions extends ReadOptions, CheckOptions {
  /** Is told of each case as it finishes. The report keeps only counts, so that memory stays flat. */
  onResult?: (result: CaseResult) => void | Promise<void>
}

const TEST_OPTIONS: Table<ReadOptions & CheckOptions> = { ...READ_OPTIONS, ...CHECK_OPTIONS }
const REPLAY_OPTIONS: Table<ReplayOptions> = { ...TEST_OPTIONS, onResult: FUNCTION }

/** One case as a test: `run` rejects with a diff if the case fails. */
export interface CaseTest {
  name: string
  run(): Promise<void>
}

/** Runs every case in the given files and folders, and counts the results. */
export async function replay(paths: string | readonly string[], given?: ReplayOptions): Promise<Report> {
  const options = checkOptions(given, REPLAY_OPTIONS)
  return replayCases(casesAt(paths, options), options)
}

/** The same, for cases from anywhere. */
export async function replayCases(cases: AsyncIterable<Case> | Iterable<Case>, options: ReplayOptions = {}) {
  const report: Report = { passed: 0, failed: 0, skipped: 0, formats: new Map() }
  for await (const turn of cases) {
    const result = await checkCase(turn, options)
    const { id } = turn.options.format
    const counts = report.formats.get(id) ?? { passed: 0, failed: 0, skipped: 0 }
    report.formats.set(id, counts)
    counts[result.status]++
    report[result.status]++
    await options.onResult?.(result)
  }
  return report
}

/**
 * Makes each case a test for any runner.
 *
 *     for (const { name, run } of await loadTests('transcripts')) test(name, run)
 */
export async function loadTests(
  paths: string | readonly string[],
  given?: ReadOptions & CheckOptions,
): Promise<CaseTest[]> {
  const options = checkOptions(given, TEST_OPTIONS)
  const tests: CaseTest[] = []
  for await (const turn of casesAt(paths, options)) {
    tests.push({ name: turn.id, run: () => assertCases([turn], options) })
  }
  if (tests.length === 0) throw noCaseIn(paths)
  return tests
}

/** Rejects with the diff of every case that fails. */
export async function assertCases(cases: Iterable<Case>, options: CheckOptions): Promise<void> {
  const failures: string[] = []
  for (const turn of cases) {
    const { failure } = await checkCase(turn, options)
    if (failure) failures.push(describeFailure(turn, failure))
  }
  if (failures.length > 0) throw new Error(failures.join('\n\n'))
}

/** Finding nothing is an error, or a mistyped path would pass for a green run. */
export function noCaseIn(paths: string | readonly string[]): InputError {
  return new InputError([paths].flat().map(inputName).join(', '), 'no case found')
}
