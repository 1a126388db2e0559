import { needsEscape } from '../common/index.ts'
import * as strings from '../common/strings.ts'
import { type Markers, NO_MARKERS, PREFIX } from './markers.ts'

const { beforeLineBreaks, sliceOf, codeAt, find, isHalf, lengthOf } = strings

/** The most that is deferred. Anything longer is the scanner's to hold. */
const MAX_DEFERRED = 6
/** Up to this length, a delta is read a character at a time. */
const SHORT_DELTA = 16
/** A longer delta would be searched twice if it turned out to hold a marker. */
const LONG_DELTA = 1024

// What a text may hold, as flags.
export const MARKER_START = 1
/** A backtick or a tilde, which may open or close Markdown code. */
export const CODE_MARK = 2

const MAX_STATES = 32
/** Stands for every character beyond ASCII too. */
const LAST_COLUMN = 0x7f
const COLUMN_BITS = 7

// A step is a byte: the next state, times two, plus one for a special character. Or it is one of these:
const BLOCKED = -1
const UNKNOWN = -2

/** The last line breaks of `prose` may be framing, a `raw` string needs escaping, and a copier follows `json`. */
export type FlowKind = 'prose' | 'raw' | 'json'

/**
 * A stretch in which text only passes through, up to the next marker. It tells how much of a text surely does:
 *    a = b\n</
 *    ^^^^^ passes, and the rest is deferred to the next delta
 */
export class Flow<Exit = unknown> {
  /** The text that each state has deferred. */
  readonly deferred = ['']
  /** What `survey` finds in each of those. */
  readonly foundIn = [0]
  /** The same for each character, by its low byte. */
  private readonly flags: Uint8Array
  /** What `deferredIn` says of each state and character, kept so that a short delta costs one lookup a character. */
  private readonly steps = new Int8Array(MAX_STATES << COLUMN_BITS).fill(UNKNOWN)

  constructor(
    readonly markers: Markers<Exit>,
    readonly kind: FlowKind,
  ) {
    this.flags = markers.firsts.map((first, code) => first | (code === 0x60 || code === 0x7e ? CODE_MARK : 0))
  }

  /** The flags of all that a text may hold. */
  survey(text: string): number {
    const length = lengthOf(text)
    if (length > SHORT_DELTA) return this.surveyLong(text)
    const { flags } = this
    let found = 0
    for (let at = 0; at < length; at++) found |= flags[codeAt(text, at) & 0xff] as number
    return found
  }

  private surveyLong(text: string): number {
    const { fewFirsts } = this.markers
    let found = find(text, '`', 0) < 0 && find(text, '~', 0) < 0 ? 0 : CODE_MARK
    if (fewFirsts === undefined) return found | MARKER_START
    for (let at = 0; at < fewFirsts.length; at++) if (find(text, fewFirsts[at] as string, 0) >= 0) found |= MARKER_START
    return found
  }

  /**
   * Where a stretch of a delta leads from `state`: the new state times two, plus one if the delta may hold something that a string
   * has to escape. It is negative if the delta does not just pass through.
   */
  follow(state: number, delta: string, from: number, to: number): number {
    if (to - from > SHORT_DELTA) return this.search(state, delta, from, to)
    const { steps } = this
    let step = state << 1
    let special = 0
    let code = 0
    let cell = 0
    for (let at = from; at < to && step >= 0; at++) {
      code = codeAt(delta, at)
      cell = ((step >> 1) << COLUMN_BITS) | Math.min(code, LAST_COLUMN)
      step = steps[cell] as number
      special |= step
    }
    if (step !== UNKNOWN) return isHalf(code) ? BLOCKED : step | (special & 1)
    this.learn(cell)
    return this.follow(state, delta, from, to)
  }

  /** Walks only where something may be deferred, and skips the rest. */
  private search(state: number, delta: string, from: number, to: number): number {
    let step = to - from > LONG_DELTA || isHalf(codeAt(delta, to - 1)) ? BLOCKED : state << 1
    for (let at = from; at < to && step >= 0; at += PREFIX) {
      if (step >> 1 === 0) at = Math.max(at, this.passable(delta, this.markers.skipFar(delta, at)))
      if (at < to) step = this.follow(step >> 1, delta, at, Math.min(to, at + PREFIX))
    }
    return step | 1
  }

  /** How much may pass of a text that holds no marker before `end`. */
  private passable(text: string, end: number): number {
    return this.kind === 'prose' ? beforeLineBreaks(text, end) : end
  }

  private learn(cell: number): void {
    const code = cell & LAST_COLUMN
    const character = String.fromCharCode(code)
    const after = (next: string): string | undefined => this.deferredIn(this.deferred[cell >> COLUMN_BITS] + next)
    const isMixed = code === LAST_COLUMN && [character, ...this.markers.wide].some((next) => after(next) !== '')
    const isSpecial = this.kind !== 'prose' && (needsEscape(code) || code === LAST_COLUMN)
    this.steps[cell] = isMixed ? BLOCKED : this.stepTo(after(character)) | Number(isSpecial)
  }

  /** The end of the text that cannot pass yet, or `undefined` if that is more than can be deferred. */
  private deferredIn(text: string): string | undefined {
    const { markers } = this
    const length = lengthOf(text)
    const marker = markers.skip(text, 0)
    const end = this.passable(text, marker)
    const fits = length - end <= MAX_DEFERRED && (marker === length || markers.isUndecided(text, marker))
    return fits ? sliceOf(text, end, length) : undefined
  }

  private stepTo(text: string | undefined): number {
    const { deferred } = this
    if (text === undefined) return BLOCKED
    const known = deferred.indexOf(text)
    if (known >= 0) return known << 1
    if (deferred.length === MAX_STATES) return BLOCKED
    this.foundIn.push(this.survey(text))
    return (deferred.push(text) - 1) << 1
  }
}

/** For a copier that looks out for markers itself, so that only half a surrogate pair must be kept from it. */
export class FreeFlow extends Flow {
  constructor() {
    super(NO_MARKERS, 'json')
  }

  override follow(_state: number, delta: string, from: number, to: number): number {
    return to > from && isHalf(codeAt(delta, to - 1)) ? BLOCKED : 1
  }
}
