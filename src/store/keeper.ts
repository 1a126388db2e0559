import { type Json, readJson } from '../common/index.ts'
import type { ReplyReader } from './dialect.ts'

/** Keeps one reply before its client sees the end, since the client's next request may go to another replica at once. */
export class Keeper {
  readonly #reader: ReplyReader
  readonly #keep: (reply: Json) => Promise<void>
  readonly #onFailure: (error: unknown) => void
  #failure: { error: unknown } | undefined
  #held = ''

  /** A reply that cannot be kept is delivered all the same, and `onFailure` is told. */
  constructor(reader: ReplyReader, keep: (reply: Json) => Promise<void>, onFailure: (error: unknown) => void) {
    this.#reader = reader
    this.#keep = keep
    this.#onFailure = onFailure
  }

  /** Keeps a reply that is not streamed. */
  whole(text: string): Promise<void> {
    return this.#attempt(() => readJson(text) as Json)
  }

  /** Takes whole frames of a stream, and gives those that may be sent now. */
  pass(frames: string): string {
    let passed = ''
    for (const frame of frames.split(/(?<=\n\n)/)) {
      if (this.#isEnding(frame)) this.#held += frame
      else passed += frame
    }
    return passed
  }

  /** Takes a stream's last frames, and gives all that is left to send. A stream that failed is not kept. */
  async end(frames: string, hasFailed: boolean): Promise<string> {
    const rest = this.#held + frames
    if (hasFailed) return rest
    this.pass(frames)
    await this.#attempt(() => this.#reader.reply())
    return rest
  }

  #isEnding(frame: string): boolean {
    try {
      return frame !== '' && this.#reader.read(frame)
    } catch (error) {
      this.#failure = { error }
      return false
    }
  }

  async #attempt(read: () => Json | undefined): Promise<void> {
    try {
      if (this.#failure) throw this.#failure.error
      const reply = read()
      if (reply) await this.#keep(reply)
    } catch (error) {
      this.#onFailure(error)
    }
  }
}
