import { BACKSLASH, QUOTE } from '../format/index.ts'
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
  #copied = false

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
    if (!this.#copied) [this.#head, this.#tail, this.#copied] = [copyOf(this.#head), copyOf(this.#tail), true]
    return textBetween(data, start, end)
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
    this.#copied = false
    this.#holder = holder
    this.#field = field
  }
}

/** Where the JSON string whose text begins at `start` ends. */
function closingQuote(data: string, start: number): number {
  let at = start
  while (at < data.length && data.charCodeAt(at) !== QUOTE) at += data.charCodeAt(at) === BACKSLASH ? 2 : 1
  return at
}

/** The value of the JSON string whose text runs from `start` to `end`, unless it is not just one string. */
function textBetween(data: string, start: number, end: number): string | undefined {
  for (let at = start; at < end; at++) {
    const code = data.charCodeAt(at)
    if (code >= 0x20 && code !== QUOTE && code !== BACKSLASH) continue
    return closingQuote(data, at) === end ? JSON.parse(data.slice(start - 1, end + 1)) : undefined
  }
  return data.slice(start, end)
}

/** A slice keeps the whole read that it was cut from alive, and is slower to compare. Joining makes a plain string. */
function copyOf(slice: string): string {
  return [slice.slice(0, 1), slice.slice(1)].join('')
}
