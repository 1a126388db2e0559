const PIECES_A_BLOCK = 64

/**
 * A text that is kept as it streams in. With `+=`, V8 would keep an object or two for each piece, which is ten times the
 * room of a token's text, and work for every collection.
 */
export class GrowingText {
  #blocks = ''
  #pieces: string[] = []

  add(piece: string): void {
    if (this.#pieces.push(piece) === PIECES_A_BLOCK) this.#join()
  }

  /** All of it so far. */
  get text(): string {
    if (this.#pieces.length > 0) this.#join()
    return this.#blocks
  }

  #join(): void {
    this.#blocks += this.#pieces.join('')
    this.#pieces = []
  }
}
