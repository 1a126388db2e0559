import type { Ending } from '../format/index.ts'
import type { TurnMode } from './scanner.ts'
import type { Judge, Trial } from './trial.ts'
import type { Sign, Turn } from './turn.ts'

interface DraftedCall {
  start: number
  ended: boolean
  flawed: boolean
}

/** Calls inside reasoning are real only if the model stops with nothing after them but more reasoning. */
export class DraftJudge implements Judge {
  private readonly calls: DraftedCall[] = []
  private closedAt: number | undefined = undefined

  constructor(
    private readonly turn: Turn,
    /** The mode that met the first opener. */
    private readonly origin: TurnMode,
  ) {}

  hear(sign: Sign, position: number): false | undefined {
    const call = this.calls.at(-1)
    if (sign === 'reasoning-closed') this.closedAt ??= position
    else if (sign === 'text') return call === undefined || this.closedAt !== undefined ? false : undefined
    else if (sign === 'opened') {
      if (this.closedAt !== undefined) return false
      this.calls.push({ start: position, ended: false, flawed: false })
    } else if (call?.ended === false) {
      if (sign === 'closed' || sign === 'unclosed') call.ended = true
      else if (sign !== 'named' && sign !== 'arguments') call.flawed = true
    }
    return undefined
  }

  conclude(verdict: boolean | undefined, { start, source, reach }: Trial, ending: Ending | undefined): void {
    const runaway = this.calls.find((call, index) =>
      this.swallowsCloser(call, source.slice(call.start, this.calls[index + 1]?.start ?? this.closedAt)),
    )
    const { turn, calls, closedAt } = this
    turn.enter(this.origin)
    if (verdict === undefined && ending === 'stop' && runaway === undefined && calls.length > 0) {
      turn.draft = { real: true, reasoningCloses: closedAt !== undefined }
      return
    }
    turn.doubtedUntil = start + (runaway === undefined ? (closedAt ?? reach) : reach)
    turn.draft = { real: false, closersFrom: start + (runaway?.start ?? closedAt ?? (calls.length > 0 ? reach : 0)) }
  }

  /**
   * A draft that breaks off in a value takes the end of reasoning for data, and runs on into the answer:
   *    <call><value>ls -l … no, wait.</think><call><value>ls -a</value></call>
   */
  private swallowsCloser({ ended, flawed }: DraftedCall, text: string): boolean {
    const { format, grammar } = this.turn
    const closer = text.indexOf(format.reasoning?.close.trim() ?? '')
    const opensAgain = grammar.triggers.some((trigger) => text.includes(trigger, closer))
    return closer >= 0 && (flawed || !ended || opensAgain)
  }
}
