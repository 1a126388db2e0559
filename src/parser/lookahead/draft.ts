import { type Place, skipSpace } from '../../common/index.ts'
import type { Ending } from '../../scan/index.ts'
import { callKey } from '../call-key.ts'
import type { ProseMode } from '../strands.ts'
import type { Signal } from '../turn.ts'
import { DryRunLookahead } from './lookahead.ts'

interface Draft {
  start: number
  /** Its index among the dry run's events, once it has a name. */
  index: number | undefined
  /** How many stretches of reasoning came before it, so that neighbours have the same number. */
  stretch: number
  hasEnded: boolean
  /** Where what follows it begins. The signal of its own end comes from wherever the last delta began. */
  end: number | undefined
  flawed: boolean
}

/**
 * Finds out which calls inside reasoning are real: those after which the model stops, with reasoning never closed or
 * closed straight after them.
 *    <think>I could <call>A</call> but no. <call>B</call></think>
 *                   ^ a draft              ^ real, if nothing follows
 */
export class DraftLookahead extends DryRunLookahead {
  private readonly drafts: Draft[] = []
  private stretch = 0
  private closedAt: number | undefined = undefined

  constructor(
    private readonly prose: ProseMode,
    opener: string,
  ) {
    super(prose.turn, opener, 0)
    // The dry run takes every call for real, which shows where each ends and what follows it.
    this.dryRun.thoughtCalls = { realFrom: 0, reasoningCloses: true }
    prose.startDryRun(this.dryRun, 'reasoning')
  }

  protected hear(signal: Signal, position: number): void {
    const draft = this.drafts.at(-1)
    if (signal === 'section-closed') return
    if (draft?.hasEnded) draft.end ??= position
    if (signal === 'reasoning-closed') this.closedAt ??= position
    else if (this.closedAt !== undefined && (signal === 'text' || signal === 'opened')) this.decide()
    else if (signal === 'text') {
      if (draft === undefined) this.decide()
      else this.stretch = draft.stretch + 1
    } else if (signal === 'opened')
      this.drafts.push({
        start: position,
        index: undefined,
        stretch: this.stretch,
        hasEnded: false,
        end: undefined,
        flawed: false,
      })
    else if (draft !== undefined && !draft.hasEnded) {
      if (signal === 'closed' || signal === 'unclosed') draft.hasEnded = true
      else if (signal === 'named') draft.index = this.dryRun.calls - 1
      else if (signal !== 'arguments') draft.flawed = true
    }
  }

  protected conclude(ending: Ending | undefined): void {
    const { turn, drafts, closedAt, start, reach } = this
    const runaway = drafts.find((draft, at) =>
      this.swallowsCloser(draft, this.held.slice(draft.start, draft.end ?? drafts[at + 1]?.start ?? closedAt)),
    )
    const hasStopped = !this.isDecided && (ending === 'stop' || this.dryRun.hasRunOn) && runaway === undefined
    const isReal = ({ stretch }: Draft): boolean => hasStopped && (closedAt === undefined || stretch === this.stretch)
    const real = drafts.filter(isReal)
    const calls = this.callsFound()
    for (const draft of drafts) {
      const name = calls[draft.index ?? -1]?.name
      if (name !== undefined && !isReal(draft) && draft.start <= (runaway ?? draft).start)
        turn.report(
          'draft-call',
          `The call to "${name}" was only a draft inside reasoning, and stays there as text.`,
          this.placeOf(draft),
        )
    }
    const [first] = real
    turn.rejectedUntil = start + (first?.start ?? (runaway === undefined ? (closedAt ?? reach) : reach))
    turn.draftsUntil = start + ((first ?? runaway)?.start ?? closedAt ?? (drafts.length > 0 ? reach : 0))
    if (calls.length > 0) turn.noteReported({ start, end: turn.draftsUntil })
    if (first === undefined) return
    const repeats = new Set(this.repeatsAmong(real, calls).map((draft) => start + draft.start))
    turn.thoughtCalls = { realFrom: start + first.start, reasoningCloses: closedAt !== undefined, repeats }
  }

  /** The draft's first marker. */
  private placeOf({ start }: Draft): Place {
    const at = skipSpace(this.held, start)
    const trigger = this.turn.compiled.triggers.find((trigger) => this.held.startsWith(trigger, at)) ?? ''
    return { start: this.start + at, end: this.start + at + trigger.length }
  }

  private callsFound(): { name: string; arguments: string }[] {
    const calls: { name: string; arguments: string }[] = []
    for (const event of this.dryRun.output.drain()) {
      if (event.type === 'call-start') calls.push({ name: event.name, arguments: '' })
      else if (event.type === 'call-arguments') (calls[event.index] as (typeof calls)[number]).arguments += event.text
    }
    return calls
  }

  /** Under a guessed start, reasoning that never closes was the answer, where like calls in a row are meant. */
  private repeatsAmong(real: Draft[], calls: { name: string; arguments: string }[]): Draft[] {
    const isAnswer = this.prose.strands.guessed && this.closedAt === undefined
    const firstStretch = new Map<string, number>()
    return real.filter(({ index = -1, stretch }) => {
      const call = calls[index]
      if (call === undefined || real.length === 1) return false
      const key = callKey(call)
      const known = firstStretch.get(key)
      firstStretch.set(key, known ?? stretch)
      return known !== undefined && !(isAnswer && known === stretch)
    })
  }

  /**
   * A draft that breaks off in a value takes the end of reasoning for data, and runs on into the answer:
   *    <call><value>ls -l … no, wait.</think><call><value>ls -a</value></call>
   */
  private swallowsCloser({ hasEnded, flawed }: Draft, text: string): boolean {
    const { format, compiled } = this.turn
    const closer = text.indexOf(format.reasoning?.close.trim() ?? '')
    const opensAgain = compiled.triggers.some((trigger) => text.includes(trigger, closer))
    return closer >= 0 && (flawed || !hasEnded || opensAgain)
  }
}
