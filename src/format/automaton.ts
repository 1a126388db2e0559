import type { Pattern, Step } from './pattern.ts'

const ASCII = 128
const END_SYMBOL = ASCII
/** Stands for every character beyond ASCII that no pattern spells. */
const OTHER_SYMBOL = ASCII + 1

/** Where an automaton stands after some text. */
export class State {
  readonly next: (State | undefined)[]
  /** More text may still lead to a match. */
  readonly open: boolean

  constructor(
    readonly steps: readonly Step[],
    /** The first of the patterns that match the text so far, or -1. */
    readonly accepts: number,
    symbols: number,
  ) {
    this.next = new Array(symbols).fill(undefined)
    this.open = steps.length > 0
  }
}

/** Matches several patterns at once, a character at a time. Its states are worked out on first use, and kept. */
export class Automaton {
  readonly start: State
  /** The characters beyond ASCII that the patterns spell. */
  readonly wide: readonly string[]
  private readonly finals: Step[]
  private readonly states = new Map<string, State>()
  private readonly stepIds = new Map<Step, number>()
  /** The character that each symbol stands for. */
  private readonly alphabet: string[]
  private readonly wideSymbols = new Map<number, number>()

  constructor(private readonly patterns: readonly Pattern[]) {
    const ascii = Array.from({ length: ASCII }, (_, code) => String.fromCharCode(code))
    this.wide = [...new Set(patterns.flatMap(({ source }) => source.match(/[\u0080-\uffff]/g) ?? []))]
    this.alphabet = [...ascii, '', '\uffff']
    for (const character of this.wide) this.wideSymbols.set(character.charCodeAt(0), this.alphabet.push(character) - 1)
    this.finals = patterns.map(() => ({ next: [] }))
    this.start = this.stateAt(patterns.map((pattern, index) => pattern.link(this.finals[index] as Step)))
  }

  step(state: State, code: number): State {
    const symbol = code < ASCII ? code : (this.wideSymbols.get(code) ?? OTHER_SYMBOL)
    return state.next[symbol] ?? this.follow(state, symbol)
  }

  stepEnd(state: State): State {
    return state.next[END_SYMBOL] ?? this.follow(state, END_SYMBOL)
  }

  private follow(state: State, symbol: number): State {
    const character = this.alphabet[symbol] as string
    const taken = state.steps.filter(({ reads }) =>
      reads instanceof RegExp ? reads.test(character) : reads === character,
    )
    const next = this.stateAt(taken.flatMap((step) => step.next))
    state.next[symbol] = next
    return next
  }

  private stateAt(entries: Step[]): State {
    const reached = new Set(entries)
    for (const step of reached) if (step.reads === undefined) for (const next of step.next) reached.add(next)
    const accepts = this.finals.findIndex((final) => reached.has(final))
    const steps = this.patterns[accepts]?.isDecisive ? [] : [...reached].filter((step) => step.reads !== undefined)
    const key = `${accepts} ${steps.map((step) => this.idOf(step)).sort()}`
    const state = this.states.get(key) ?? new State(steps, accepts, this.alphabet.length)
    this.states.set(key, state)
    return state
  }

  private idOf(step: Step): number {
    const id = this.stepIds.get(step) ?? this.stepIds.size
    this.stepIds.set(step, id)
    return id
  }
}
