/**
 * Writes JSON as bytes, a piece at a time. Written whole, a large body would stall every stream, and be on the heap twice
 * more, at two bytes a character if any one needs that.
 */
import { setImmediate as letOthersRun } from 'node:timers/promises'
import { writeJson } from '../common/index.ts'
import { sizeOf } from '../grammar/size-limit.ts'

/** About the most characters that are written at once. */
const PIECE = 2 ** 14
/** The bytes that are written between pauses. */
const BLOCK = 2 ** 20
/** A value is measured once for each that holds it, so below this depth all are cut up unmeasured. */
const MAX_MEASURED_DEPTH = 16

/** Text, or what gives it when its turn comes. */
type Piece = string | (() => string)

/** The bytes of `writeJson(value)`, in blocks. */
export async function writeBytes(value: object): Promise<Buffer[]> {
  if (isSmall(value)) return [Buffer.from(writeJson(value))]
  const pieces: Piece[] = []
  cut(value, pieces, 0)
  const blocks: Buffer[] = []
  let block = Buffer.allocUnsafe(BLOCK)
  let used = 0
  for (const piece of pieces) {
    const text = typeof piece === 'string' ? piece : piece()
    const most = 3 * text.length
    if (used + most > block.length) {
      blocks.push(block.subarray(0, used))
      block = Buffer.allocUnsafe(Math.max(BLOCK, most))
      used = 0
      await letOthersRun()
    }
    used += block.write(text, used)
  }
  return [...blocks, block.subarray(0, used)]
}

const isSmall = (value: unknown): boolean => sizeOf(value, PIECE) <= PIECE

function cut(value: unknown, pieces: Piece[], depth: number): void {
  if (typeof value === 'string' && value.length > PIECE) cutText(value, pieces)
  else if (typeof value !== 'object' || !value || 'toJSON' in value || (depth < MAX_MEASURED_DEPTH && isSmall(value)))
    pieces.push(() => writeJson(value) ?? 'null')
  else if (Array.isArray(value)) cutList(value, pieces, depth + 1)
  else cutObject(value, pieces, depth + 1)
}

function cutText(text: string, pieces: Piece[]): void {
  pieces.push('"')
  for (let at = 0; at < text.length; ) {
    const start = at
    const splitsPair = (text.codePointAt(at + PIECE - 1) ?? 0) > 0xffff
    const end = at + PIECE + Number(splitsPair)
    pieces.push(() => JSON.stringify(text.slice(start, end)).slice(1, -1))
    at = end
  }
  pieces.push('"')
}

/** Small items are written in runs. */
function cutList(list: unknown[], pieces: Piece[], depth: number): void {
  pieces.push('[')
  for (let at = 0; at < list.length; ) {
    const start = at
    const end = depth < MAX_MEASURED_DEPTH ? endOfRun(list, start) : start + 1
    if (start > 0) pieces.push(',')
    if (end === start + 1) cut(list[start], pieces, depth)
    else pieces.push(() => writeJson(list.slice(start, end)).slice(1, -1))
    at = end
  }
  pieces.push(']')
}

function endOfRun(list: unknown[], start: number): number {
  let end = start
  for (let size = 0; end < list.length; end++) {
    size += sizeOf(list[end], PIECE)
    if (size > PIECE) break
  }
  return Math.max(end, start + 1)
}

function cutObject(object: object, pieces: Piece[], depth: number): void {
  const members = Object.entries(object).filter(([, value]) => value !== undefined)
  pieces.push('{')
  for (const [at, [key, value]] of members.entries()) {
    if (at > 0) pieces.push(',')
    cut(key, pieces, depth)
    pieces.push(':')
    cut(value, pieces, depth)
  }
  pieces.push('}')
}
