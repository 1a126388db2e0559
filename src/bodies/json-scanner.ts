import { escapeJson, QUOTE } from '../common/index.ts'
import * as strings from '../common/strings.ts'
import * as automaton from '../scan/automaton.ts'
import { MAX_HELD, type Markers, NO_MARKERS, type State } from '../scan/index.ts'
import type { Copier } from './body.ts'
import * as grammar from './json-grammar.ts'
import type { JsonSink, ValueScanner } from './value-scanner.ts'

const { accepts, isOpen } = automaton
const { sliceOf, codeAt, endOfRun, lengthOf } = strings
const { IN_ESCAPE, IN_TEXT, JSON_GRAMMAR } = grammar

const OPEN_ARRAY = 0x5b
const OPEN_OBJECT = 0x7b

/** The inside of a string, as far as it is valid. It is bounded so that the RegExp's own stack stays small. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what a JSON string must not hold
const VALID_RUN = /[^"\\\0-\x1f]*(?:\\["\\/bfnrt][^"\\\0-\x1f]*){0,4096}/y
/** From this length on, the RegExp passes over a string faster than the automaton. */
const LONG_STRING = 12
/** A string is taken to be long once the automaton has read this far in one go. */
const LONG_STRETCH = 48

/** Copies one JSON value and checks it on the way. Raw control characters in strings are escaped. */
export class JsonScanner implements ValueScanner, Copier {
  done = false
  valid = true
  repaired = false
  state: State = grammar.BEFORE_VALUE
  private depth = 0
  /** Where reading goes on in the container at each depth that the sink has allowed. */
  private readonly containers: State[] = [0]

  constructor(
    private readonly sink: JsonSink,
    private readonly outsideStrings: Markers<unknown> = NO_MARKERS,
    private readonly insideStrings: Markers<unknown> = NO_MARKERS,
    /** How many containers stand round this value. */
    private readonly around = 0,
  ) {}

  get inString(): boolean {
    return (this.state & (IN_TEXT | IN_ESCAPE)) !== 0
  }

  get copier(): Copier | undefined {
    return this.depth > 0 ? this : undefined
  }

  copy(text: string, mayNeedEscape: boolean): number {
    const inText = (this.state & IN_TEXT) !== 0
    if (inText && !mayNeedEscape) return lengthOf(text)
    return this.advance(text, inText && lengthOf(text) > LONG_STRING ? endOfRun(VALID_RUN, text, 0) : 0)
  }

  /** What cannot be copied needs mending or ends the value, and either is for `read`. */
  convert(_text: string, from: number): number {
    return from
  }

  read(text: string, from: number): number {
    let copied = from
    let at = from
    while (at < lengthOf(text) && !this.done && (at === from || !this.isAtMarker(text, at))) {
      const code = codeAt(text, at)
      const next = JSON_GRAMMAR.step(this.state, code)
      if (isOpen(next)) this.state = next
      else if (accepts(next)) {
        if (this.isDeepest(code)) {
          this.sink.write(sliceOf(text, copied, at))
          copied = at
          if (this.sink.nest(this.around + this.depth + 1)) this.containers.push(0)
        }
        this.endStretch(code)
      } else if (code < 0x20 && this.inString) {
        this.sink.write(sliceOf(text, copied, at))
        copied = at + 1
        this.escapeControl(code)
      } else {
        this.recover()
        continue
      }
      at = this.done ? at + 1 : this.advance(text, at + 1, this.outsideStrings.firsts)
    }
    this.sink.write(sliceOf(text, copied, at))
    return at
  }

  /** Reads on while there is only copying to do, and no marker that `firsts` flags begins. */
  private advance(text: string, from: number, firsts?: Uint8Array): number {
    const length = lengthOf(text)
    let at = from
    while (at < length) {
      const limit = Math.min(length, at + LONG_STRETCH)
      at = JSON_GRAMMAR.readPlain(this, text, at, limit, firsts)
      if (at === length) break
      if (at === limit && (this.state & IN_TEXT) !== 0) {
        at = this.skipString(text, at)
        continue
      }
      const code = codeAt(text, at)
      if (firsts !== undefined && firsts[code & 0xff] === 1 && this.isAtMarker(text, at)) break
      const next = JSON_GRAMMAR.step(this.state, code)
      if (isOpen(next)) this.state = next
      else if (accepts(next) && (isOpener(code) ? !this.isDeepest(code) : this.depth > 1)) this.endStretch(code)
      else break
      at++
    }
    return at
  }

  /** Whether a character opens a container that is deeper than any before it. */
  private isDeepest(code: number): boolean {
    return isOpener(code) && this.depth + 1 === this.containers.length
  }

  /** Acts on a bracket, or on the quote that closes a string which is the whole value. */
  private endStretch(code: number): void {
    const { containers } = this
    let next: State
    if (isOpener(code)) {
      const isObject = code === OPEN_OBJECT
      if (++this.depth < containers.length) containers[this.depth] = isObject ? grammar.IN_OBJECT : grammar.IN_ARRAY
      next = isObject ? grammar.OBJECT_START : grammar.ARRAY_START
    } else {
      this.valid &&= this.depth < containers.length
      this.done = --this.depth <= 0
      next = containers[this.valid && !this.done ? this.depth : 0] as State
    }
    this.state = this.valid || this.done ? next : grammar.LOOSE_OUTSIDE_STRING
  }

  /** A character does not fit. It will be read again, unless it lies just past a word that is the whole value. */
  private recover(): void {
    const { depth, inString } = this
    this.done = depth === 0 && !inString
    this.valid &&= this.done
    if (inString) this.state = depth === 0 ? grammar.LOOSE_IN_LONE_STRING : grammar.LOOSE_IN_STRING
    else this.state = grammar.LOOSE_OUTSIDE_STRING
  }

  private escapeControl(code: number): void {
    const inEscape = (this.state & IN_ESCAPE) !== 0
    const followsBackslash = inEscape && isOpen(JSON_GRAMMAR.step(this.state, QUOTE))
    this.repaired = true
    this.sink.write((followsBackslash ? '\\' : '') + escapeJson(String.fromCharCode(code)))
    if (inEscape) this.recover()
  }

  /** A marker in a string counts only at the very end of the output, so only a string that runs on needs searching. */
  private skipString(text: string, at: number): number {
    const end = endOfRun(VALID_RUN, text, at)
    if (end < lengthOf(text) && codeAt(text, end) === QUOTE) return end
    let marker = Math.max(at, end - MAX_HELD)
    const run = sliceOf(text, 0, Math.min(lengthOf(text), end + 1))
    for (; marker < end; marker++) {
      marker = this.insideStrings.skip(run, marker)
      if (marker < end && this.insideStrings.isUndecided(text, marker))
        // The marker may begin inside an escape, which the automaton must then read from its start.
        return endOfRun(VALID_RUN, sliceOf(text, 0, marker), at)
    }
    return end
  }

  private isAtMarker(text: string, at: number): boolean {
    return this.inString ? this.insideStrings.isUndecided(text, at) : this.outsideStrings.mayBegin(text, at)
  }
}

function isOpener(code: number): boolean {
  return code === OPEN_ARRAY || code === OPEN_OBJECT
}
