import * as strings from '../common/strings.ts'
import type { State } from './automaton.ts'
import * as automaton from './automaton.ts'
import { type Match, MatchReader, type Rule } from './match.ts'
import { BEGINNING, findByNeedles, type Needle, needleSets } from './needles.ts'
import { escapeRegExp } from './pattern.ts'

const { Automaton, accepts, isOpen } = automaton
const { codeAt, lengthOf } = strings

/** The most that is ever held back in the hope of a marker, or as framing whitespace. */
export const MAX_HELD = 4096

/** How many characters `skip` looks at before it lets a possible marker be matched in full. */
export const PREFIX = 4
/** Within this distance, a loop finds a marker sooner than a search does. */
const NEARBY = 14
/** From this length on, needles may beat a RegExp. */
const LONG_TEXT = 1024

/** How the output ended: the model stopped by itself, or it was cut off. */
export type Ending = 'stop' | 'cut'

/** The markers that one mode listens for. The longest match wins, then the first rule. */
export class Markers<Exit> extends Automaton {
  /** Flags the low byte of each character that can begin a marker. */
  readonly firsts = new Uint8Array(256)
  /** The characters that the markers begin with, if they are few enough to look for one by one. */
  readonly fewFirsts: string[] | undefined
  private readonly readers: (MatchReader<Exit> | undefined)[]
  private search: RegExp | undefined = undefined
  private needles: Needle[][] | undefined = undefined

  constructor(private readonly rules: readonly Rule<Exit>[]) {
    super(rules.map(([pattern]) => pattern))
    this.readers = rules.map(() => undefined)
    const firsts = this.readsAt(this.start)
    const areFew = firsts.length <= 3 && firsts.every((first) => typeof first === 'string' && first !== '')
    this.fewFirsts = areFew ? (firsts as string[]) : undefined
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
    const limit = Math.min(lengthOf(text), at + PREFIX)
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
    let farAt = from + NEARBY
    let at = from
    for (; at < length; at++) {
      if (at === farAt && length - at > NEARBY) {
        at = this.skipFar(text, at)
        farAt = at + NEARBY
        if (at === length) break
      }
      if (firsts[codeAt(text, at) & 0xff] === 1 && this.mayBegin(text, at)) break
    }
    return at
  }

  /** Passes over text that surely holds no marker, stopping at most `PREFIX` characters short of a possible one. */
  skipFar(text: string, from: number): number {
    const length = lengthOf(text)
    let at = from
    if (length - at > LONG_TEXT) {
      this.needles ??= needleSets(this.beginnings(this.start, ''))
      for (const needles of this.needles) {
        at = findByNeedles(text, at, needles, this)
        if (this.mayBegin(text, at)) return at
      }
    }
    this.search ??= new RegExp(this.prefixSource(this.start, 0), 'g')
    this.search.lastIndex = at
    return this.search.test(text) ? Math.max(at, this.search.lastIndex - PREFIX) : length
  }

  /** The ways in which the markers begin, as far as these are fixed. */
  private beginnings(state: State, before: string): string[] {
    const reads = this.readsAt(state)
    const isFixed = reads.every((next) => typeof next === 'string' && next !== '')
    if (before.length === BEGINNING || accepts(state) || !isFixed) return [before]
    return (reads as string[]).flatMap((next) => this.beginnings(this.step(state, codeAt(next, 0)), before + next))
  }

  /** A RegExp source for the first few characters of the markers, or as many of them as the text has left. */
  private prefixSource(state: State, depth: number): string {
    if (depth === PREFIX || (depth > 0 && accepts(state))) return ''
    const branches = this.readsAt(state).flatMap((reads) => {
      if (typeof reads !== 'string') return reads.source
      if (reads === '') return []
      const rest = this.prefixSource(this.step(state, codeAt(reads, 0)), depth + 1)
      return escapeRegExp(reads) + (rest && `(?:${rest}|$)`)
    })
    return branches.join('|') || '(?!)'
  }

  private readsAt(state: State): (string | RegExp)[] {
    return [...new Set(this.rowOf(state).steps.flatMap((step) => step.reads ?? []))]
  }

  /** The marker that a text is, given the state in which it ends. */
  matched(state: State, text: string): Match<Exit> {
    const { rule } = this.rowOf(state)
    this.readers[rule] ??= new MatchReader(this.rules[rule] as Rule<Exit>)
    return this.readers[rule].read(text)
  }
}

export const NO_MARKERS: Markers<never> = new Markers([])
