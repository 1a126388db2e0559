import { type Ending, NO_MARKERS } from '../format/index.ts'
import type { Demand } from './call-rules.ts'
import type { TurnMode } from './scanner.ts'
import { type Sign, Turn } from './turn.ts'

/** Decides from a scout's signs whether the text on trial is a call. */
export interface Judge {
  /** Returns the verdict, once there is one. */
  hear(sign: Sign, position: number): boolean | undefined
  /** Acts on the verdict, or on its absence when the output ends first. */
  conclude(verdict: boolean | undefined, trial: Trial, ending: Ending | undefined): void
}

/**
 * Holds text that may or may not be a call, while a scout, a second turn that no one hears, reads ahead in it.
 * Once the judge knows, the text is read again for real.
 */
export class Trial implements TurnMode<never> {
  readonly markers = NO_MARKERS
  readonly scout: Turn
  readonly start: number
  private verdict: boolean | undefined = undefined

  constructor(
    private readonly turn: Turn,
    private readonly judge: Judge,
    /** The text on trial. The scout's positions count from its start. */
    public source: string,
    /** How much of it the scout is past. */
    private shown: number,
  ) {
    const { tools, limits, toolChoice, jsonCalls } = turn.options
    const scout = new Turn(turn.format, { tools, limits, toolChoice: jsonCalls ? toolChoice : undefined })
    scout.witness = (sign) => {
      this.verdict ??= judge.hear(sign, scout.scanner.position)
      scout.scanner.halted = this.verdict !== undefined
    }
    scout.scanner.position = shown
    this.scout = scout
    this.start = turn.scanner.position
    turn.enter(this)
  }

  /** How far the scout has read. */
  get reach(): number {
    return Math.max(1, this.scout.scanner.position, this.scout.doubtedUntil)
  }

  take(): boolean {
    return false
  }

  read(text: string, at: number): number {
    const { source, shown } = this
    const rest = text.slice(at)
    // While the opener is still in this text, a slice spares copying the rest once for every trial.
    this.source = at >= source.length ? text.slice(at - source.length) : source + rest
    this.show(shown === source.length ? rest : this.source.slice(shown))
    if (this.verdict === undefined && this.source.length > 2 * this.turn.limits.callSize + SLACK) this.verdict = false
    if (this.verdict !== undefined) this.conclude(undefined)
    return text.length
  }

  unfinished(): boolean {
    return false
  }

  end(ending: Ending): void {
    this.show(this.source.slice(this.shown))
    this.scout.scanner.end(ending)
    this.conclude(ending)
  }

  private show(text: string): void {
    this.shown = this.source.length
    this.scout.scanner.push(text)
    this.scout.output.drain()
  }

  private conclude(ending: Ending | undefined): void {
    this.judge.conclude(this.verdict, this, ending)
    this.turn.scanner.rewind(this.start, this.source)
  }
}

/** Room for the markup and prose round a call that is on trial. */
const SLACK = 1 << 20

const ENDED = { closed: false, unclosed: false, 'cut-call': false }

const VERDICTS: Record<Demand, Partial<Record<Sign, boolean>>> = {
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

/** Judges an opener that proves too little by itself. */
export class OpenerJudge implements Judge {
  /** The mode that met the opener. */
  private readonly origin: TurnMode

  constructor(
    private readonly turn: Turn,
    private readonly demand: Demand,
  ) {
    this.origin = turn.scanner.mode
  }

  hear(sign: Sign): boolean | undefined {
    return VERDICTS[this.demand][sign]
  }

  conclude(verdict: boolean | undefined, { start, reach }: Trial): void {
    if (verdict) this.turn.trustedAt = start
    else this.turn.doubtedUntil = start + reach
    this.turn.enter(this.origin)
  }
}
