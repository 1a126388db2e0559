import { needsEscape } from './escape.ts'
import type { Markers } from './markers.ts'
import * as strings from './strings.ts'

const { beforeLineBreaks, between, codeAt, isHalf, lengthOf } = strings

/** The most that is deferred. Anything longer is the scanner's to hold. */
const MAX_DEFERRED = 6
/** Up to this length, a delta is read a character at a time. */
const SHORT_DELTA = 16
/** A longer delta would be searched twice if it turned out to hold a marker. */
const LONG_DELTA = 1024

const MAX_STATES = 32
/** Stands for every character beyond ASCII too. */
const LAST_COLUMN = 0x7f
const COLUMNS = 0x80

// A step is a byte: the next state, times two, plus one for a special character. Or it is one of these:
const BLOCKED = -1
const UNKNOWN = -2

/** What a flow's text is: prose, whose last line breaks may be framing; a raw string; or JSON. */
export type FlowKind = 'prose' | 'raw' | 'json'

/**
 * A stretch in which text only passes through, up to the next marker. It tells how much of a text surely does:
 *    a = b\n</
 *    ^^^^^ passes, and the rest is deferred to the next delta
 */
export class Flow<Exit = unknown> {
  /** The text that each state has deferred. */
  readonly deferred = ['']
  /** What `deferredIn` says of each state and character, kept so that a short delta costs one lookup a character. */
  private readonly steps = new Int8Array(MAX_STATES * COLUMNS).fill(UNKNOWN)

  constructor(
    readonly markers: Markers<Exit>,
    readonly kind: FlowKind,
  ) {}

  /**
   * Where a delta leads from `state`: the new state times two, plus one if the delta may hold something that a string
   * has to escape. It is negative if the delta does not just pass through.
   */
  follow(state: number, delta: string): number {
    const { steps } = this
    const length = lengthOf(delta)
    if (length > SHORT_DELTA) return this.search(state, delta)
    let step = state << 1
    let special = 0
    let code = 0
    for (let at = 0; at < length; at++) {
      code = codeAt(delta, at)
      const cell = (step >> 1) * COLUMNS + Math.min(code, LAST_COLUMN)
      step = steps[cell] as number
      if (step < 0) {
        if (step === UNKNOWN) step = this.learn(cell)
        if (step === BLOCKED) return BLOCKED
      }
      special |= step
    }
    return isHalf(code) ? BLOCKED : step | (special & 1)
  }

  private search(state: number, delta: string): number {
    if (lengthOf(delta) > LONG_DELTA || isHalf(codeAt(delta, lengthOf(delta) - 1))) return BLOCKED
    return this.stepTo(this.deferredIn(this.deferred[state] + delta)) | 1
  }

  private learn(cell: number): number {
    const code = cell % COLUMNS
    const character = String.fromCharCode(code)
    const after = (next: string): string | undefined =>
      this.deferredIn(this.deferred[Math.floor(cell / COLUMNS)] + next)
    const isMixed = code === LAST_COLUMN && [character, ...this.markers.wide].some((next) => after(next) !== '')
    const isSpecial = this.kind !== 'prose' && (needsEscape(code) || character === "'" || code === LAST_COLUMN)
    const step = isMixed ? BLOCKED : this.stepTo(after(character)) | Number(isSpecial)
    this.steps[cell] = step
    return step
  }

  /** The end of the text that cannot pass yet, or `undefined` if that is more than can be deferred. */
  private deferredIn(text: string): string | undefined {
    const { markers } = this
    const marker = markers.skip(text, 0)
    const end = this.kind === 'prose' ? beforeLineBreaks(text, marker) : marker
    const fits =
      lengthOf(text) - end <= MAX_DEFERRED && (marker === lengthOf(text) || markers.isUndecided(text, marker))
    return fits ? between(text, end, lengthOf(text)) : undefined
  }

  private stepTo(text: string | undefined): number {
    const { deferred } = this
    if (text === undefined) return BLOCKED
    const known = lengthOf(text) === 0 ? 0 : deferred.indexOf(text)
    return known >= 0 ? known << 1 : deferred.length < MAX_STATES ? (deferred.push(text) - 1) << 1 : BLOCKED
  }
}
