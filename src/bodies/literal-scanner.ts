import {
  between,
  type Copier,
  codeAt,
  escapeJson,
  isSpace,
  lengthOf,
  type Markers,
  NO_MARKERS,
} from '../format/index.ts'
import type { JsonSink, ValueScanner } from './json-scanner.ts'
import { QuotedString } from './quoted-string.ts'
import { CONSTANTS, IS_NUMBER } from './value.ts'

const isOpener = (character: string): boolean => character === '{' || character === '[' || character === '('
const isCloser = (character: string): boolean => character === '}' || character === ']' || character === ')'
const isAlphanumeric = (code: number): boolean =>
  (code >= 0x30 && code <= 0x39) || ((code | 0x20) >= 0x61 && (code | 0x20) <= 0x7a)

interface Container {
  closer: string
  isObject: boolean
  isEmpty: boolean
}

export interface LiteralOptions {
  /** How many containers stand round this value. With none, round brackets hold keyword arguments. */
  around: number
  /** Reading stops before these, outside strings. */
  markers?: Markers<unknown>
}

/**
 * Turns a Python-like literal into JSON as it arrives, evaluating nothing:
 *    (city='Paris', tags=["a", None], at={lat: 1.5},)
 * Keys may be bare, `=` and `:` are alike, and commas may trail. Whatever it is given, the result is valid JSON.
 */
export class LiteralScanner implements ValueScanner {
  done = false
  readonly valid = true
  /** Something was not a literal, and was read as a string or left out. */
  repaired = false
  /** Text that has no place in the result. */
  skipped = ''
  private readonly containers: Container[] = []
  /** Containers past the depth limit, which are only counted. */
  private excess = 0
  /** The key whose value comes next, as the inside of a JSON string. */
  private key: string | undefined = undefined
  /** A bare word, or a key in quotes, so far. */
  private word = ''
  private wordIsKey = false
  /** A bare value up to its last comma, which ends it only if a key follows. */
  private phrase = ''
  /** Brackets that the word has opened, as in `len(x)`. */
  private wordDepth = 0
  private string: QuotedString | undefined = undefined

  constructor(
    private readonly sink: JsonSink,
    private readonly options: LiteralOptions,
  ) {}

  get inString(): boolean {
    return this.string !== undefined
  }

  get inKey(): boolean {
    return this.wordIsKey
  }

  get copier(): Copier | undefined {
    return this.wordIsKey ? undefined : this.string
  }

  /** What is still held, for a call that was cut. */
  get unwritten(): string {
    return (this.key ?? '') + this.phrase + this.word
  }

  read(text: string, from: number): number {
    const markers = this.options.markers ?? NO_MARKERS
    let at = from
    while (at < lengthOf(text) && !this.done) {
      if (this.string !== undefined) {
        at = this.string.read(text, at)
        if (!this.string.done) continue
        this.endString()
        if (markers.mayBegin(text, at)) break
      } else if (at > from && markers.mayBegin(text, at)) break
      else at = this.readToken(text, at)
    }
    return at
  }

  /**
   * Begins a string whose quotes are markers, and returns where its text goes. If a bare value is under way,
   * the marker closes that instead, its opening quote having been forgotten.
   */
  openString(): ((json: string) => void) | undefined {
    if (this.phrase + this.word !== '' && !this.awaitsKey) {
      this.writeValue(`"${escapeJson(this.phrase + this.word)}"`)
      this.repaired = true
      return undefined
    }
    this.endWord()
    this.wordIsKey = this.awaitsKey
    if (!this.wordIsKey) this.writeValue('"')
    return this.wordIsKey ? (json) => this.extendWord(json) : (json) => this.sink.write(json)
  }

  endString(): void {
    this.string = undefined
    if (!this.wordIsKey) this.sink.write('"')
  }

  /** Closes whatever is open, for a call that has ended without doing so. */
  closeAll(): void {
    this.repaired ||= !this.done
    this.excess = 0
    while (this.containers.length > 0) this.close()
  }

  private get top(): Container | undefined {
    return this.containers.length > 0 ? this.containers[this.containers.length - 1] : undefined
  }

  private get awaitsKey(): boolean {
    return this.top?.isObject === true && this.key === undefined
  }

  /** Letters and digits can only extend a word, so a run of them is taken at once. */
  private readToken(text: string, from: number): number {
    let at = from
    while (at < lengthOf(text) && isAlphanumeric(codeAt(text, at))) at++
    if (at > from) this.extendWord(between(text, from, at))
    else this.readStructure(String.fromCharCode(codeAt(text, at++)))
    return at
  }

  private readStructure(character: string): void {
    const isFresh = this.word === '' && this.phrase === '' && !this.wordIsKey
    const isAssignment = character === ':' || character === '='
    if (this.wordDepth > 0) this.readWord(character)
    else if (character === ',') this.readComma()
    else if (isCloser(character)) this.close()
    else if (isAssignment && this.awaitsKey) this.endKey()
    else if (isAssignment && this.phrase !== '' && /^\s*[\w-]{1,64}\s?$/.test(this.word)) this.endPhrase()
    else if (!isFresh) this.readWord(character)
    else if (isOpener(character) && !this.awaitsKey) this.open(character)
    else if (character === '"' || character === "'") this.openQuoted(character)
    else if (!isSpace(codeAt(character, 0))) this.readWord(character)
  }

  private readWord(character: string): void {
    if (isOpener(character)) this.wordDepth++
    else if (isCloser(character)) this.wordDepth--
    this.extendWord(this.wordIsKey ? escapeJson(character.trim()) : character)
  }

  private extendWord(text: string): void {
    this.word = this.sink.hold(this.word, text)
  }

  private openQuoted(quote: string): void {
    const followers = `,${this.top?.closer ?? ''}${this.awaitsKey ? ':=' : ''}`
    this.string = new QuotedString(quote, followers, this.openString() as (json: string) => void)
  }

  private readComma(): void {
    const isBare =
      this.key !== undefined && (this.phrase !== '' || (this.word !== '' && scalarIn(this.word.trim()) === undefined))
    if (isBare) {
      this.phrase = this.sink.hold(this.phrase, `${this.word},`)
      this.word = ''
    } else this.endMember()
  }

  private endPhrase(): void {
    const key = this.word
    this.word = ''
    this.endWord()
    this.word = key
    this.endKey()
  }

  private endKey(): void {
    this.key = this.wordIsKey ? this.word : escapeJson(this.word.trim())
    this.word = ''
    this.wordIsKey = false
  }

  private endWord(): void {
    const word = this.phrase === '' ? this.word.trim() : (this.phrase + this.word).trim().replace(/,$/, '')
    if (word !== '' && this.awaitsKey) this.skipped = this.sink.hold(this.skipped, ` ${word}`)
    else if (word !== '') {
      const json = scalarIn(word)
      this.repaired ||= json === undefined
      this.writeValue(json ?? `"${escapeJson(word)}"`)
    }
    this.word = ''
    this.wordIsKey = false
  }

  private endMember(): void {
    this.endWord()
    if (this.key === undefined) return
    this.repaired = true
    this.writeValue('null')
  }

  private open(opener: string): void {
    const { containers, options } = this
    const isObject = opener === '{' || (opener === '(' && options.around + containers.length === 0)
    if (this.excess > 0 || !this.sink.nest(options.around + containers.length + 1)) {
      this.excess++
      return
    }
    this.writeValue(isObject ? '{' : '[')
    containers.push({ closer: opener === '{' ? '}' : opener === '[' ? ']' : ')', isObject, isEmpty: true })
  }

  private close(): void {
    this.endMember()
    if (this.excess > 0) this.excess--
    else this.sink.write(this.containers.pop()?.isObject ? '}' : ']')
    this.done = this.containers.length === 0
  }

  /** Writes a value, or its start, after the comma and key that it needs. */
  private writeValue(json: string): void {
    const { top, key } = this
    this.sink.write((top === undefined || top.isEmpty ? '' : ',') + (key === undefined ? '' : `"${key}":`) + json)
    if (top !== undefined) top.isEmpty = false
    this.key = undefined
    this.word = ''
    this.phrase = ''
  }
}

function scalarIn(word: string): string | undefined {
  return CONSTANTS.get(word) ?? numberIn(word)
}

/** Python's spellings of a number (`+1`, `.5`, `2.`, `1_000`) as JSON, with the same digits. */
function numberIn(word: string): string | undefined {
  if (IS_NUMBER.test(word)) return word
  const json = word
    .replace(/^\+/, '')
    .replace(/(?<=\d)_(?=\d)/g, '')
    .replace(/^(-?)\.(?=\d)/, '$10.')
    .replace(/(?<=\d)\.(?!\d)/, '.0')
  return IS_NUMBER.test(json) ? json : undefined
}
