import type { Value } from './values.ts'

/** A slot whose name has not been set in its scope, so that it means what it does outside. */
const UNSET = Symbol('unset')

/** One run of the template or of a macro. */
export class Frame {
  readonly slots: (Value | typeof UNSET)[]
  /** What it has printed. */
  text = ''
  /** A `break` or `continue` on its way out to its loop. */
  jump: 'break' | 'continue' | undefined = undefined

  constructor(
    scope: Scope,
    readonly outer?: Frame,
  ) {
    this.slots = scope.blank.slice()
  }
}

export type Evaluate<Result = Value> = (frame: Frame) => Result

/**
 * The names of the template, a macro, a block or a loop's pass, while it is compiled. An `if` has no scope.
 * Each name gets a slot in a frame, which blocks and loops share with what they stand in.
 */
export class Scope {
  readonly slots = new Map<string, number>()
  /** The names that are read from this scope or one inside it. */
  readonly read = new Set<string>()
  /** The slots of a new frame. */
  readonly blank: (typeof UNSET)[]

  constructor(
    private readonly outer?: Scope,
    names: string[] = [],
    private readonly hasFrame = true,
  ) {
    this.blank = outer && !hasFrame ? outer.blank : []
    for (const name of names) this.slotOf(name)
  }

  slotOf(name: string): number {
    const slot = this.slots.get(name) ?? this.blank.push(UNSET) - 1
    this.slots.set(name, slot)
    return slot
  }

  /** The template's own scope has every name, set from the start. */
  reader(name: string): Evaluate {
    this.read.add(name)
    if (!this.outer) {
      const slot = this.slotOf(name)
      return (frame) => frame.slots[slot] as Value
    }
    const inOuter = this.outer.reader(name)
    const outside: Evaluate = this.hasFrame ? (frame) => inOuter(frame.outer as Frame) : inOuter
    const slot = this.slots.get(name)
    if (slot === undefined) return outside
    return (frame) => {
      const value = frame.slots[slot]
      return value === UNSET ? outside(frame) : value
    }
  }
}

/** Forgets what an earlier run of a scope set. */
export function unset(frame: Frame, slots: readonly number[]): void {
  for (let at = 0; at < slots.length; at++) frame.slots[slots[at] as number] = UNSET
}
