import {
  Automaton,
  type CallSink,
  type Copier,
  either,
  escapeJson,
  literal,
  MAX_HELD,
  type Markers,
  NO_MARKERS,
  oneOf,
  oneOrMore,
  optional,
  type Pattern,
  type State,
  sequence,
  zeroOrMore,
} from '../format/index.ts'
import * as strings from '../format/strings.ts'

const { between, codeAt, lengthOf } = strings

const DIGITS = oneOrMore(/[0-9]/)
export const JSON_NUMBER: Pattern = sequence(
  optional(literal('-')),
  either(literal('0'), sequence(oneOf(/[1-9]/), zeroOrMore(/[0-9]/))),
  optional(sequence(literal('.'), DIGITS)),
  optional(sequence(oneOf(/[eE]/), optional(oneOf(/[+-]/)), DIGITS)),
)
const HEX = oneOf(/[0-9a-fA-F]/)
const WORDS = new Automaton([either(JSON_NUMBER, literal('true'), literal('false'), literal('null'))])
const ESCAPES = new Automaton([either(oneOf(/["\\/bfnrt]/), sequence(literal('u'), HEX, HEX, HEX, HEX))])

const QUOTE = 0x22
const BACKSLASH = 0x5c
const COMMA = 0x2c
const COLON = 0x3a
const OPEN_ARRAY = 0x5b
const CLOSE_ARRAY = 0x5d
const OPEN_OBJECT = 0x7b
const CLOSE_OBJECT = 0x7d
const DELIMITERS = Uint8Array.from({ length: 128 }, (_, code) =>
  Number('",:[]{} \t\r\n'.includes(String.fromCharCode(code))),
)

// What may come next, as flags.
const VALUE = 1
const KEY = 2
const AFTER_KEY = 4
const AFTER_VALUE = 8
const CLOSER = 16

/** The inside of a string, as far as it is valid. It is bounded so that the RegExp's own stack stays small. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what a JSON string must not hold
const VALID_RUN = /[^"\\\0-\x1f]*(?:\\["\\/bfnrt][^"\\\0-\x1f]*){0,4096}/y
/** Once a string is this long, the RegExp passes over the rest faster than a loop. */
const LONG_STRING = 12

export type JsonSink = Pick<CallSink, 'write' | 'hold' | 'nest'>

/** A sink that keeps what is written to it, within the call's limits. */
export class HeldJson implements JsonSink {
  constructor(
    private readonly call: JsonSink,
    public text = '',
  ) {}

  write(json: string): void {
    this.text = this.call.hold(this.text, json)
  }

  hold(held: string, more: string): string {
    return this.call.hold(held, more)
  }

  nest(depth: number): boolean {
    return this.call.nest(depth)
  }
}

/** Turns the text of one array, object or other value into JSON, as it arrives. */
export interface ValueScanner {
  readonly done: boolean
  readonly valid: boolean
  readonly inString: boolean
  /** Something was mended on the way. */
  readonly repaired: boolean
  /** Set while the text may be copied as it is. */
  readonly copier: Copier | undefined
  /** Returns where it stopped: at the end of the text or of the value, or before a possible marker. */
  read(text: string, from: number): number
}

/**
 * Copies one JSON value and checks it on the way. Raw control characters in strings are escaped.
 * Past a mistake it still follows strings and brackets, which is enough to find the end.
 */
export class JsonScanner implements ValueScanner, Copier {
  done = false
  valid = true
  repaired = false
  inString = false
  private expected = VALUE
  private depth = 0
  /** The bracket that closes the container at each depth that the sink has allowed. */
  private readonly closers = [0]
  /** Inside a number, `true`, `false` or `null`. */
  private word: State | undefined = undefined
  /** After a backslash. */
  private escape: State | undefined = undefined

  constructor(
    private readonly sink: JsonSink,
    private readonly outsideStrings: Markers<unknown> = NO_MARKERS,
    private readonly insideStrings: Markers<unknown> = NO_MARKERS,
    /** How many containers stand round this value. */
    private readonly around = 0,
  ) {}

  get copier(): Copier | undefined {
    return this.depth > 0 ? this : undefined
  }

  copy(text: string, isSpecial: boolean): number {
    if (!this.inString || this.escape !== undefined) return this.advance(text, 0, NO_MARKERS.firsts)
    if (!isSpecial) return lengthOf(text)
    return this.advance(text, lengthOf(text) > LONG_STRING ? skipValid(text, 0) : 0, NO_MARKERS.firsts)
  }

  read(text: string, from: number): number {
    let copied = from
    let at = from
    while (at < lengthOf(text) && !this.done) {
      const code = codeAt(text, at)
      if (at > from && this.isAtMarker(text, at)) break
      if (this.isEventful(code)) {
        this.sink.write(between(text, copied, at))
        copied = at + this.prepareFor(code)
      }
      if (this.readCharacter(code)) at++
      if (this.depth > 0) at = this.advance(text, at, this.outsideStrings.firsts)
    }
    this.sink.write(between(text, copied, at))
    return at
  }

  /** Reads on inside a container, up to a character that is eventful or that `firsts` flags as a marker's. */
  private advance(text: string, from: number, firsts: Uint8Array): number {
    const length = lengthOf(text)
    let plainSince = from
    let at = from
    for (; at < length; at++) {
      if (!this.inString) plainSince = at
      else if (at - plainSince > LONG_STRING && this.escape === undefined) {
        at = this.skipString(text, at)
        plainSince = at
        if (at === length) break
      }
      const code = codeAt(text, at)
      if (firsts[code & 0xff] === 1 && this.isAtMarker(text, at)) break
      if (this.isEventful(code)) break
      this.readCharacter(code)
    }
    return at
  }

  /** Whether a character needs more than copying: it must be mended, nests deeper than before, or ends the value. */
  private isEventful(code: number): boolean {
    if (this.inString) return code < 0x20
    if (code === OPEN_ARRAY || code === OPEN_OBJECT) return this.depth + 1 === this.closers.length
    return (code === CLOSE_ARRAY || code === CLOSE_OBJECT) && this.depth === 1
  }

  /** Returns 1 if it has written something in the character's place. */
  private prepareFor(code: number): number {
    if (this.inString) {
      this.repaired = true
      this.sink.write((this.escape === ESCAPES.start ? '\\' : '') + escapeJson(String.fromCharCode(code)))
      return 1
    }
    if ((code === OPEN_ARRAY || code === OPEN_OBJECT) && this.sink.nest(this.around + this.depth + 1))
      this.closers.push(0)
    return 0
  }

  /** A marker in a string counts only at the very end of the output, so only a string that runs on needs searching. */
  private skipString(text: string, at: number): number {
    const end = skipValid(text, at)
    if (end < lengthOf(text) && codeAt(text, end) === QUOTE) return end
    let marker = Math.max(at, end - MAX_HELD)
    const run = between(text, 0, Math.min(lengthOf(text), end + 1))
    for (; marker < end; marker++) {
      marker = this.insideStrings.skip(run, marker)
      if (marker < end && this.isAtMarker(text, marker)) return marker
    }
    return end
  }

  private isAtMarker(text: string, at: number): boolean {
    return this.inString ? this.insideStrings.isUndecided(text, at) : this.outsideStrings.mayBegin(text, at)
  }

  /** Returns `false` for a character that lies just past the value. */
  private readCharacter(code: number): boolean {
    if (this.inString) this.readInString(code)
    else if (code >= 128 || DELIMITERS[code] === 0) this.readWord(code)
    else if (this.word !== undefined && this.endWord(this.word)) return false
    else this.readDelimiter(code)
    return true
  }

  private readInString(code: number): void {
    if (this.escape !== undefined) {
      const state = ESCAPES.step(this.escape, code)
      this.escape = state.open ? state : undefined
      if (state.open || state.accepts >= 0) return
      this.valid = false
    }
    if (code === BACKSLASH) this.escape = ESCAPES.start
    else if (code === QUOTE) {
      this.inString = false
      this.done = this.depth === 0
    }
  }

  private readWord(code: number): void {
    if (this.word === undefined) this.expect(VALUE, AFTER_VALUE | CLOSER)
    this.word = WORDS.step(this.word ?? WORDS.start, code)
  }

  /** Returns whether the word was the whole value. */
  private endWord(word: State): boolean {
    this.valid &&= word.accepts >= 0
    this.word = undefined
    this.done = this.depth === 0
    return this.done
  }

  private readDelimiter(code: number): void {
    if (code <= 0x20) return
    if (code === QUOTE) {
      this.inString = true
      this.expect(VALUE | KEY, this.expected & KEY ? AFTER_KEY : AFTER_VALUE | CLOSER)
    } else if (code === COMMA) this.expect(AFTER_VALUE, this.closer === CLOSE_OBJECT ? KEY : VALUE)
    else if (code === COLON) this.expect(AFTER_KEY, VALUE)
    else if (code === OPEN_OBJECT) this.open(CLOSE_OBJECT, KEY)
    else if (code === OPEN_ARRAY) this.open(CLOSE_ARRAY, VALUE)
    else this.close(code)
  }

  private get closer(): number | undefined {
    return this.closers[this.depth]
  }

  private open(closer: number, first: number): void {
    this.expect(VALUE, first | CLOSER)
    if (++this.depth < this.closers.length) this.closers[this.depth] = closer
  }

  private close(closer: number): void {
    this.expect(CLOSER, AFTER_VALUE | CLOSER)
    this.valid &&= this.closer === closer
    this.done = --this.depth <= 0
  }

  private expect(found: number, next: number): void {
    if ((this.expected & found) === 0) this.valid = false
    this.expected = next
  }
}

function skipValid(text: string, from: number): number {
  VALID_RUN.lastIndex = from
  VALID_RUN.test(text)
  return VALID_RUN.lastIndex
}
