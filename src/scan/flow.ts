import { needsEscape } from '../common/index.ts'
import * as strings from '../common/strings.ts'
import { type Markers, NO_MARKERS, PREFIX } from './markers.ts'
import { escapeRegExp } from './pattern.ts'

const { beforeLineBreaks, sliceOf, codeAt, find, isHalf, lengthOf } = strings

/** The most that a shortcut holds. Anything longer is the scanner's to hold. */
const LONGEST_HELD = 6
/** Up to this length, a delta is read a character at a time. */
export const SHORT_DELTA = 16
/** Up to this length, one RegExp is faster than a search for each character. */
const MIDDLE_DELTA = 40
/** A longer delta would be searched twice if it turned out to contain a marker. */
const LONG_DELTA = 1024

// What a text may contain, as flags.
export const MARKER_START = 1
/** A mark of Markdown code, or a `{` or `<`, with which most calls begin. */
export const SIGN = 2
/** Every text has this flag. */
export const ANY_TEXT = 4

const SIGNS = '`~{<'
const ANY_SIGN = new RegExp(`[${SIGNS}]`)

export const hasSign = (text: string): boolean => ANY_SIGN.test(text)

const MAX_STATES = 32
/** Stands for every character beyond ASCII too. */
const LAST_COLUMN = 0x7f
const COLUMN_BITS = 7

// A step is a byte: the next state, times two, plus one if the character needs escaping. Or it is one of these:
const BLOCKED = -1
const UNKNOWN = -2

/** The last line breaks of `prose` may be framing, a `raw` string needs escaping, and a copier follows `json`. */
export type FlowKind = 'prose' | 'raw' | 'json'

/**
 * A table that tells how much of a delta surely passes through a mode, as no part of a marker:
 *    a = b\n</
 *    ^^^^^ passes, and the rest is held until the next delta
 */
export class Flow<Exit = unknown> {
  /** The text that is held in each state. State 0 holds none. */
  readonly held = ['']
  /** The flags of each character, by its low byte. */
  readonly flags: Uint8Array
  /** The characters that have flags, if they are few. */
  private readonly sought: { each: string[]; any: RegExp } | undefined
  /** What `heldIn` says of each state and character, kept so that a short delta costs one lookup a character. */
  private readonly steps = new Int8Array(MAX_STATES << COLUMN_BITS).fill(UNKNOWN)

  constructor(
    readonly markers: Markers<Exit>,
    readonly kind: FlowKind,
  ) {
    const { firsts, fewFirsts } = markers
    const each = fewFirsts && [...new Set([...fewFirsts, ...SIGNS])]
    this.sought = each && { each, any: new RegExp(`[${escapeRegExp(each.join(''))}]`) }
    this.flags = firsts.map((first, code) => ANY_TEXT | first | (hasSign(String.fromCharCode(code)) ? SIGN : 0))
  }

  /** A copy of the flags, in which the characters that these texts begin with have one more. */
  flagsWith(texts: readonly string[], flag: number): Uint8Array {
    const flags = this.flags.slice()
    for (const text of texts) (flags[codeAt(text, 0) & 0xff] as number) |= flag
    return flags
  }

  /** The flags of a text that is too long for a loop. It may be given some that it lacks. */
  flagsInLong(text: string): number {
    const { sought, markers } = this
    const all = ANY_TEXT | SIGN | MARKER_START
    if (sought === undefined) return all
    if (lengthOf(text) <= MIDDLE_DELTA) return sought.any.test(text) ? all : ANY_TEXT
    let found = ANY_TEXT
    for (let index = 0; index < sought.each.length; index++) {
      const character = sought.each[index] as string
      const at = find(text, character, 0)
      if (at < 0) continue
      const flags = this.flags[codeAt(character, 0) & 0xff] as number
      if (flags & MARKER_START && (find(text, character, at + 1) >= 0 || markers.mayBegin(text, at))) return all
      found |= flags & SIGN
    }
    return found
  }

  /** The step that a stretch of a delta makes from `state`. It is negative if the delta does not just pass through. */
  follow(state: number, delta: string, from: number, to: number): number {
    if (to - from > SHORT_DELTA) return this.search(state, delta, from, to)
    const { steps } = this
    let step = state << 1
    let escapes = 0
    let code = 0
    let cell = 0
    for (let at = from; at < to && step >= 0; at++) {
      code = codeAt(delta, at)
      cell = ((step >> 1) << COLUMN_BITS) | Math.min(code, LAST_COLUMN)
      step = steps[cell] as number
      escapes |= step
    }
    if (step !== UNKNOWN) return isHalf(code) ? BLOCKED : step | (escapes & 1)
    this.learn(cell)
    return this.follow(state, delta, from, to)
  }

  /** Walks only where something may be held, and skips the rest. */
  private search(state: number, delta: string, from: number, to: number): number {
    let step = to - from > LONG_DELTA || isHalf(codeAt(delta, to - 1)) ? BLOCKED : state << 1
    for (let at = from; at < to && step >= 0; at += PREFIX) {
      if (step >> 1 === 0) at = Math.max(at, this.passable(delta, this.markers.skipFar(delta, at)))
      if (at < to) step = this.follow(step >> 1, delta, at, Math.min(to, at + PREFIX))
    }
    return step | 1
  }

  /** How much may pass of a text that has no marker before `end`. */
  private passable(text: string, end: number): number {
    return this.kind === 'prose' ? beforeLineBreaks(text, end) : end
  }

  private learn(cell: number): void {
    const code = cell & LAST_COLUMN
    const character = String.fromCharCode(code)
    const after = (next: string): string | undefined => this.heldIn(this.held[cell >> COLUMN_BITS] + next)
    // One column serves all wide characters, so it blocks if any of them would be held.
    const isBlocked = code === LAST_COLUMN && [character, ...this.markers.wide].some((next) => after(next) !== '')
    const mayNeedEscape = this.kind !== 'prose' && (needsEscape(code) || code === LAST_COLUMN)
    this.steps[cell] = isBlocked ? BLOCKED : this.stepTo(after(character)) | Number(mayNeedEscape)
  }

  /** The end of the text that cannot pass yet, or `undefined` if that is more than can be held. */
  private heldIn(text: string): string | undefined {
    const { markers } = this
    const length = lengthOf(text)
    const marker = markers.skip(text, 0)
    const end = this.passable(text, marker)
    const fits = length - end <= LONGEST_HELD && (marker === length || markers.isUndecided(text, marker))
    return fits ? sliceOf(text, end, length) : undefined
  }

  private stepTo(text: string | undefined): number {
    const { held } = this
    if (text === undefined) return BLOCKED
    const known = held.indexOf(text)
    if (known >= 0) return known << 1
    if (held.length === MAX_STATES) return BLOCKED
    return (held.push(text) - 1) << 1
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
