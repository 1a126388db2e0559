/** Each turn of a conversation repeats all the turns before it, so a text is encoded in stretches, whose ids are kept. */
import { sha256 } from '@noble/hashes/sha2.js'
import { LRUCache } from 'lru-cache'
import type { ControlTokens } from './control-tokens.ts'

/** Text that has the same ids wherever it stands. */
export interface Stretch {
  /** A digest, unless the text is short. That keeps the cache small, and no text can be made to pass for another. */
  key: string
  /** The control tokens round it, if any, which decide how its ends are spaced. Its ids include that of `after`. */
  before: string
  after: string
  /** The text, parted where a look-alike of a control token was broken. */
  pieces: string[]
}

/** Enough for 50 conversations of a million tokens each. */
const CACHE_BYTES = 256 * 2 ** 20
const BYTES_AN_ENTRY = 400
const SHORT_KEY = 100
/** A longer text is cut at the next word, if the vocabulary allows that. */
const LONG_TEXT = 8192
/** It leaves more than any one token could hold, since some tokenizers look a whole text up before they merge. */
const NEXT_WORD = /[a-z](?= [a-z].{256})/gs

const utf8 = new TextEncoder()

export function createCache(): LRUCache<string, Uint32Array> {
  return new LRUCache({ maxSize: CACHE_BYTES, sizeCalculation: (ids) => ids.byteLength + BYTES_AN_ENTRY })
}

export function stretchesIn(text: string, controls: ControlTokens, mayCut: () => boolean): Stretch[] {
  const parts = controls.split(text)
  const stretches: Stretch[] = []
  for (let at = 0; at < parts.length; at += 2) {
    const between = parts[at] as string
    const texts = between.length > LONG_TEXT && mayCut() ? cutAtWords(between) : [between]
    for (const [n, each] of texts.entries()) {
      const before = (n === 0 && parts[at - 1]) || ''
      const after = (n === texts.length - 1 && parts[at + 1]) || ''
      const pieces = controls.atGuards(each)
      stretches.push({ key: keyOf([before, pieces, after]), before, after, pieces })
    }
  }
  return stretches
}

export function joinIds(parts: readonly Uint32Array[]): number[] {
  const ids = new Array<number>(parts.reduce((length, part) => length + part.length, 0))
  let next = 0
  for (const part of parts) for (let at = 0; at < part.length; at++) ids[next++] = part[at] as number
  return ids
}

/** It cuts from the start, so a text that has grown is cut where it was before. */
function cutAtWords(text: string): string[] {
  const texts: string[] = []
  for (let start = 0; start < text.length; ) {
    NEXT_WORD.lastIndex = start + LONG_TEXT
    const end = NEXT_WORD.test(text) ? NEXT_WORD.lastIndex : text.length
    texts.push(text.slice(start, end))
    start = end
  }
  return texts
}

/** JSON tells apart even the lone surrogates that UTF-8 would not. */
function keyOf(data: unknown): string {
  const json = JSON.stringify(data)
  return json.length <= SHORT_KEY ? json : Reflect.apply(String.fromCharCode, null, sha256(utf8.encode(json)))
}
