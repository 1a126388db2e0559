/** `unbraid doctor`: runs the checks at an engine and through unbraid, and says why any of them fail. */
import type { ClientOptions } from '../client/options.ts'
import type { Diagnostic } from '../common/index.ts'
import { CHECKS, type Outcome } from './checks.ts'
import { type Finding, findingsOf } from './findings.ts'
import { type Address, Link, SIDES, type Side, type Turn } from './link.ts'
import { Rounds, type RoundsOptions } from './rounds.ts'
import { chooseModel, type Facts, survey } from './survey.ts'

export type { Facts, Finding, Side }

export interface DoctorOptions extends Address, RoundsOptions {
  /** The model to ask for, or what the engine's only model really is. */
  model?: string
  /** What `serve` would be given. */
  settings: ClientOptions
  /** The flags among those that set what unbraid would detect. */
  overrides: readonly string[]
}

/** How one side did in one check, over all rounds. `note` is that of the first failure, if there was one. */
export interface Tally {
  passed: number
  failed: number
  skipped: number
  note?: string
}

export interface Row extends Record<Side, Tally> {
  id: string
  title: string
}

/** Is told of each part of the report as soon as it is known. */
export interface Watcher {
  onFacts(facts: Facts): unknown
  /** One of `total` tries begins. */
  onTry(done: number, total: number, title: string, side: Side): unknown
  onRow(row: Row): unknown
}

export interface Report {
  /** Every check was run, and none failed through unbraid. */
  passed: boolean
  facts: Facts
  checks: Row[]
  findings: Finding[]
  warnings: Diagnostic[]
  turns: (Turn & { side: Side; round: number })[]
}

/** Rejects if the engine cannot be reached, or is lost on the way. */
export async function examine(options: DoctorOptions, watcher: Watcher): Promise<Report> {
  const model = await using(new Link(options, {}), (link) => chooseModel(link, options.model))
  // A name that the engine serves is no setting: the proxy would get it in a request.
  const hint = options.model !== model && options.model !== undefined && { model: options.model }
  return using(new Link(options, { ...options.settings, ...hint }), async (link) => {
    const found = await survey(link, model, [...options.overrides, ...(hint ? ['--model'] : [])])
    await watcher.onFacts(found.facts)

    const rounds = new Rounds(link, found, options)
    const total = CHECKS.length * options.repeat * SIDES.length
    let done = 0
    const checks: Row[] = []
    for (const check of CHECKS) {
      const outcomes: Record<Side, Outcome[]> = { engine: [], unbraid: [] }
      for (let round = 0; round < options.repeat; round++) {
        // A turn that its parser cannot read may leave an engine stuck, so unbraid sees it first.
        for (const side of SIDES.toReversed()) {
          watcher.onTry(done++, total, check.title, side)
          outcomes[side].push(await rounds.run(check, side, round))
        }
      }
      const row = { id: check.id, title: check.title, engine: tally(outcomes.engine), unbraid: tally(outcomes.unbraid) }
      checks.push(row)
      await watcher.onRow(row)
    }
    return {
      passed: !rounds.isStuck && checks.every(({ unbraid }) => unbraid.failed === 0),
      facts: found.facts,
      checks,
      findings: await findingsOf(rounds, found),
      warnings: link.warnings,
      turns: rounds.turns(),
    }
  })
}

function using<Result>(link: Link, work: (link: Link) => Promise<Result>): Promise<Result> {
  return work(link).finally(() => link.close())
}

function tally(outcomes: Outcome[]): Tally {
  const [passed = [], failed = [], skipped = []] = ['pass', 'fail', 'skip'].map((wanted) =>
    outcomes.filter(({ result }) => result === wanted),
  )
  const { note } = failed[0] ?? passed[0] ?? skipped[0] ?? {}
  return { passed: passed.length, failed: failed.length, skipped: skipped.length, note }
}
