/**
 * Writes JSON as bytes, a piece at a time. Written whole, a large body would stall every stream, and be on the heap twice
 * more, at two bytes a character if any one needs that.
 */
import { setImmediate as letOthersRun } from 'node:timers/promises'
import { writeJson } from '../common/index.ts'
import { keptJson } from '../grammar/kept-tools.ts'
import { sizeOf } from '../grammar/size-limit.ts'
import type { Sources } from './read-bytes.ts'

/** About the most characters that are written at once. */
const PIECE = 2 ** 14
const NUMBER_SIZE = 6
/** Blocks of bytes double in size up to the largest, after each of which there is a pause. */
const [FIRST_BLOCK, LARGEST_BLOCK] = [2 ** 16, 2 ** 18]
/** A value is measured once for each that holds it, so below this depth all are cut up unmeasured. */
const MAX_MEASURED_DEPTH = 16

/** JSON as it is already known, or what writes it when its turn comes. */
type Piece = string | Buffer | (() => string)

/** The JSON of a value, in blocks. The objects in `sources` must not have changed since they were read. */
export async function writeBytes(value: object, sources?: Sources): Promise<Buffer[]> {
  if (isSmall(value)) return [Buffer.from(writeJson(value))]
  const blocks: Buffer[] = []
  let block = Buffer.allocUnsafe(FIRST_BLOCK)
  let used = 0
  for (const piece of new Cutter(value, sources).pieces) {
    const json = typeof piece === 'function' ? piece() : piece
    const isText = typeof json === 'string'
    const most = isText ? 3 * json.length : json.length
    if (used + most > block.length) {
      blocks.push(block.subarray(0, used))
      block = block.subarray(used)
      used = 0
      if (!isText && most > FIRST_BLOCK) {
        blocks.push(json)
        continue
      }
      if (block.buffer.byteLength >= LARGEST_BLOCK) await letOthersRun()
      block = Buffer.allocUnsafe(Math.max(Math.min(2 * block.buffer.byteLength, LARGEST_BLOCK), most))
    }
    used += isText ? block.write(json, used) : json.copy(block, used)
  }
  return [...blocks, block.subarray(0, used)]
}

const isSmall = (value: unknown): boolean => sizeOf(value, PIECE) <= PIECE

/** Cuts a value into pieces, and writes none of them. */
class Cutter {
  readonly pieces: Piece[] = []

  constructor(
    value: unknown,
    private readonly sources: Sources | undefined,
  ) {
    this.#cut(value, 0)
  }

  #cut(value: unknown, depth: number): void {
    const isHolder = typeof value === 'object' && value !== null && !('toJSON' in value)
    const known = isHolder && (this.sources?.get(value) ?? keptJson(value))
    if (known) this.pieces.push(known)
    else if (typeof value === 'string' && value.length > PIECE) this.#cutText(value)
    else if (!isHolder || (depth < MAX_MEASURED_DEPTH && isSmall(value)))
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
    for (let size = 0; end < list.length; end++) {
      const item = list[end]
      if (typeof item === 'number') size += NUMBER_SIZE
      else size += this.sources?.has(item) ? Number.POSITIVE_INFINITY : sizeOf(item, PIECE)
      if (size > PIECE) break
    }
    return Math.max(end, start + 1)
  }

  #cutObject(object: object, depth: number): void {
    const members = Object.entries(object).filter(([, value]) => value !== undefined)
    this.pieces.push('{')
    for (const [at, [key, value]] of members.entries()) {
      if (at > 0) this.pieces.push(',')
      this.#cut(key, depth)
      this.pieces.push(':')
      this.#cut(value, depth)
    }
    this.pieces.push('}')
  }
}
