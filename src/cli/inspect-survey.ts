/** Reads every turn for `unbraid inspect`, counts them all, and keeps those most worth showing. */
import { collect, createParser } from '../catalog/index.ts'
import type { ShownTurn, Survey } from '../inspect/html.ts'
import { briefOf, matches, Tally, type Verdict } from '../inspect/summary.ts'
import { counted } from '../inspect/words.ts'
import { checkCase, type Failure } from '../replay/check.ts'
import { HEADLINES } from '../replay/describe.ts'
import type { Case } from '../transcripts/case.ts'

/** A turn, with why it fails a replay if it does. */
export interface CheckedTurn extends ShownTurn {
  failure?: Failure
}

const MAX_ERRORS_NAMED = 10

export class Surveyor {
  private readonly tally = new Tally()
  /** The first turn with each code, other bad turns, and good ones. */
  private readonly ranks: [number, CheckedTurn][][] = [[], [], []]
  private readonly errors: string[] = []
  /** How many lines and files could not be read. */
  errorCount = 0
  /** How many turns were read, whether or not they met the filters. */
  read = 0

  constructor(
    private readonly limit: number,
    private readonly filters: readonly string[],
  ) {}

  async add(turn: Case): Promise<void> {
    const checked = await check(turn)
    const { codes } = checked.brief
    this.read++
    if (!matches(checked.brief, this.filters)) return
    const rank = this.ranks[codes.some((code) => !this.tally.has(code)) ? 0 : codes.length > 0 ? 1 : 2]
    if (rank && rank.length < this.limit) rank.push([this.read, checked])
    this.tally.add(checked.brief)
  }

  addError({ message }: Error): void {
    if (++this.errorCount <= MAX_ERRORS_NAMED) this.errors.push(`Could not read ${message}`)
  }

  /** What the limit has left out, if anything. */
  get omission(): string | undefined {
    const { turns, bad } = this.tally.summary
    if (turns <= this.limit) return undefined
    const ofBad = bad > this.limit ? `${(bad - this.limit).toLocaleString('en')} of them bad` : 'none of them bad'
    const left = counted(turns - this.limit, 'turn')
    return `The limit of ${this.limit} leaves out ${left}, ${ofBad}. Raise --limit, or pick with --only or --id.`
  }

  get survey(): Survey<CheckedTurn> {
    const { errors, errorCount, omission } = this
    const kept = this.ranks.flat().slice(0, this.limit)
    const notes = [...(omission ? [omission] : []), ...errors]
    if (errorCount > errors.length) notes.push(`Could not read ${errorCount - errors.length} more.`)
    return { shown: kept.sort(([a], [b]) => a - b).map(([, turn]) => turn), summary: this.tally.summary, notes }
  }
}

async function check(turn: Case): Promise<CheckedTurn> {
  const { failure } = await checkCase(turn)
  const verdict = failure && verdictOf(failure)
  const parser = createParser(turn.options)
  const events = [...parser.push(turn.text), ...parser.end(turn.finishReason)]
  const names = events.flatMap((event) => (event.type === 'call-start' ? event.name : []))
  return { turn, failure, verdict, brief: briefOf(turn, collect(events), names, verdict) }
}

function verdictOf({ kind, differences }: Failure): Verdict {
  return { headline: `${HEADLINES[kind].replace(/^./, (first) => first.toUpperCase())}.`, differences }
}
