/** More than any marker's length, so that one which is cut between two pieces is found. */
export const OVERLAP = 128

/** Searches text that comes piece by piece. */
export class Search {
  /** Where the first match begins or, until there is one, how far the search has got. */
  at = 0
  match: RegExpExecArray | null = null
  private tail = ''

  constructor(private readonly pattern: RegExp) {}

  /** Returns whether there has been a match. */
  read(piece: string): boolean {
    if (this.match !== null) return true
    const text = this.tail + piece
    this.match = this.pattern.exec(text)
    this.at += (this.match?.index ?? text.length) - this.tail.length
    this.tail = text.slice(-OVERLAP)
    return this.match !== null
  }
}
