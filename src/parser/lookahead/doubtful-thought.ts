import type { Ending } from '../../scan/index.ts'
import type { Turn } from '../turn.ts'
import { Lookahead } from './lookahead.ts'
import { Search } from './search.ts'

/**
 * Finds out whether an opener begins a thought, or an answer that talks about the marker. That is in doubt straight after
 * another thought, and where the model may have no reasoning.
 *    </think><think> is the tag for it.
 *                   ^ only a closer can show that this is a thought, while after a line break or a word it surely is
 */
export class DoubtfulThoughtLookahead extends Lookahead {
  private readonly search: Search
  private mayBeMention: boolean | undefined = undefined

  constructor(turn: Turn, opener: string) {
    super(turn, opener, opener.length)
    const { any, meant } = turn.compiled.thoughtEnds
    this.search = new Search(turn.format.reasoning?.doubtful ? meant : any)
  }

  protected readAhead(text: string): void {
    if (text === '') return
    this.mayBeMention ??= !/^[\p{L}\d\r\n]/u.test(text)
    this.isDecided = !this.mayBeMention || this.search.read(text)
  }

  protected conclude(ending: Ending | undefined): void {
    const { turn, start, search } = this
    const isThought =
      this.mayBeMention === false || search.match?.[1] !== undefined || (ending === 'cut' && !this.mayBeMention)
    if (isThought) turn.provenUntil = start + 1
    else turn.rejectedUntil = start + 1
  }
}
