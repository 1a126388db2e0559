import type { State } from './automaton.ts'
import * as automaton from './automaton.ts'
import { type Match, MatchReader, type Rule } from './match.ts'
import { escapeRegExp } from './pattern.ts'
import * as strings from './strings.ts'

const { Automaton, accepts, isOpen } = automaton
const { between, codeAt, find, lengthOf } = strings

/** The most that is ever held back in the hope of a marker, or as framing whitespace. */
export const MAX_HELD = 4096

/** How many characters `skip` looks at before it lets a possible marker be matched in full. */
export const GLANCE = 4
/** Within this distance, a loop finds a marker sooner than a search does. */
const NEARBY = 14
/** From this length on, searching for the markers' first characters one by one may beat a RegExp, … */
const LONG_TEXT = 256
/** … if they are this far apart on average. */
const SPARSE = 48

/** How the output ended: the model stopped by itself, or it was cut off. */
export type Ending = 'stop' | 'cut'

/** The markers that one mode listens for. The longest match wins, then the first rule. */
export class Markers<Exit> extends Automaton {
  /** Flags the low byte of each character that can begin a marker. */
  readonly firsts = new Uint8Array(256)
  /** The characters that the markers begin with, if they are few and rare enough to look for one by one. */
  readonly fewFirsts: string[] | undefined
  private readonly readers: (MatchReader<Exit> | undefined)[]
  private readonly searches: (RegExp | undefined)[] = [undefined, undefined]

  constructor(private readonly rules: readonly Rule<Exit>[]) {
    super(rules.map(([pattern]) => pattern))
    this.readers = rules.map(() => undefined)
    const firsts = [...new Set(this.rowOf(this.start).steps.map((step) => step.reads))]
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
    for (let next = at; next < lengthOf(text) && isOpen(state); next++) state = this.step(state, codeAt(text, next))
    return isOpen(state)
  }

  /** Whether the first few characters at `at` agree with some marker. */
  mayBegin(text: string, at: number): boolean {
    if (this.firsts[codeAt(text, at) & 0xff] === 0) return false
    const limit = Math.min(lengthOf(text), at + GLANCE)
    let state = this.start
    for (let next = at; next < limit && isOpen(state) && !accepts(state); next++) {
      state = this.step(state, codeAt(text, next))
    }
    return isOpen(state) || accepts(state)
  }

  /** The first place from `from` on where a marker may begin, or the text's length. */
  skip(text: string, from: number): number {
    const { firsts } = this
    const length = lengthOf(text)
    let leapAt = from + NEARBY
    let at = from
    for (; at < length; at++) {
      if (at === leapAt && length - at > NEARBY) {
        at = this.leap(text, at)
        leapAt = at + NEARBY
        if (at === length) break
      }
      if (firsts[codeAt(text, at) & 0xff] === 1 && this.mayBegin(text, at)) break
    }
    return at
  }

  /** Passes over text that surely holds no marker, stopping at most `GLANCE` characters short of a possible one. */
  leap(text: string, from: number): number {
    const { fewFirsts } = this
    const length = lengthOf(text)
    const isLong = length - from > LONG_TEXT
    const hopsPay = isLong && fewFirsts !== undefined
    let at = from
    for (let hops = 0; hopsPay && hops * SPARSE <= at - from + SPARSE; hops++) {
      at = nearest(text, fewFirsts, at)
      if (at === length || this.mayBegin(text, at)) return at
      at++
    }
    const search = this.searches[Number(isLong)] ?? this.compileSearch(isLong)
    search.lastIndex = at
    return Math.max(at, search.test(text) ? search.lastIndex - GLANCE : isLong ? length - GLANCE : length)
  }

  /** Looking out for the end of the text spares a loop over a short one's last characters, but slows a long one. */
  private compileSearch(isLong: boolean): RegExp {
    const search = new RegExp(this.beginnings(this.start, 0, isLong ? '' : '|$'), 'g')
    this.searches[Number(isLong)] = search
    return search
  }

  /** A RegExp source for the first few characters of the markers. */
  private beginnings(state: State, depth: number, orEnd: string): string {
    if (depth === GLANCE || (depth > 0 && accepts(state))) return ''
    const branches = [...new Set(this.rowOf(state).steps.map((step) => step.reads))].flatMap((reads) => {
      if (typeof reads !== 'string') return reads?.source ?? []
      if (reads === '') return []
      const rest = this.beginnings(this.step(state, codeAt(reads, 0)), depth + 1, orEnd)
      return escapeRegExp(reads) + (rest && `(?:${rest}${orEnd})`)
    })
    return branches.join('|') || '(?!)'
  }

  /** The marker that a text is, given the state in which it ends. */
  matched(state: State, text: string): Match<Exit> {
    const { rule } = this.rowOf(state)
    this.readers[rule] ??= new MatchReader(this.rules[rule] as Rule<Exit>)
    return this.readers[rule].read(text)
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
