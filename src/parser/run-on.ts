import { lengthOf, sliceOf } from '../common/index.ts'
import { type Ending, type Markers, type Match, NO_MARKERS } from '../scan/index.ts'
import type { TurnMode } from './scanner.ts'
import type { ProseMode } from './strands.ts'

/**
 * After the model's own turn, where an engine that missed the stop token lets it invent the next ones.
 *    Six.<|user|>When is low tide?
 *                ^^^^^^^^^^^^^^^^^ only quoted in a diagnostic
 */
export class RunOn implements TurnMode<null> {
  private rest = ''
  private start = 0

  constructor(private readonly prose: ProseMode) {}

  get markers(): Markers<null> {
    return this.rest === '' ? this.prose.turn.compiled.afterTurn : NO_MARKERS
  }

  take({ text }: Match<null>): boolean {
    this.prose.turn.output.traceAs('framing', text)
    return true
  }

  read(text: string, at: number): number {
    const { turn } = this.prose
    const piece = sliceOf(text, at, lengthOf(text))
    if (this.rest === '') this.start = turn.scanner.position
    turn.hasRunOn = true
    turn.output.traceAs('problem', piece)
    this.rest += piece.slice(0, Math.max(1, turn.limits.callSize) - this.rest.length)
    return lengthOf(text)
  }

  unfinished(): boolean {
    return false
  }

  end(ending: Ending): void {
    const { prose, rest } = this
    prose.end(rest === '' ? ending : 'stop')
    if (rest !== '')
      prose.turn.report('run-on', `The model wrote on past the end of its turn, and this was dropped: ${rest}`, {
        start: this.start,
        end: prose.turn.scanner.position,
      })
  }
}
