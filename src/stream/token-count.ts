import type { Detokenizer } from './plug-ins.ts'

/** In characters. To count much more at once would stall other streams. */
const LONG_TEXT = 12_288

/** Counts the tokens of a text that comes in pieces: a long one as it grows, and the rest only if that is asked for. */
export class TokenCount {
  #counted = 0
  #text = ''

  constructor(private readonly detokenizer: Detokenizer) {}

  add(piece: string): void {
    const { length } = this.#text
    // Tokens seldom span the start of a word, but some languages have no spaces.
    if (length > LONG_TEXT && (/^ \S/.test(piece) || length > 2 * LONG_TEXT)) this.total()
    this.#text += piece
  }

  total(): number {
    if (this.#text !== '') this.#counted += this.detokenizer.countTokens(this.#text)
    this.#text = ''
    return this.#counted
  }
}
