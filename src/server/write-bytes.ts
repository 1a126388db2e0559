/**
 * Writes JSON as bytes, a piece at a time. Written whole, a large body would stall every stream, and be on the heap twice
 * more, at two bytes a character if any one needs that.
 */
import { setImmediate as letOthersRun } from 'node:timers/promises'
import { LONG_TEXT, writeJson } from '../common/index.ts'
import { isOnePiece, piecesOf } from './json-pieces.ts'
import type { Sources } from './read-bytes.ts'

/** Blocks of bytes double in size up to the largest, which is also how much is written between pauses. */
const [FIRST_BLOCK, LARGEST_BLOCK] = [2 ** 16, 2 ** 18]

/** The JSON of a value, in blocks. */
export async function writeBytes(value: object, sources?: Sources): Promise<Buffer[]> {
  if (isOnePiece(value)) return [Buffer.from(writeJson(value))]
  const blocks = new Blocks()
  for (const piece of piecesOf(value, sources)) {
    blocks.add(typeof piece === 'function' ? piece() : piece)
    if (blocks.isPauseDue()) await letOthersRun()
  }
  return blocks.end()
}

/** Gathers pieces into few buffers, since each is a call to the system. */
class Blocks {
  readonly #full: Buffer[] = []
  /** What is left of the latest block, and how much of that is written. */
  #block = Buffer.allocUnsafe(FIRST_BLOCK)
  #used = 0
  /** Short texts wait here, to be encoded together. */
  #text = ''
  #sincePause = 0

  add(json: string | Buffer): void {
    if (typeof json === 'string' && json.length < LONG_TEXT && this.#text.length < LONG_TEXT) {
      this.#text += json
      return
    }
    this.#write(this.#text)
    this.#text = ''
    if (typeof json === 'string' || json.length < FIRST_BLOCK) this.#write(json)
    else this.#full.push(this.#written(), json)
  }

  isPauseDue(): boolean {
    const isDue = this.#sincePause >= LARGEST_BLOCK
    if (isDue) this.#sincePause = 0
    return isDue
  }

  end(): Buffer[] {
    this.#write(this.#text)
    return [...this.#full, this.#written()]
  }

  #write(json: string | Buffer): void {
    const isText = typeof json === 'string'
    const most = isText ? 3 * json.length : json.length
    if (this.#used + most > this.#block.length) {
      this.#full.push(this.#written())
      this.#block = Buffer.allocUnsafe(Math.max(Math.min(2 * this.#block.buffer.byteLength, LARGEST_BLOCK), most))
    }
    this.#used += isText ? this.#block.write(json, this.#used) : json.copy(this.#block, this.#used)
    if (isText) this.#sincePause += json.length
  }

  #written(): Buffer {
    const written = this.#block.subarray(0, this.#used)
    this.#block = this.#block.subarray(this.#used)
    this.#used = 0
    return written
  }
}
