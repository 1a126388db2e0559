import type { Vocabulary } from './vocabulary.ts'

/** Turns ids into text as they arrive. Joined, the texts equal a decode of all the ids at once. */
export interface Decoder {
  /** The text that these ids complete. The bytes of a split character wait for the rest. */
  push(ids: readonly number[]): string
  /** U+FFFD if the ids ended inside a character, else nothing. */
  end(): string
}

export class StreamDecoder implements Decoder {
  readonly #vocabulary: Vocabulary
  #dropSpace: boolean
  #utf8: TextDecoder | undefined
  /** The last piece was bytes, so `#utf8` may hold the start of a character. */
  #inBytes = false

  /** A text that `continues` another keeps the space before its first word. */
  constructor(vocabulary: Vocabulary, continues: boolean) {
    this.#vocabulary = vocabulary
    this.#dropSpace = vocabulary.dropsFirstSpace && !continues
  }

  /** A token of whole characters would come out as it is. */
  get isIdle(): boolean {
    return !this.#inBytes && !this.#dropSpace
  }

  push(ids: readonly number[]): string {
    let text = ''
    for (const id of ids) text += this.next(id)
    return text
  }

  next(id: number): string {
    const piece = this.#vocabulary.piece(id)
    const dropSpace = this.#dropSpace
    this.#dropSpace = false
    if (typeof piece === 'string') return this.end() + (dropSpace && piece[0] === ' ' ? piece.slice(1) : piece)
    this.#inBytes = true
    this.#utf8 ??= new TextDecoder('utf-8', { ignoreBOM: true })
    return this.#utf8.decode(piece, { stream: true })
  }

  end(): string {
    if (!this.#inBytes) return ''
    this.#inBytes = false
    return this.#utf8?.decode() ?? ''
  }
}
