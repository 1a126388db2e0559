import { Automaton, type State } from './automaton.ts'
import { escapeRegExp, type Holes, type Pattern } from './pattern.ts'
import * as strings from './strings.ts'

const { between, codeAt, find, lengthOf } = strings

/** The most that is ever held back in the hope of a marker, or as framing whitespace. */
export const MAX_HELD = 4096

/** How many characters `skip` looks at before it lets a possible marker be matched in full. */
const GLANCE = 4
/** From this length on, a RegExp finds the next possible marker sooner than a loop does. */
const LONG_TEXT = 16
/** First characters that are this far apart on average are found faster one by one. */
const SPARSE = 32
/** Below this length, one RegExp is faster than a search for each of several characters. */
const VERY_LONG_TEXT = 4096

/** How the output ended: the model stopped by itself, or it was cut off. */
export type Ending = 'stop' | 'cut'

/** A marker, and what it means to the mode that listens for it. */
export type Rule<Exit> = readonly [Pattern, Exit]

export interface Match<Exit> {
  readonly exit: Exit
  /** The marker as the model wrote it, less what was only looked ahead at. */
  text: string
  readonly holes: Holes
}

/** Every match has all the keys, so that all have one shape. */
const NO_HOLES: Holes = {
  name: undefined,
  key: undefined,
  type: undefined,
  index: undefined,
  id: undefined,
  ahead: undefined,
}

/** The markers that one mode listens for. The longest match wins, then the first rule. */
export class Markers<Exit> extends Automaton {
  /** Flags the low byte of each character that can begin a marker. */
  readonly firsts = new Uint8Array(256)
  /** The characters that the markers begin with, if they are few and rare enough to look for one by one. */
  private readonly fewFirsts: string[] | undefined
  private readonly readers: (RegExp | undefined)[] = []
  private search: RegExp | undefined = undefined

  constructor(private readonly rules: readonly Rule<Exit>[]) {
    super(rules.map(([pattern]) => pattern))
    const firsts = [...new Set(this.start.steps.map((step) => step.reads))]
    this.fewFirsts =
      firsts.length <= 3 && firsts.every((first) => typeof first === 'string' && first > ' ')
        ? (firsts as string[])
        : undefined
    for (const reads of firsts) {
      if (reads instanceof RegExp) this.firsts.fill(1)
      else if (reads) this.firsts[reads.charCodeAt(0) & 0xff] = 1
    }
  }

  /** Whether the text from `at` to its end is the start of a marker, and no more. */
  isUndecided(text: string, at: number): boolean {
    let state = this.start
    for (let next = at; next < lengthOf(text) && state.open; next++) state = this.step(state, codeAt(text, next))
    return state.open
  }

  /** Whether the first few characters at `at` agree with some marker. */
  mayBegin(text: string, at: number): boolean {
    if (this.firsts[codeAt(text, at) & 0xff] === 0) return false
    const limit = Math.min(lengthOf(text), at + GLANCE)
    let state = this.start
    for (let next = at; next < limit && state.open && state.accepts < 0; next++) {
      state = this.step(state, codeAt(text, next))
    }
    return state.open || state.accepts >= 0
  }

  /** The first place from `from` on where a marker may begin, or the text's length. */
  skip(text: string, from: number): number {
    const { firsts } = this
    const length = lengthOf(text)
    let at = length - from < LONG_TEXT ? from : this.leap(text, from)
    while (at < length && (firsts[codeAt(text, at) & 0xff] === 0 || !this.mayBegin(text, at))) at++
    return at
  }

  /** Passes over text that surely holds no marker, stopping at most a few characters short of one. */
  private leap(text: string, from: number): number {
    let at = from
    const { fewFirsts } = this
    const hopsPay = fewFirsts !== undefined && (fewFirsts.length === 1 || lengthOf(text) - from > VERY_LONG_TEXT)
    for (let hops = 0; hopsPay && hops * SPARSE <= at - from + SPARSE; hops++) {
      at = nearest(text, fewFirsts, at)
      if (at === lengthOf(text) || this.mayBegin(text, at)) return at
      at++
    }
    this.search ??= new RegExp(this.beginnings(this.start, GLANCE), 'g')
    this.search.lastIndex = at
    return Math.max(at, this.search.test(text) ? this.search.lastIndex - GLANCE : lengthOf(text) - GLANCE + 1)
  }

  /** A RegExp source for the first `depth` characters of the markers, as far as these are fixed. */
  private beginnings(state: State, depth: number): string {
    const reads = new Set(state.steps.map((step) => step.reads))
    const characters = [...reads].filter((read): read is string => typeof read === 'string' && read !== '')
    if (depth === 0 || state.accepts >= 0 || characters.length < reads.size) return ''
    const branches = characters.map(
      (character) => escapeRegExp(character) + this.beginnings(this.step(state, codeAt(character, 0)), depth - 1),
    )
    return `(?:${branches.join('|') || '(?!)'})`
  }

  /** Reads the holes of a text that a rule matched. */
  matched(rule: number, text: string): Match<Exit> {
    const [pattern, exit] = this.rules[rule] as Rule<Exit>
    if (pattern.holes.length === 0) return { exit, text, holes: NO_HOLES }
    this.readers[rule] ??= new RegExp(`^${pattern.source}$`)
    const groups = this.readers[rule].exec(text) as RegExpExecArray
    const holes = { ...NO_HOLES }
    for (let group = 1; group < groups.length && holes.ahead === undefined; group++) {
      const value = groups[group]
      if (value !== undefined) holes[pattern.holes[group - 1] as keyof Holes] = value
    }
    return { exit, text: between(text, 0, lengthOf(text) - lengthOf(holes.ahead ?? '')), holes }
  }
}

/** The first of these characters from `from` on. Several are sought in growing windows, lest a rare one be sought far and often. */
function nearest(text: string, characters: string[], from: number): number {
  const length = lengthOf(text)
  if (characters.length === 1) {
    const found = find(text, characters[0] as string, from)
    return found < 0 ? length : found
  }
  for (let start = from, size = SPARSE; start < length; start += size, size *= 2) {
    let end = Math.min(length, start + size)
    const last = end
    for (const character of characters) {
      const found = find(between(text, 0, end), character, start)
      if (found >= 0) end = found
    }
    if (end < last) return end
  }
  return length
}

export const NO_MARKERS: Markers<never> = new Markers([])
