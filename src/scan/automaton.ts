import * as strings from '../common/strings.ts'
import type { Pattern, Step } from './pattern.ts'

const { codeAt } = strings

/**
 * Where an automaton stands after some text: the place of a row in its table, whose lowest bits are flags.
 * So that a step need not mask them, they shift the row's cells, and rows are that much wider.
 */
export type State = number

// The two lowest flags are the marks of the state's steps.
const OPEN = 4
const ACCEPTS = 8
const FLAGS = 15

/** More text may still lead to a match. */
export const isOpen = (state: State): boolean => (state & OPEN) !== 0
/** The text so far is a match. */
export const accepts = (state: State): boolean => (state & ACCEPTS) !== 0

// A row has a column for each ASCII character, then these, then one for each other character that a pattern spells.
/** For every character beyond ASCII, if no pattern spells one. */
const WIDE_COLUMN = 128
const END_COLUMN = 129
const UNSPELLED_COLUMN = 130

/** What a cell holds until a text first needs it. */
const UNKNOWN = 0

/** Matches several patterns at once, a character at a time. Its states are worked out on first use, and kept. */
export class Automaton {
  readonly start: State
  /** The characters beyond ASCII that the patterns spell. */
  readonly wide: readonly string[]
  private readonly width: number
  private table = new Int32Array()
  /** For each row, the steps that may read next, and the first pattern that has matched. */
  private readonly rows: { steps: Step[]; rule: number }[] = []
  private readonly entries: Step[]
  private readonly states = new Map<string, State>()
  private visits = 0
  private ids = 0
  private readonly wideCodes: number[]

  constructor(private readonly patterns: readonly Pattern[]) {
    this.wide = [...new Set(patterns.flatMap(({ source }) => source.match(/[\u0080-\uffff]/g) ?? []))]
    this.wideCodes = this.wide.map((character) => character.charCodeAt(0))
    this.width = ((UNSPELLED_COLUMN + this.wide.length + FLAGS) | FLAGS) + 1
    this.entries = patterns.map((pattern, rule) => pattern.link({ rule, next: [] }))
    this.start = this.stateAt([...this.entries])
  }

  /** The state from which only one of the patterns can match. */
  startOf(pattern: Pattern): State {
    return this.stateAt([this.entries[this.patterns.indexOf(pattern)] as Step])
  }

  step(state: State, code: number): State {
    const column = code < WIDE_COLUMN ? code : this.columnOf(code)
    const next = this.table[state + column] as State
    return next === UNKNOWN ? this.learn(state, column, code) | 0 : next
  }

  /**
   * Moves a reader on for as long as nothing happens, and returns where it stopped: at `limit`, at a character whose low
   * byte `stops` flags, or at one that `step` must take. It calls nothing, so that V8 keeps it all in registers.
   */
  readPlain(reader: { state: State }, text: string, from: number, limit: number, stops?: Uint8Array): number {
    const { table } = this
    let state = reader.state | 0
    let at = from | 0
    for (; at < limit; at++) {
      const code = codeAt(text, at)
      const next = table[state + Math.min(code, WIDE_COLUMN)] as State
      if ((next & (OPEN | ACCEPTS)) !== OPEN || (stops !== undefined && stops[code & 0xff] === 1)) break
      state = next
    }
    reader.state = state
    return at
  }

  stepEnd(state: State): State {
    return this.table[state + END_COLUMN] || this.learn(state, END_COLUMN, 0)
  }

  protected rowOf(state: State): { steps: readonly Step[]; rule: number } {
    return this.rows[(state / this.width) | 0] as Automaton['rows'][number]
  }

  private columnOf(code: number): number {
    const { wideCodes } = this
    let index = wideCodes.length
    while (index > 0 && wideCodes[index - 1] !== code) index--
    return wideCodes.length === 0 ? WIDE_COLUMN : UNSPELLED_COLUMN + index
  }

  private learn(state: State, column: number, code: number): State {
    const isUnspelled = column === WIDE_COLUMN || column === UNSPELLED_COLUMN
    const symbol = column === END_COLUMN ? '' : String.fromCharCode(isUnspelled ? 0xffff : code)
    const entries: Step[] = []
    for (const { reads, next } of this.rowOf(state).steps)
      if (typeof reads === 'string' ? reads === symbol : reads?.test(symbol)) entries.push(next[0] as Step)
    const next = this.stateAt(entries)
    this.table[state + column] = next
    return next
  }

  /** Uses up `pending`. The first turn of a process waits for this, so it marks steps instead of building sets. */
  private stateAt(pending: Step[]): State {
    const visit = ++this.visits
    let steps: Step[] = []
    let rule = -1
    for (let index = 0; index < pending.length; index++) {
      const step = pending[index] as Step
      if (step.visit === visit) continue
      step.visit = visit
      step.id ??= ++this.ids
      if (step.reads !== undefined) steps.push(step)
      else if (step.rule === undefined) pending.push(...step.next)
      else if (rule < 0 || step.rule < rule) rule = step.rule
    }
    if (rule >= 0 && this.patterns[rule]?.isDecisive) steps = []
    const key = `${rule} ${steps.map((step) => step.id).sort()}`
    const state = this.states.get(key) ?? this.addRow(steps, rule)
    this.states.set(key, state)
    return state
  }

  private addRow(steps: Step[], rule: number): State {
    const { table, width } = this
    const place = (this.rows.push({ steps, rule }) - 1) * width
    if (place === table.length) {
      this.table = new Int32Array(2 * place + width)
      this.table.set(table)
    }
    const marks = steps.reduce((all, step) => all | (step.marks ?? 0), 0)
    return place | marks | (steps.length > 0 ? OPEN : 0) | (rule >= 0 ? ACCEPTS : 0)
  }
}
