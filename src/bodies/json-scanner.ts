import {
  Automaton,
  type CallSink,
  either,
  literal,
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
import { BACKSLASH, escapeJson, isSpace, QUOTE } from './text.ts'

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

const COMMA = 0x2c
const COLON = 0x3a
const OPEN_ARRAY = 0x5b
const CLOSE_ARRAY = 0x5d
const OPEN_OBJECT = 0x7b
const CLOSE_OBJECT = 0x7d

// What may come next, as flags.
const VALUE = 1
const KEY = 2
const AFTER_KEY = 4
const AFTER_VALUE = 8
const CLOSER = 16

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
  /** Something was mended on the way. */
  readonly repaired: boolean
  /** Returns where it stopped: at the end of the text or of the value, or before a possible marker. */
  read(text: string, from: number): number
}

/**
 * Copies one JSON value and checks it on the way. Raw control characters in strings are escaped.
 * Past a mistake it still follows strings and brackets, which is enough to find the end.
 */
export class JsonScanner implements ValueScanner {
  done = false
  valid = true
  repaired = false
  inString = false
  private expected = VALUE
  private depth = 0
  /** The bracket that closes each open container, as deep as the limit allows. */
  private readonly closers: number[] = []
  /** Inside a number, `true`, `false` or `null`. */
  private word: State | undefined
  /** After a backslash. */
  private escape: State | undefined

  constructor(
    private readonly sink: JsonSink,
    private readonly outsideStrings: Markers<unknown> = NO_MARKERS,
    private readonly insideStrings: Markers<unknown> = NO_MARKERS,
    /** How many containers stand round this value. */
    private readonly around = 0,
  ) {}

  read(text: string, from: number): number {
    let copied = from
    let at = from
    while (at < text.length && !this.done) {
      if (this.inString && this.escape === undefined) {
        at = skipPlain(text, at, this.insideStrings.firsts)
        if (at === text.length) break
      }
      if (at > from && (this.inString ? this.insideStrings : this.outsideStrings).mayBegin(text, at)) break
      const code = text.charCodeAt(at)
      if (this.inString ? code < 0x20 : code === OPEN_ARRAY || code === OPEN_OBJECT) {
        // The text so far goes first: what follows is a repair, or may pass the depth limit.
        this.sink.write(text.slice(copied, at))
        copied = this.inString ? this.repair(code, at) : at
      }
      if (this.inString) this.readInString(code)
      else if (!this.readStructure(code)) break
      at++
    }
    this.sink.write(text.slice(copied, at))
    return at
  }

  private repair(code: number, at: number): number {
    this.repaired = true
    this.sink.write((this.escape === ESCAPES.start ? '\\' : '') + escapeJson(String.fromCharCode(code)))
    return at + 1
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

  /** Returns `false` for a character that lies just past the value. */
  private readStructure(code: number): boolean {
    const isDelimiter = DELIMITERS[code] === 1
    if (this.word !== undefined && isDelimiter) {
      this.valid &&= this.word.accepts >= 0
      this.word = undefined
      this.done = this.depth === 0
      if (this.done) return false
    }
    if (!isDelimiter) this.readWord(code)
    else if (code === QUOTE) this.openString()
    else if (code === COMMA) this.expect(AFTER_VALUE, this.closers[this.depth - 1] === CLOSE_OBJECT ? KEY : VALUE)
    else if (code === COLON) this.expect(AFTER_KEY, VALUE)
    else if (code === OPEN_OBJECT) this.open(CLOSE_OBJECT, KEY)
    else if (code === OPEN_ARRAY) this.open(CLOSE_ARRAY, VALUE)
    else if (!isSpace(code)) this.close(code)
    return true
  }

  private readWord(code: number): void {
    if (this.word === undefined) this.expect(VALUE, AFTER_VALUE | CLOSER)
    this.word = WORDS.step(this.word ?? WORDS.start, code)
  }

  private openString(): void {
    this.inString = true
    this.expect(VALUE | KEY, this.expected & KEY ? AFTER_KEY : AFTER_VALUE | CLOSER)
  }

  private open(closer: number, first: number): void {
    this.expect(VALUE, first | CLOSER)
    if (this.sink.nest(this.around + this.depth + 1)) this.closers[this.depth] = closer
    this.depth++
  }

  private close(closer: number): void {
    this.expect(CLOSER, AFTER_VALUE | CLOSER)
    this.valid &&= this.closers[this.depth - 1] === closer
    this.done = --this.depth <= 0
  }

  private expect(found: number, next: number): void {
    if ((this.expected & found) === 0) this.valid = false
    this.expected = next
  }
}

const DELIMITERS = Uint8Array.from({ length: 128 }, (_, code) =>
  Number('",:[]{} \t\r\n'.includes(String.fromCharCode(code))),
)

/** Passes over the characters of a string that need no attention. */
function skipPlain(text: string, from: number, markerFirsts: Uint8Array): number {
  let at = from
  for (; at < text.length; at++) {
    const code = text.charCodeAt(at)
    if (code < 0x20 || code === QUOTE || code === BACKSLASH || markerFirsts[code & 0xff] === 1) break
  }
  return at
}
