/**
 * Writes JSON as bytes. Written whole, a large body would stall every stream, and be on the heap twice more, at two bytes
 * a character if any one needs that. So its texts and ids are written apart, and put into the JSON of the rest.
 */
import { randomUUID } from 'node:crypto'
import { setImmediate as letOthersRun } from 'node:timers/promises'
import { type Json, SHORT_TEXT, writeJson } from '../common/index.ts'
import { keptJson } from '../grammar/kept-tools.ts'
import type { Sources } from './read-bytes.ts'

/** The bytes that are written between pauses. */
const BLOCK = 2 ** 18
/** The characters or ids that are written at once. */
const SLICE = 2 ** 14

/** The JSON of a value, in few buffers, since each is a call to the system. */
export async function writeBytes(value: object, sources?: Sources): Promise<Buffer[]> {
  const blocks: Buffer[] = []
  const pending: Buffer[] = []
  let size = 0
  for (const piece of piecesOf(value, sources)) {
    const bytes = typeof piece === 'string' ? Buffer.from(piece) : piece
    size += bytes.length
    if (size < BLOCK) pending.push(bytes)
    else {
      // This piece may be an image, so it is not copied.
      blocks.push(Buffer.concat(pending.splice(0)), bytes)
      size = 0
      await letOthersRun()
    }
  }
  return [...blocks, Buffer.concat(pending)]
}

function* piecesOf(value: object, sources: Sources | undefined): Generator<string | Buffer> {
  const mark = randomUUID()
  const apart: Iterable<string | Buffer>[] = []
  const rest = JSON.stringify(value, function (this: Json, key, item) {
    const pieces = piecesApart(this[key], sources)
    if (pieces) apart.push(pieces)
    return pieces ? mark : item
  })
  for (const [at, between] of rest.split(`"${mark}"`).entries()) {
    yield between
    yield* apart[at] ?? []
  }
}

/** The JSON of a value that is long, or whose JSON is known, or that `JSON.stringify` cannot write. */
function piecesApart(value: unknown, sources: Sources | undefined): Iterable<string | Buffer> | undefined {
  if (typeof value === 'bigint') return [String(value)]
  const isText = typeof value === 'string' && value.length > SHORT_TEXT
  const known = isText ? sources?.get(value) : keptJson(value)
  if (known) return [known]
  const isIds = Array.isArray(value) && value.length > SLICE && typeof value[0] === 'number'
  return isText || isIds ? inSlices(value) : undefined
}

/** A surrogate pair that is cut in two is written as two escapes, which mean the same. */
function* inSlices(long: string | unknown[]): Generator<string> {
  const [open, separator, close] = typeof long === 'string' ? (['"', '', '"'] as const) : (['[', ',', ']'] as const)
  for (let at = 0; at < long.length; at += SLICE)
    yield (at === 0 ? open : separator) + writeJson(long.slice(at, at + SLICE)).slice(1, -1)
  yield close
}
