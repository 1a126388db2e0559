import { isObject, type Json, parseJson } from '../common/index.ts'

/** The arguments that may come before the string are short, such as a path. Past this, it is read at the end. */
const MAX_HEAD = 2048
/** An escape, the start of one at the end of the text, or the string's closing quote. */
const SPECIAL = /\\(?:u[\da-fA-F]{4}|(?:u[\da-fA-F]{0,3})?$|.)|"/gs
const HIGH_SURROGATE = /[\ud800-\udbff]$/

/** Reads one string out of a call's JSON arguments, as they arrive. */
export class StringArgument {
  /** The arguments up to the string, once it has begun. */
  before: Json | undefined
  /** All that has been pushed. */
  json = ''
  readonly #key: string
  readonly #opener: RegExp
  /** Part of an escape or, once the string has closed, all from its quote on. */
  #unread = ''
  #halfPair = ''
  #isClosed = false

  /** `key` is a plain word. */
  constructor(key: string) {
    this.#key = key
    this.#opener = new RegExp(`[{,]\\s*"${key}"\\s*:\\s*"`, 'g')
  }

  /** Gives the new text of the string. */
  push(piece: string): string {
    const wasSearchable = this.json.length < MAX_HEAD
    this.json += piece
    if (this.before) return this.#read(piece)
    if (!wasSearchable) return ''
    for (const { 0: opener, index } of this.json.slice(0, MAX_HEAD).matchAll(this.#opener)) {
      const head = parseJson(`${this.json.slice(0, index + opener.length)}"}`)
      if (!isObject(head)) continue
      this.before = head
      return this.#read(this.json.slice(index + opener.length))
    }
    return ''
  }

  /** Gives the rest. With no such string, that is the one string that there is, or else the arguments as written. */
  end(): string {
    const parsed = parseJson(this.json)
    if (this.before) {
      // In broken JSON the quote was most likely meant as text, and what follows it must not be lost.
      return this.#halfPair + (parsed === undefined ? unescaped(this.#unread.replace(/"\s*\}?\s*$/, '')) : '')
    }
    const values = isObject(parsed) ? Object.values(parsed) : []
    const text = (parsed as Json | undefined)?.[this.#key] ?? (values.length === 1 && values[0])
    return typeof text === 'string' ? text : this.json
  }

  #read(piece: string): string {
    const json = this.#unread + piece
    this.#unread = json
    if (this.#isClosed) return ''
    let end = json.length
    for (const { 0: special, index } of json.matchAll(SPECIAL)) {
      this.#isClosed = special === '"'
      if (!this.#isClosed && (special.length === 6 || /^\\[^u]/.test(special) || index + special.length < end)) continue
      end = index
      break
    }
    this.#unread = json.slice(end)
    const text = this.#halfPair + unescaped(json.slice(0, end))
    this.#halfPair = HIGH_SURROGATE.test(text.slice(-1)) ? text.slice(-1) : ''
    return this.#halfPair ? text.slice(0, -1) : text
  }
}

/** An escape that JSON lacks stays as written. */
function unescaped(json: string): string {
  return json.replace(/\\(?:u[\da-fA-F]{4}|["\\/bfnrt])/g, (escaped) => JSON.parse(`"${escaped}"`))
}
