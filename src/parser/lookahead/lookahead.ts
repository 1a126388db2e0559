import type { Trace } from '../../common/index.ts'
import { type Ending, NO_MARKERS } from '../../scan/index.ts'
import type { TurnMode } from '../scanner.ts'
import { type Signal, Turn } from '../turn.ts'

/** Room for the markup and prose round a call that is held. */
const SLACK = 1 << 20
const FIRST_PIECE = 64

/** Holds text whose meaning depends on what follows it. Once that is known, the text is read again. */
export abstract class Lookahead implements TurnMode<never> {
  readonly markers = NO_MARKERS
  /** Where in the output the held text begins. All other positions count from here. */
  protected readonly start: number
  protected isDecided = false
  private readonly origin: TurnMode

  constructor(
    protected readonly turn: Turn,
    protected held: string,
    /** How much of the held text `readAhead` is past. */
    private seen: number,
  ) {
    this.start = turn.scanner.position
    this.origin = turn.scanner.mode
  }

  /** Is given the output piece by piece, and sets `isDecided` when it has seen enough. */
  protected abstract readAhead(text: string): void

  /** The output is over. */
  protected endAhead(_ending: Ending): void {}

  /** Tells the turn how to read the held text. `ending` is set if the output ended first. */
  protected abstract conclude(ending: Ending | undefined): void

  take(): boolean {
    return false
  }

  read(text: string, at: number): number {
    const { held, seen } = this
    const rest = text.slice(at)
    // While the marker is still in this text, a slice spares copying the rest once for every lookahead.
    this.held = at >= held.length ? text.slice(at - held.length) : held + rest
    this.seen = this.held.length
    const unseen = seen === held.length ? rest : this.held.slice(seen)
    // In growing pieces, so that a lookahead that is soon decided does not pay for all of a long delta.
    for (let from = 0, size = FIRST_PIECE; from < unseen.length && !this.isDecided; from += size, size *= 2)
      this.readAhead(unseen.slice(from, from + size))
    if (this.isDecided || this.seen > 2 * this.turn.limits.callSize + SLACK) this.rewind(undefined)
    return text.length
  }

  unfinished(): boolean {
    return false
  }

  end(ending: Ending): void {
    this.readAhead(this.held.slice(this.seen))
    if (!this.isDecided) this.endAhead(ending)
    this.rewind(ending)
  }

  private rewind(ending: Ending | undefined): void {
    const { turn, start, held } = this
    turn.enter(this.origin)
    turn.scanner.rewind(start, held)
    this.conclude(ending)
  }
}

/** A lookahead that tries the text out on a second turn, whose events go nowhere. */
export abstract class DryRunLookahead extends Lookahead {
  readonly dryRun: Turn

  constructor(turn: Turn, held: string, seen: number) {
    super(turn, held, seen)
    const { tools, limits, toolChoice, jsonCalls } = turn.options
    const trace: Trace | undefined = this.hearText?.bind(this)
    const dryRun = new Turn(turn.format, { tools, limits, toolChoice: jsonCalls ? toolChoice : undefined }, trace)
    dryRun.signal = (signal) => {
      if (!this.isDecided) this.hear(signal, dryRun.scanner.position)
    }
    dryRun.scanner.position = seen
    dryRun.unquotedUntil = Number.POSITIVE_INFINITY
    this.dryRun = dryRun
  }

  protected abstract hear(signal: Signal, position: number): void

  /** Is told what the dry run makes of each stretch of the text. */
  protected hearText?(...span: Parameters<Trace>): void

  /** How far the dry run has read. */
  protected get reach(): number {
    const { scanner, rejectedUntil, thoughtEnd } = this.dryRun
    return Math.max(1, scanner.position, rejectedUntil, thoughtEnd.at)
  }

  protected decide(): void {
    this.isDecided = true
    this.dryRun.scanner.halted = true
  }

  protected readAhead(text: string): void {
    this.dryRun.scanner.push(text)
  }

  protected override endAhead(ending: Ending): void {
    this.dryRun.scanner.end(ending)
  }
}
