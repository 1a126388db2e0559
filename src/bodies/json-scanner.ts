import { BACKSLASH, QUOTE } from '../common/index.ts'
import * as strings from '../common/strings.ts'
import * as automaton from '../scan/automaton.ts'
import { MAX_HELD, type Markers, NO_MARKERS, type State } from '../scan/index.ts'
import type { Cause, Copier } from './body.ts'
import * as grammar from './json-grammar.ts'
import { JsonMender, type Mended } from './json-mends.ts'
import type { JsonSink, ValueScanner } from './value-scanner.ts'

const { accepts, isOpen } = automaton
const { sliceOf, codeAt, endOfRun, isSpace, lengthOf } = strings
const { IN_ESCAPE, IN_TEXT, JSON_GRAMMAR } = grammar

const OPEN_ARRAY = 0x5b
const OPEN_OBJECT = 0x7b
const COMMA = 0x2c

/** The inside of a string, as far as it is valid. It is bounded so that the RegExp's own stack stays small. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what a JSON string must not hold
const VALID_RUN = /[^"\\\0-\x1f]*(?:\\["\\/bfnrt][^"\\\0-\x1f]*){0,4096}/y
/** From this length on, the RegExp passes over a string faster than the automaton. */
const LONG_STRING = 12
/** A string is taken to be long once the automaton has read this far in one go. */
const LONG_STRETCH = 48

/** Copies one JSON value and checks it on the way. A character that does not fit goes to a mender. */
export class JsonScanner<Exit = never> implements ValueScanner, Copier, Mended {
  done = false
  valid = true
  /** Where the first slip stands or, if the value is not valid, the one that could not be mended. */
  cause: Cause | undefined = undefined
  /** The keys so far, if the value is a call's arguments. */
  readonly keys: string[] = []
  state: State = grammar.BEFORE_VALUE
  private depth = 0
  /** Where reading goes on in the container at each depth that the sink has allowed. */
  private readonly containers: State[] = [0]
  /** A comma that may prove to trail, or a `\u` escape that may prove to be none, less its backslash. */
  private doubtful = ''
  private key = ''
  /** Where in the present text the key that is being read goes on, or -1. */
  private keyFrom = -1
  private mender: JsonMender | undefined = undefined
  private latestSlip: Cause | undefined = undefined

  constructor(
    private readonly sink: JsonSink,
    private readonly outsideStrings: Markers<Exit> = NO_MARKERS,
    readonly insideStrings: Markers<Exit> = NO_MARKERS,
    /** How many containers stand round this value. With none it is the arguments, whose last brace is the owner's to write. */
    private readonly around = 1,
  ) {}

  get inString(): boolean {
    return (this.state & (IN_TEXT | IN_ESCAPE)) !== 0
  }

  /** Past a mistake, what seems a string may come of a stray quote, and must not hide the call's closer. */
  get markers(): Markers<Exit> {
    return this.inString && this.valid ? this.insideStrings : this.outsideStrings
  }

  get inEscape(): boolean {
    return (this.state & IN_ESCAPE) !== 0
  }

  get repaired(): string | undefined {
    return this.mender?.problem || undefined
  }

  get unwritten(): string {
    return this.doubtful + (this.mender?.held ?? '')
  }

  get copier(): Copier | undefined {
    return this.depth > 0 && this.valid && (this.mender === undefined || !this.mender.isBusy) ? this : undefined
  }

  get closers(): string {
    const open = this.valid && this.depth < this.containers.length ? this.containers.slice(1, this.depth + 1) : []
    return open.map(closerOf).join('')
  }

  get lastCloser(): string | undefined {
    const { containers, depth } = this
    const inner = containers[depth + 1]
    return this.state === containers[depth] && inner !== undefined ? closerOf(inner) : undefined
  }

  copy(text: string, mayNeedEscape: boolean): number {
    const inText = (this.state & IN_TEXT) !== 0
    let end = lengthOf(text)
    if (!inText || mayNeedEscape)
      end = this.advance(text, inText && end > LONG_STRING ? endOfRun(VALID_RUN, text, 0) : 0)
    if (this.keyFrom >= 0) this.extendKey(text, end)
    return end
  }

  release(json: string): string {
    const { doubtful, state } = this
    const length = lengthOf(json)
    const last = length === 0 ? 0 : codeAt(json, length - 1)
    const isSure = (state & IN_TEXT) !== 0 || ((state & IN_ESCAPE) === 0 && last !== COMMA && last > 0x20)
    if (!isSure) return this.holdEnd(json)
    if (lengthOf(doubtful) === 0) return json
    this.doubtful = ''
    return doubtful + json
  }

  private holdEnd(json: string): string {
    const { doubtful } = this
    const from = this.doubtfulFrom(json)
    if (from < 0 && lengthOf(doubtful) === 0) return json
    this.doubtful = from < 0 ? this.sink.hold(doubtful, json) : sliceOf(json, from, lengthOf(json))
    return from < 0 ? '' : doubtful + sliceOf(json, 0, from)
  }

  /** What cannot be copied needs mending or ends the value, and either is for `read`. */
  convert(_text: string, from: number): number {
    return from
  }

  read(text: string, from: number, origin: number): number {
    let at = from
    do {
      if (this.mender?.isBusy) at = this.mender.read(text, at)
      else if (this.fits(codeAt(text, at))) at = this.pass(text, at)
      else at += this.mend(codeAt(text, at), origin + at)
    } while (at < lengthOf(text) && !this.done && !this.isAtMarker(text, at))
    return at
  }

  closeUp(position: number): void {
    if (this.done) return
    this.mender ??= new JsonMender(this)
    this.mender.closeUp()
    if (this.valid && !(this.done && this.cause)) this.cause = this.causeAt(position, position)
    this.sink.write(this.doubtful)
    this.doubtful = ''
  }

  allows(character: string): boolean {
    return this.fits(codeAt(character, 0))
  }

  feed(json: string): void {
    for (let at = 0; at < lengthOf(json) && !this.done; ) at = this.pass(json, at)
  }

  dropComma(): boolean {
    if (this.doubtful === '' || this.depth >= this.containers.length) return false
    this.doubtful = ''
    this.state = this.containers[this.depth] as State
    return true
  }

  keepBackslash(): void {
    const letters = this.doubtful
    this.doubtful = ''
    while (this.inEscape) this.state = JSON_GRAMMAR.step(this.state, letters === '' ? BACKSLASH : 0x30)
    this.sink.write(`\\${letters}`)
  }

  giveUp(text: string): void {
    if (this.valid) this.cause = this.latestSlip
    this.valid = false
    this.state = this.depth > 0 ? grammar.LOOSE_IN_CONTAINER : grammar.LOOSE_IN_WORD
    this.sink.write(this.doubtful)
    this.doubtful = ''
    this.feed(text)
  }

  private fits(code: number): boolean {
    const next = JSON_GRAMMAR.step(this.state, code)
    return isOpen(next) || accepts(next)
  }

  /** Sends a character that fits, and as many after it as need only be copied. */
  private pass(text: string, from: number): number {
    const code = codeAt(text, from)
    const next = JSON_GRAMMAR.step(this.state, code)
    if (this.keyFrom >= 0) this.keyFrom = from
    if (isOpen(next)) this.state = next
    else {
      if (this.isDeepest(code) && this.sink.nest(this.around + this.depth + 1)) this.containers.push(0)
      this.endStretch(text, from)
    }
    const end = this.done ? from + 1 : this.advance(text, from + 1, this.outsideStrings.firsts)
    if (this.keyFrom >= 0) this.extendKey(text, end)
    const isLastBrace = this.done && this.valid && this.around === 0
    if (!isLastBrace) this.sink.write(this.release(sliceOf(text, from, end)))
    return end
  }

  /** Reads on while there is only copying to do, and no marker that `firsts` flags begins. */
  private advance(text: string, from: number, firsts?: Uint8Array): number {
    const length = lengthOf(text)
    let at = from
    while (at < length) {
      const limit = Math.min(length, at + LONG_STRETCH)
      at = JSON_GRAMMAR.readPlain(this, text, at, limit, firsts)
      if (at === length) break
      if (at === limit && (this.state & IN_TEXT) !== 0 && this.valid) {
        at = this.skipString(text, at)
        continue
      }
      const code = codeAt(text, at)
      if (firsts !== undefined && firsts[code & 0xff] === 1 && this.isAtMarker(text, at)) break
      const next = JSON_GRAMMAR.step(this.state, code)
      if (isOpen(next)) this.state = next
      else if (accepts(next) && this.staysInside(code)) this.endStretch(text, at)
      else break
      at++
    }
    return at
  }

  /** Whether the character that ends a stretch neither ends the value nor opens a deeper container than any before. */
  private staysInside(code: number): boolean {
    return isOpener(code) ? !this.isDeepest(code) : this.depth > (code === QUOTE ? 0 : 1)
  }

  private isDeepest(code: number): boolean {
    return isOpener(code) && this.depth + 1 === this.containers.length
  }

  /** Acts on a bracket, or on a quote of an argument's key or of a string that is the whole value. */
  private endStretch(text: string, at: number): void {
    const { containers } = this
    const code = codeAt(text, at)
    let next: State
    if (isOpener(code)) {
      const kind =
        code === OPEN_ARRAY ? grammar.ARRAY : this.depth + this.around === 0 ? grammar.ARGUMENTS : grammar.OBJECT
      if (++this.depth < containers.length) containers[this.depth] = kind.more
      next = kind.first
    } else if (code === QUOTE && this.depth > 0) next = this.crossKey(text, at)
    else {
      this.valid &&= this.depth < containers.length
      this.done = --this.depth <= 0
      next = containers[this.valid && !this.done ? this.depth : 0] as State
    }
    this.state = this.valid || this.done ? next : grammar.LOOSE_IN_CONTAINER
  }

  private crossKey(text: string, at: number): State {
    if (this.keyFrom < 0) {
      this.keyFrom = at + 1
      return grammar.IN_KEY
    }
    this.keys.push(this.key + sliceOf(text, this.keyFrom, at))
    this.key = ''
    this.keyFrom = -1
    return grammar.AFTER_KEY
  }

  private extendKey(text: string, end: number): void {
    this.key += sliceOf(text, this.keyFrom, end)
    this.keyFrom = 0
  }

  /** Where the end of the text begins that a mend may have to take back: -1 if before the text. */
  private doubtfulFrom(json: string): number {
    const length = lengthOf(json)
    if (this.inEscape) return codeAt(json, length - 1) === BACKSLASH ? length : json.lastIndexOf('u')
    let last = length - 1
    while (last >= 0 && isSpace(codeAt(json, last))) last--
    return last < 0 || (codeAt(json, last) === COMMA && this.valid) ? last : length
  }

  /** A character does not fit. Returns 1 if it is dealt with, and 0 if it is to be read again. */
  private mend(code: number, position: number): number {
    // It may lie just past a word that is the whole value.
    this.done = this.depth === 0 && accepts(this.state)
    if (this.done) return 0
    this.mender ??= new JsonMender(this)
    this.latestSlip = this.causeAt(this.inEscape ? position - this.doubtful.length - 1 : position, position + 1)
    this.cause ??= this.latestSlip
    const used = this.mender.begin(code)
    if (used >= 0) return used
    // What went wrong is mostly the character before, such as a quote that should have been escaped.
    this.latestSlip = this.causeAt(position - 1, position + 1)
    this.giveUp('')
    return 0
  }

  private causeAt(start: number, end: number): Cause {
    return { start, end, argument: this.keys.at(-1) }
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
    return this.inString && this.valid
      ? this.insideStrings.isUndecided(text, at)
      : this.outsideStrings.mayBegin(text, at)
  }
}

function isOpener(code: number): boolean {
  return code === OPEN_ARRAY || code === OPEN_OBJECT
}

function closerOf(container: State): string {
  return container === grammar.ARRAY.more ? ']' : '}'
}
