import { escapeJson } from '../bodies/text.ts'
import type { EngineChunk, Json } from './wire.ts'

const DELTA_FIELDS = ['content', 'reasoning_content', 'reasoning']

/**
 * `JSON.parse` for a stream's frames, nearly all of which differ from the one before only in their text.
 *
 *     {"id":"c1","choices":[{"index":0,"delta":{"content":"Hi"},"finish_reason":null}]}
 *     ╰──────────────────────── head ─────────────────────╯  ╰───────── tail ─────────╯
 *
 * Such a frame gives the same object again, with its text replaced, so later stages know it by its identity.
 * They must neither change it nor count on its text staying.
 */
export class FrameParser {
  #frame: unknown
  #head = ''
  #tail = ''
  /** The object in the frame that holds the text, if the frame can be repeated. */
  #holder: Json | undefined
  #field = ''

  parse(data: string): unknown {
    const text = this.#holder && this.#textOf(data)
    if (this.#holder && text !== undefined) this.#holder[this.#field] = text
    else this.#learn(data, JSON.parse(data))
    return this.#frame
  }

  #textOf(data: string): string | undefined {
    const start = this.#head.length
    const end = data.length - this.#tail.length
    // Comparing slices is several times as fast as startsWith and endsWith.
    if (end < start || data.slice(end) !== this.#tail || data.slice(0, start) !== this.#head) return undefined
    const text = data.slice(start, end)
    if (escapeJson(text) === text) return text
    return closingQuote(data, start) === end ? JSON.parse(data.slice(start - 1, end + 1)) : undefined
  }

  #learn(data: string, frame: unknown): void {
    this.#frame = frame
    this.#holder = undefined
    const choice = (frame as EngineChunk | null)?.choices?.[0]
    const holder = (choice?.delta ?? choice) as Json | undefined
    const field = choice?.delta ? DELTA_FIELDS.find((name) => holder?.[name]) : 'text'
    if (!field || typeof holder?.[field] !== 'string') return

    const key = `"${field}"`
    const afterKey = data.indexOf(key) + key.length
    const start = data.indexOf('"', afterKey) + 1
    if (afterKey < key.length || data.slice(afterKey, start - 1).trim() !== ':') return
    const head = data.slice(0, start)
    const tail = data.slice(closingQuote(data, start))
    // The key that was found is the one that was parsed only if there is no other, however that may be spelled.
    if (tail.includes(key) || tail.includes('\\u') || head.includes('\\u')) return
    this.#head = head
    this.#tail = tail
    this.#holder = holder
    this.#field = field
  }
}

/** Where the JSON string whose text begins at `start` ends. */
function closingQuote(data: string, start: number): number {
  let at = start
  while (at < data.length && data[at] !== '"') at += data[at] === '\\' ? 2 : 1
  return at
}
