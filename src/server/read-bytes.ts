/**
 * Reads JSON from bytes, a piece at a time. Read whole, a large body would stall every stream, and one character beyond
 * ASCII would make all of it several times as slow to decode.
 */
import { isUtf8 } from 'node:buffer'
import { randomUUID } from 'node:crypto'
import { setImmediate as letOthersRun } from 'node:timers/promises'
import { isObject, type Outline, readJson } from '../common/index.ts'

/** The bytes that are read between pauses. */
const BLOCK = 2 ** 20

/** The bytes that objects were read from. While those are unchanged, they need not be written again. */
export type Sources = ReadonlyMap<unknown, Buffer>

const decoder = new TextDecoder()

/** What `readJson` gives for the text of these bytes. The outline's items are read apart, and put into the rest. */
export async function readBytes(bytes: Buffer, { items }: Outline): Promise<{ value: unknown; sources?: Sources }> {
  if (items.length > 0 && isUtf8(bytes)) {
    try {
      return await readInPieces(bytes, items)
    } catch (error) {
      // Only a reading of the whole can say where its fault is.
      if (!(error instanceof SyntaxError)) throw error
    }
  }
  return { value: readJson(decoder.decode(bytes)) }
}

async function readInPieces(bytes: Buffer, items: Outline['items']) {
  const mark = randomUUID()
  const sources = new Map<unknown, Buffer>()
  let rest = ''
  let read = 0
  let pausedAt = 0
  for (const [start, end] of items) {
    rest += `${bytes.toString('utf8', read, start)}"${mark}${sources.size}"`
    sources.set(readJson(bytes.toString('utf8', start, end)), bytes.subarray(start, end))
    read = end
    if (read - pausedAt < BLOCK) continue
    pausedAt = read
    await letOthersRun()
  }
  const value = readJson(rest + bytes.toString('utf8', read))
  const pieces = [...sources.keys()]
  for (const list of isObject(value) ? Object.values(value).filter(Array.isArray) : []) {
    for (const [at, item] of list.entries())
      if (typeof item === 'string' && item.startsWith(mark)) list[at] = pieces[Number(item.slice(mark.length))]
  }
  return { value, sources }
}
