import { escapeJson, parseJson } from '../common/index.ts'
import * as strings from '../common/strings.ts'
import { type Markers, NO_MARKERS } from '../scan/index.ts'
import type { CallSink, Copier } from './body.ts'
import { QuotedString, type StringOwner } from './quoted-string.ts'
import { literalScalar } from './scalars.ts'
import { Shape, WRAPPER_KEYS } from './schema.ts'
import { JSON_STRUCTURES } from './value.ts'
import type { JsonSink, ValueScanner } from './value-scanner.ts'
import { unwrapped } from './wrapper.ts'

const { sliceOf, codeAt, isSpace, lengthOf, trim } = strings

// The parts that a character can play.
const OTHER = 0
const ALPHANUMERIC = 1
const OPENER = 2
const CLOSER = 3
const COMMA = 4
const ASSIGNMENT = 5
const QUOTATION_MARK = 6
const PARTS = Uint8Array.from({ length: 128 }, (_, code) => {
  const parts = [/[a-z\d]/i, /[{[(]/, /[}\])]/, /,/, /[:=]/, /["']/]
  return parts.findIndex((part) => part.test(String.fromCharCode(code))) + 1
})
const partOf = (code: number): number => (code < 128 ? (PARTS[code] as number) : OTHER)

const OPEN_BRACE = 0x7b
const OPEN_PARENTHESIS = 0x28

interface Container {
  closer: number
  isObject: boolean
  isEmpty: boolean
  /** Its members go into its parent, as with `**{…}`. */
  isSpread: boolean
  parent: Container | undefined
}

/**
 * Turns a Python-like literal into JSON as it arrives, evaluating nothing:
 *    (city='Paris', tags=["a", None], at={lat: 1.5},)
 * Keys may be bare, `=` and `:` are alike, and commas may trail. Whatever it is given, the result is valid JSON.
 */
export class LiteralScanner implements ValueScanner, Copier, StringOwner {
  done = false
  readonly valid = true
  /** Something was not a literal, and was read as a string or left out. */
  repaired: string | undefined = undefined
  /** The argument in which that was. */
  repairedKey: string | undefined = undefined
  private argument: string | undefined = undefined
  /** Text that has no place in the result. */
  skipped = ''
  private top: Container | undefined = undefined
  private depth = 0
  /** Containers past the depth limit, which are only counted. */
  private excess = 0
  /** The key whose value comes next, as the inside of a JSON string. */
  private key: string | undefined = undefined
  /** A bare word, or a key in quotes, so far. */
  private word = ''
  /** The word is in quotes: a key or, after one, a string that may be part of an envelope. */
  private wordIsKey = false
  private hasUnwrapped = false
  /** A bare value up to its last comma, which ends it only if a key follows. */
  private phrase = ''
  /** Brackets that the word has opened, as in `len(x)`. */
  private wordDepth = 0
  private string: QuotedString | undefined = undefined

  constructor(
    private readonly sink: JsonSink,
    /** How many containers stand round this value. With none, round brackets hold keyword arguments. */
    private readonly around: number,
    /** Reading stops before these, outside strings. */
    private readonly markers: Markers<unknown> = NO_MARKERS,
    /** And before these, inside them. */
    private readonly stringMarkers: Markers<unknown> = NO_MARKERS,
    /** The call, where the value is its arguments. */
    private readonly call?: CallSink,
  ) {}

  get inString(): boolean {
    return this.string !== undefined
  }

  get inKey(): boolean {
    return this.wordIsKey
  }

  get copier(): Copier | undefined {
    return this.string === undefined || this.stringMarkers === NO_MARKERS ? this.top && this : undefined
  }

  /** The key at the top level whose value begins next. */
  get dueArgument(): string | undefined {
    return this.depth === 1 && this.isFresh ? this.key : undefined
  }

  /** What is still held, for a call that was cut. */
  get unwritten(): string {
    return (this.key ?? '') + this.phrase + this.word
  }

  copy(text: string): number {
    return this.string === undefined || this.wordIsKey ? 0 : this.string.copy(text)
  }

  release(json: string): string {
    return json
  }

  convert(text: string, from: number): number {
    const { markers } = this
    const length = lengthOf(text)
    let at = from
    while (at < length) {
      if (this.string !== undefined) {
        if (this.stringMarkers !== NO_MARKERS) break
        at = this.readString(this.string, text, at)
        continue
      }
      const code = codeAt(text, at)
      if (markers.firsts[code & 0xff] === 1 && markers.mayBegin(text, at)) break
      if (partOf(code) === CLOSER && (this.depth <= 1 || this.closesParent(code))) break
      at = this.readToken(text, at, code)
    }
    return at
  }

  read(text: string, from: number): number {
    let at = from
    while (at < lengthOf(text) && !this.done) {
      const { string } = this
      at = string === undefined ? this.readToken(text, at, codeAt(text, at)) : this.readString(string, text, at)
      if (!this.done) at = this.convert(text, at)
      const { firsts } = this.string === undefined ? this.markers : this.stringMarkers
      if (at < lengthOf(text) && firsts[codeAt(text, at) & 0xff] === 1) break
    }
    return at
  }

  /**
   * Begins a string, whose quotes may be markers. If a bare value is under way, the quote closes that instead,
   * its opening one having been forgotten, and no string begins.
   */
  openString(): boolean {
    if (!this.isFresh) {
      if (this.phrase + this.word !== '' && !this.awaitsKey) {
        this.writeValue(`"${escapeJson(this.phrase + this.word)}"`)
        this.repair('a missing quote')
        return false
      }
      this.endWord()
    }
    this.wordIsKey = this.awaitsKey || this.mayBeEnvelope
    if (!this.wordIsKey) this.writeValue('"')
    return true
  }

  extendString(json: string): void {
    if (this.wordIsKey) this.extendWord(json)
    else this.sink.write(json)
  }

  mayFollowString(code: number): boolean {
    const part = partOf(code)
    return part === CLOSER
      ? code === this.top?.closer || this.closesParent(code)
      : part === COMMA || (part === ASSIGNMENT && this.awaitsKey)
  }

  endString(): void {
    if (this.string?.done === false) this.string.end()
    this.string = undefined
    if (!this.wordIsKey) this.sink.write('"')
    else if (this.key !== undefined) this.endHeldString(this.key)
  }

  closeUp(): void {
    if (this.done || this.string?.end() === false) return
    if (this.string !== undefined) this.endString()
    this.repair('a missing bracket')
    this.excess = 0
    while (this.top !== undefined) this.close()
  }

  repair(problem: string): void {
    if (this.repaired !== undefined) return
    this.repaired = problem
    this.repairedKey = this.depth === 1 ? (this.key ?? this.argument) : this.argument
  }

  private get shape(): Shape {
    return Shape.ofArguments(this.call?.parameters)
  }

  private get awaitsKey(): boolean {
    return this.key === undefined && this.top !== undefined && this.top.isObject
  }

  /** No word is under way. */
  private get isFresh(): boolean {
    return this.word === '' && this.phrase === '' && !this.wordIsKey
  }

  private readString(string: QuotedString, text: string, at: number): number {
    const { stringMarkers } = this
    const end = stringMarkers === NO_MARKERS ? string.read(text, at) : string.readUntil(stringMarkers, text, at)
    if (string.done) this.endString()
    return end
  }

  /** Letters and digits extend a word, so a run of them is taken at once, up to one that may begin a marker. */
  private readToken(text: string, from: number, code: number): number {
    let at = from + 1
    if (partOf(code) !== ALPHANUMERIC) this.readStructure(code)
    else {
      const { firsts } = this.markers
      for (; at < lengthOf(text); at++) {
        const next = codeAt(text, at)
        if (partOf(next) !== ALPHANUMERIC || firsts[next] === 1) break
      }
      this.extendWord(sliceOf(text, from, at))
    }
    return at
  }

  private readStructure(code: number): void {
    const part = partOf(code)
    if (this.wordDepth > 0) this.readWord(code)
    else if (part === COMMA) this.readComma()
    else if (part === CLOSER) {
      if (this.closesParent(code)) this.closeForgotten()
      this.close()
    } else if (part === ASSIGNMENT && this.endsList) {
      const key = this.word
      this.word = ''
      this.closeForgotten()
      this.word = key
      this.endKey()
    } else if (part === ASSIGNMENT && this.awaitsKey) this.endKey()
    else if (part === ASSIGNMENT && this.phrase !== '' && /^\s*[\w-]{1,64}\s?$/.test(this.word)) this.endPhrase()
    else if (code === OPEN_BRACE && this.spreads) this.spread()
    else if (!this.isFresh) this.readWord(code)
    else if (part === OPENER && !this.awaitsKey) this.open(code)
    else if (part === QUOTATION_MARK && this.openString())
      this.string = new QuotedString(String.fromCharCode(code), this)
    else if (!isSpace(code)) this.readWord(code)
  }

  private readWord(code: number): void {
    const character = String.fromCharCode(code)
    if (partOf(code) === OPENER) this.wordDepth++
    else if (partOf(code) === CLOSER) this.wordDepth--
    this.extendWord(this.wordIsKey ? escapeJson(trim(character)) : character)
  }

  private extendWord(text: string): void {
    this.word = this.sink.hold(this.word, text)
  }

  /** After a key, a comma may be part of a bare value, unless what stands before it is a number or a constant. */
  private readComma(): void {
    const json =
      this.key === undefined || this.isFresh || this.phrase !== '' ? undefined : literalScalar(trim(this.word))
    if (json !== undefined) this.writeValue(json)
    else if (this.key === undefined || this.isFresh) this.endMember()
    else {
      this.phrase = this.sink.hold(this.phrase, `${this.word},`)
      this.word = ''
    }
  }

  private endPhrase(): void {
    const key = this.word
    this.word = ''
    this.endWord()
    this.word = key
    this.endKey()
  }

  private endKey(): void {
    this.key = this.wordIsKey ? this.word : escapeJson(trim(this.word))
    this.word = ''
    this.wordIsKey = false
  }

  private endWord(): void {
    const word = this.phrase === '' ? trim(this.word) : (this.phrase + this.word).trim().replace(/,$/, '')
    if (word !== '' && this.awaitsKey) this.skipped = this.sink.hold(this.skipped, ` ${word}`)
    else if (word !== '') {
      const json = literalScalar(word)
      if (json === undefined) this.repair('a string with no quotes')
      this.writeValue(json ?? `"${escapeJson(word)}"`)
    }
    this.word = ''
    this.wordIsKey = false
  }

  private endMember(): void {
    if (!this.isFresh) this.endWord()
    if (this.key === undefined) return
    this.repair('a key with no value')
    this.writeValue('null')
  }

  /** A round bracket is the call's own, and never stands for another kind. */
  private closesParent(code: number): boolean {
    return code === OPEN_PARENTHESIS + 1 && code !== this.top?.closer && code === this.top?.parent?.closer
  }

  /** The word in an argument's list is the key of the next argument. */
  private get endsList(): boolean {
    return this.depth === 2 && this.top?.isObject === false && this.shape.declares(trim(this.word))
  }

  private closeForgotten(): void {
    this.repair('a missing bracket')
    this.close()
  }

  /** An object that begins here holds members of the one that is open. */
  private get spreads(): boolean {
    const { key, top } = this
    // These do not count as nesting, so they need a limit of their own.
    if (top?.isSpread && top.parent?.isSpread) return false
    if (this.awaitsKey) return !this.wordIsKey && /^(\*\*)?$/.test(trim(this.word))
    return this.depth === 1 && this.isFresh && top?.isEmpty === true && this.shape.wraps(key as string)
  }

  /** A string that begins here may be the tool's name again, or the arguments as JSON text. */
  private get mayBeEnvelope(): boolean {
    const { key, top } = this
    if (this.depth !== 1 || key === undefined || top === undefined || this.call === undefined) return false
    if (key === 'name') return (top.isEmpty || this.hasUnwrapped) && this.shape.mayName(key)
    return top.isEmpty && WRAPPER_KEYS.includes(key) && this.shape.wraps(key)
  }

  private endHeldString(key: string): void {
    const json = `"${this.word}"`
    const inner = unwrapped(this.call as CallSink, key, String(parseJson(json)), JSON_STRUCTURES)
    this.wordIsKey = false
    if (inner === undefined) this.writeValue(json)
    else {
      this.dropWrapper()
      if (inner.keys.length > 0) this.writeValue(inner.members)
    }
  }

  private dropWrapper(): void {
    this.repair('the arguments wrapped in an object')
    this.hasUnwrapped = true
    this.key = undefined
    this.word = ''
  }

  private spread(): void {
    const parent = this.top as Container
    this.dropWrapper()
    this.top = { closer: OPEN_BRACE + 2, isObject: true, isEmpty: parent.isEmpty, isSpread: true, parent }
  }

  private open(opener: number): void {
    const around = this.around + this.depth
    const isObject = opener === OPEN_BRACE || (opener === OPEN_PARENTHESIS && around === 0)
    if (this.excess > 0 || !this.sink.nest(around + 1)) {
      this.excess++
      return
    }
    this.writeValue(isObject ? '{' : '[')
    // In ASCII, `)` comes just after `(`, and the other closers two after their openers.
    this.top = {
      closer: opener + (opener === OPEN_PARENTHESIS ? 1 : 2),
      isObject,
      isEmpty: true,
      isSpread: false,
      parent: this.top,
    }
    this.depth++
  }

  private close(): void {
    this.endMember()
    const { top } = this
    if (this.excess > 0) this.excess--
    else if (top?.isSpread) {
      this.top = top.parent as Container
      this.top.isEmpty = top.isEmpty
    } else {
      this.sink.write(this.top?.isObject ? '}' : ']')
      this.top = this.top?.parent
      this.depth--
    }
    this.done = this.top === undefined
  }

  /** Writes a value, or its start, after the comma and key that it needs. */
  writeValue(json: string): void {
    const { top, key } = this
    const isFirst = top === undefined || top.isEmpty
    if (key !== undefined) this.sink.write(`${isFirst ? '"' : ',"'}${key}":${json}`)
    else this.sink.write(isFirst ? json : `,${json}`)
    if (top !== undefined) top.isEmpty = false
    if (this.depth === 1) this.argument = key
    this.key = undefined
    this.word = ''
    this.phrase = ''
  }
}
