import type { Turn } from '../turn.ts'
import { Lookahead } from './lookahead.ts'
import { Search } from './search.ts'

/**
 * Finds out whether reasoning is closed later. If it is, a call or stop marker in it is only talked about.
 *    <think>No need for [CALLS] this time.</think>
 *                       ^ held from here  ^ so it stays as written
 */
export class ThoughtEndLookahead extends Lookahead {
  private readonly search: Search

  constructor(turn: Turn, marker: string) {
    super(turn, marker, 0)
    this.search = new Search(turn.compiled.thoughtEnds.any)
  }

  protected readAhead(text: string): void {
    this.isDecided = this.search.read(text)
  }

  protected conclude(): void {
    const { at, match } = this.search
    this.turn.thoughtEnd = { at: this.start + Math.max(1, at), closes: match?.[1] !== undefined }
  }
}
