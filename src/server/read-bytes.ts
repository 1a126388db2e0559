/**
 * Reads JSON from bytes. Read whole, a large body would stall every stream, and one character beyond ASCII would make all
 * of it several times as slow to decode. So its long texts are read apart, and put into the value of the rest.
 */
import { isUtf8 } from 'node:buffer'
import { randomUUID } from 'node:crypto'
import { setImmediate as letOthersRun } from 'node:timers/promises'
import { type Json, type Outline, readJson } from '../common/index.ts'

/** A body up to this size is faster read whole. */
const SMALL = 2 ** 14
/** The bytes that are read between pauses. */
const BLOCK = 2 ** 20

/** The JSON that long texts were read from, so that they need not be written again. */
export class Sources {
  readonly #bySample = new Map<string, { text: string; json: Buffer }>()

  add(text: string, json: Buffer): void {
    this.#bySample.set(sampleOf(text), { text, json })
  }

  clear(): void {
    this.#bySample.clear()
  }

  get(text: string): Buffer | undefined {
    const source = this.#bySample.get(sampleOf(text))
    return source?.text === text ? source.json : undefined
  }
}

/** To hash a whole text would take as long as to write it. */
const sampleOf = (text: string): string => text.length + text.slice(text.length >> 1, (text.length >> 1) + 64)

const decoder = new TextDecoder()

/** What `readJson` gives for the text of these bytes. Bytes that are not UTF-8 are replaced, so they are no source. */
export async function readBytes(bytes: Buffer, { texts }: Outline): Promise<{ value: unknown; sources?: Sources }> {
  if (bytes.length > SMALL && texts.length > 0 && isUtf8(bytes)) {
    try {
      return await readApart(bytes, texts)
    } catch (error) {
      // Only a reading of the whole can say where its fault is.
      if (!(error instanceof SyntaxError)) throw error
    }
  }
  return { value: readJson(decoder.decode(bytes)) }
}

async function readApart(bytes: Buffer, places: Outline['texts']) {
  const mark = randomUUID()
  const sources = new Sources()
  const texts: string[] = []
  let rest = ''
  let read = 0
  let pausedAt = 0
  for (const [start, end] of places) {
    const json = bytes.subarray(start, end)
    const text: string = JSON.parse(json.toString())
    sources.add(text, json)
    rest += `${bytes.toString('utf8', read, start)}"${mark}${texts.push(text) - 1}"`
    read = end
    if (read - pausedAt < BLOCK) continue
    pausedAt = read
    await letOthersRun()
  }
  const root = { value: readJson(rest + bytes.toString('utf8', read)) }
  putBack(root, mark, texts)
  return { value: root.value, sources }
}

function putBack(root: Json, mark: string, texts: string[]): void {
  const pending = [root]
  for (let holder = pending.pop(); holder; holder = pending.pop()) {
    for (const key of Array.isArray(holder) ? holder.keys() : Object.keys(holder)) {
      const item = holder[key]
      if (typeof item === 'object' && item) pending.push(item as Json)
      else if (typeof item === 'string' && item.startsWith(mark)) holder[key] = texts[Number(item.slice(mark.length))]
    }
  }
}
