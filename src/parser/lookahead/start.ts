import type { ProseMode } from '../strands.ts'
import type { Signal } from '../turn.ts'
import { DryRunLookahead } from './lookahead.ts'

/**
 * Holds a call that comes in what is only guessed to be the answer, until the output shows where it really started.
 *    I could <call>…</call> but no.</think>
 *            ^ held from here      ^ so that was reasoning
 */
export class StartLookahead extends DryRunLookahead {
  private wasReasoning = false

  constructor(
    private readonly prose: ProseMode,
    opener: string,
  ) {
    super(prose.turn, opener, 0)
    this.dryRun.unquotedUntil = 0
    prose.startDryRun(this.dryRun, 'content', true)
  }

  protected hear(signal: Signal): void {
    this.wasReasoning = signal === 'reasoning-closed'
    if (this.wasReasoning || signal === 'reasoning-opened') this.decide()
  }

  protected conclude(): void {
    if (this.wasReasoning) this.prose.strands.relabel('reasoning')
    else this.prose.strands.settle('content')
  }
}
