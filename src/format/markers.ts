import { Automaton, type State } from './automaton.ts'
import { escapeRegExp, type Holes, type Pattern } from './pattern.ts'

/** The most that is ever held back in the hope of a marker, or as framing whitespace. */
export const MAX_HELD = 4096

/** How many characters `skip` looks at before it lets a possible marker be matched in full. */
const GLANCE = 4
/** From this length on, a RegExp finds the next possible marker sooner than a loop does. */
const LONG_TEXT = 48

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

const NO_HOLES: Holes = {}

/** The markers that one mode listens for. The longest match wins, then the first rule. */
export class Markers<Exit> extends Automaton {
  /** Flags the low byte of each character that can begin a marker. */
  readonly firsts = new Uint8Array(256)
  private readonly readers: (RegExp | undefined)[] = []
  private search: RegExp | undefined

  constructor(private readonly rules: readonly Rule<Exit>[]) {
    super(rules.map(([pattern]) => pattern))
    for (const { reads } of this.start.steps) {
      if (reads instanceof RegExp) this.firsts.fill(1)
      else if (reads) this.firsts[reads.charCodeAt(0) & 0xff] = 1
    }
  }

  /** The marker at `at`, or the state reached if the text ran out undecided and no `ending` settles it. */
  match(text: string, at: number, ending?: Ending): Match<Exit> | State | undefined {
    const limit = Math.min(text.length, at + MAX_HELD)
    let state = this.start
    let rule = -1
    let end = at
    for (let next = at; state.open && next < limit; ) {
      state = this.step(state, text.charCodeAt(next++))
      if (state.accepts < 0) continue
      rule = state.accepts
      end = next
    }
    if (state.open && text.length - at < MAX_HELD) {
      if (ending === undefined) return state
      const last = ending === 'stop' ? this.stepEnd(state).accepts : -1
      if (last >= 0) return this.matched(last, text.slice(at))
    }
    return rule < 0 ? undefined : this.matched(rule, text.slice(at, end))
  }

  /** Carries an undecided match on through `text`. The state is closed once the match is decided. */
  advance(from: State, text: string): State {
    let state = from
    for (let at = 0; state.open && at < text.length; at++) state = this.step(state, text.charCodeAt(at))
    return state
  }

  /** Whether the first few characters at `at` agree with some marker. */
  mayBegin(text: string, at: number): boolean {
    if (this.firsts[text.charCodeAt(at) & 0xff] === 0) return false
    const limit = Math.min(text.length, at + GLANCE)
    let state = this.start
    for (let next = at; next < limit && state.open && state.accepts < 0; next++) {
      state = this.step(state, text.charCodeAt(next))
    }
    return state.open || state.accepts >= 0
  }

  /** The first place from `from` on where a marker may begin, or the text's length. */
  skip(text: string, from: number): number {
    let at = text.length - from < LONG_TEXT ? from : this.leap(text, from)
    while (at < text.length && !this.mayBegin(text, at)) at++
    return at
  }

  /** Passes over text that surely holds no marker, stopping short of the last few characters. */
  private leap(text: string, from: number): number {
    this.search ??= new RegExp(`(?=${this.beginnings(this.start, GLANCE)})`, 'g')
    this.search.lastIndex = from
    return this.search.test(text) ? this.search.lastIndex : text.length - GLANCE
  }

  /** A RegExp source for the first `depth` characters of the markers, as far as these are fixed. */
  private beginnings(state: State, depth: number): string {
    const reads = new Set(state.steps.map((step) => step.reads))
    const characters = [...reads].filter((read): read is string => typeof read === 'string' && read !== '')
    if (depth === 0 || state.accepts >= 0 || characters.length < reads.size) return ''
    const branches = characters.map(
      (character) => escapeRegExp(character) + this.beginnings(this.step(state, character.charCodeAt(0)), depth - 1),
    )
    return branches.length > 0 ? `(?:${branches.join('|')})` : '(?!)'
  }

  private matched(rule: number, text: string): Match<Exit> {
    const [pattern, exit] = this.rules[rule] as Rule<Exit>
    if (pattern.holes.length === 0) return { exit, text, holes: NO_HOLES }
    this.readers[rule] ??= new RegExp(`^${pattern.source}$`)
    const groups = this.readers[rule].exec(text) as RegExpExecArray
    const holes: Holes = {}
    for (let group = 1; group < groups.length; group++) {
      const value = groups[group]
      if (value === undefined) continue
      holes[pattern.holes[group - 1] as keyof Holes] = value
      if (pattern.holes[group - 1] === 'ahead') break
    }
    return { exit, text: holes.ahead ? text.slice(0, -holes.ahead.length) : text, holes }
  }
}

export const NO_MARKERS: Markers<never> = new Markers([])
