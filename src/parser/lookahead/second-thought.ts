import type { Ending } from '../../scan/index.ts'
import type { Turn } from '../turn.ts'
import { Lookahead } from './lookahead.ts'
import { Search } from './search.ts'

/**
 * Finds out whether an opener straight after a thought begins another, or an answer that talks about the marker.
 *    </think><think> is the tag for it.
 *                   ^ only a closer can show that this is a thought, while after a line break or a word it surely is
 */
export class SecondThoughtLookahead extends Lookahead {
  private readonly search: Search
  private mayBeMention: boolean | undefined = undefined

  constructor(turn: Turn, opener: string) {
    super(turn, opener, opener.length)
    this.search = new Search(turn.compiled.thoughtEnds.any)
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
