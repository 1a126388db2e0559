import { type Finding, type Timeline, timelineOf } from '../timeline.ts'
import { rowsOf } from './blocks.ts'
import type { Turn } from './data.ts'
import { byId } from './dom.ts'
import { MessageView } from './message-view.ts'
import { OutputView } from './output-view.ts'
import { Player } from './player.ts'
import { showProblems } from './problems-view.ts'

/** One turn at a time: its problems, the player, and the two panes that follow it. */
export class TurnView {
  private readonly player = new Player((step) => this.go(step))
  private open: { timeline: Timeline; output: OutputView; message: MessageView } | undefined

  /** `onStep` is told where the user has gone: to a step, or to the end. */
  constructor(private readonly onStep: (step: number | undefined) => void) {}

  /** Returns the number of deltas. If the turn cannot be parsed it throws, and what was shown stays. */
  load(turn: Turn): number {
    const timeline = turn.timeline ?? timelineOf(turn)
    this.close()
    byId('one').style.setProperty('--lines', String(rowsOf(turn.text)))
    const output = new OutputView(timeline, (step) => this.player.stopAt(step))
    this.open = { timeline, output, message: new MessageView(timeline) }
    this.player.load(timeline)
    showProblems(turn, timeline, (finding) => this.goToCause(finding))
    return timeline.steps.length - 1
  }

  close(): void {
    this.open?.output.close()
    this.open = undefined
    this.player.load(undefined)
  }

  /** With no step, the whole turn is shown, from its first cause or else from its start. */
  show(step: number | undefined): void {
    if (!this.open) return
    const { timeline, output, message } = this.open
    const shown = Math.min(step ?? Number.POSITIVE_INFINITY, timeline.steps.length - 1)
    this.player.show(shown)
    output.show(shown)
    message.show(shown, step !== undefined)
    if (step === undefined) output.reveal(timeline.findings[0]?.at.start ?? 0, 'top')
    else output.reveal((timeline.received[shown] as number) - 1, 'bottom')
  }

  private go(step: number): void {
    this.show(step)
    this.onStep(step + 1 === this.open?.timeline.steps.length ? undefined : step)
  }

  private goToCause({ step, at }: Finding): void {
    this.player.stopAt(step)
    this.open?.output.reveal(at.start, 'top')
    byId('raw').scrollIntoView({ block: 'nearest' })
  }
}
