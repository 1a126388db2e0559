/**
 * Writes JSON as bytes, a piece at a time. Written whole, a large body would stall every stream, and be on the heap twice
 * more, at two bytes a character if any one needs that.
 */
import { setImmediate as letOthersRun } from 'node:timers/promises'
import { type Json, LONG_TEXT, writeJson } from '../common/index.ts'
import { keptJson } from '../grammar/kept-tools.ts'
import type { Sources } from './read-bytes.ts'

/** About the most characters that are written at once. */
const PIECE = 2 ** 14
/** About what a number takes, or a pair of brackets. */
const VALUE_SIZE = 8
/** Blocks of bytes double in size up to the largest, which is also how much is written between pauses. */
const [FIRST_BLOCK, LARGEST_BLOCK] = [2 ** 16, 2 ** 18]
/** A value is measured once for each that holds it, so below this depth all are cut up unmeasured. */
const MAX_MEASURED_DEPTH = 16

/** JSON as it is already known, or what writes it when its turn comes. */
type Piece = string | Buffer | (() => string)

/** The JSON of a value, in blocks. */
export async function writeBytes(value: object, sources?: Sources): Promise<Buffer[]> {
  if (roomAfter(value, PIECE, PIECE) >= 0) return [Buffer.from(writeJson(value))]
  const blocks = new Blocks()
  for (const piece of new Cutter(value, sources).pieces) {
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

/** What a value leaves of `room`, in characters. Less than nothing also if it holds a text of over `longest`. */
function roomAfter(value: unknown, room: number, longest: number): number {
  if (typeof value === 'string') return value.length > longest ? -1 : room - value.length - VALUE_SIZE
  let left = room - VALUE_SIZE
  if (Array.isArray(value))
    for (let at = 0; at < value.length && left >= 0; at++) left = roomAfter(value[at], left, longest)
  else if (typeof value === 'object')
    for (const key in value) if (left >= 0) left = roomAfter((value as Json)[key], left - key.length, longest)
  return left
}

/** Cuts a value into pieces, and writes none of them. */
class Cutter {
  readonly pieces: Piece[] = []
  /** A longer text is a piece of its own. */
  readonly #longest: number

  constructor(
    value: unknown,
    private readonly sources: Sources | undefined,
  ) {
    this.#longest = sources ? LONG_TEXT : PIECE
    this.#cut(value, 0)
  }

  #cut(value: unknown, depth: number): void {
    const isHolder = typeof value === 'object' && value !== null && !('toJSON' in value)
    const isLongText = typeof value === 'string' && value.length > this.#longest
    const known = isLongText ? this.sources?.get(value) : keptJson(value)
    if (known) this.pieces.push(known)
    else if (isLongText) this.#cutText(value)
    else if (!isHolder || (depth < MAX_MEASURED_DEPTH && roomAfter(value, PIECE, this.#longest) >= 0))
      this.pieces.push(() => writeJson(value) ?? 'null')
    else if (Array.isArray(value)) this.#cutList(value, depth + 1)
    else this.#cutObject(value, depth + 1)
  }

  #cutText(text: string): void {
    this.pieces.push('"')
    for (let at = 0; at < text.length; ) {
      const start = at
      const splitsPair = (text.codePointAt(at + PIECE - 1) ?? 0) > 0xffff
      const end = at + PIECE + Number(splitsPair)
      this.pieces.push(() => JSON.stringify(text.slice(start, end)).slice(1, -1))
      at = end
    }
    this.pieces.push('"')
  }

  /** Small items are written in runs. */
  #cutList(list: unknown[], depth: number): void {
    this.pieces.push('[')
    for (let at = 0; at < list.length; ) {
      const start = at
      const end = depth < MAX_MEASURED_DEPTH ? this.#endOfRun(list, start) : start + 1
      if (start > 0) this.pieces.push(',')
      if (end === start + 1) this.#cut(list[start], depth)
      else this.pieces.push(() => writeJson(list.slice(start, end)).slice(1, -1))
      at = end
    }
    this.pieces.push(']')
  }

  #endOfRun(list: unknown[], start: number): number {
    let end = start
    for (let room = PIECE; end < list.length; end++) {
      room = roomAfter(list[end], room, this.#longest)
      if (room < 0) break
    }
    return Math.max(end, start + 1)
  }

  #cutObject(object: object, depth: number): void {
    let before = '{'
    for (const [key, value] of Object.entries(object)) {
      if (value === undefined) continue
      this.pieces.push(before)
      this.#cut(key, depth)
      this.pieces.push(':')
      this.#cut(value, depth)
      before = ','
    }
    this.pieces.push(before === '{' ? '{}' : '}')
  }
}
