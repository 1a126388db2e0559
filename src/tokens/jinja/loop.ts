import { equals } from './compare.ts'
import { Instance, type Value } from './values.ts'

/** A loop's `loop`. Its `if` is tested as late as can be, since the body may change what that reads. */
export class Loop extends Instance {
  readonly #passed: Value[]
  #tested = 0
  #index = -1
  #lastSeen: Value

  constructor(
    private readonly items: Value[],
    private readonly passes: ((item: Value) => boolean) | undefined,
    readonly depth: number,
    /** Runs the same loop over other items, one level deeper, if it is `recursive`. */
    readonly recurse: ((items: Value) => string) | undefined,
  ) {
    super()
    this.#passed = passes ? [] : items
  }

  get item(): Value {
    return this.#passed[this.#index]
  }

  advance(): boolean {
    return this.#reaches(++this.#index)
  }

  #reaches(index: number): boolean {
    while (this.passes && this.#passed.length <= index && this.#tested < this.items.length) {
      const item = this.items[this.#tested++]
      if (this.passes(item)) this.#passed.push(item)
    }
    return index < this.#passed.length
  }

  #length(): number {
    this.#reaches(Number.POSITIVE_INFINITY)
    return this.#passed.length
  }

  #changed(values: Value[]): boolean {
    const same = equals(values, this.#lastSeen)
    this.#lastSeen = values
    return !same
  }

  attribute(name: string): Value {
    const index = this.#index
    if (name === 'index0') return index
    if (name === 'index') return index + 1
    if (name === 'first') return index === 0
    if (name === 'last') return !this.#reaches(index + 1)
    if (name === 'length') return this.#length()
    if (name === 'revindex') return this.#length() - index
    if (name === 'revindex0') return this.#length() - index - 1
    if (name === 'previtem') return this.#passed[index - 1]
    if (name === 'nextitem') return this.#reaches(index + 1) ? this.#passed[index + 1] : undefined
    if (name === 'depth') return this.depth + 1
    if (name === 'depth0') return this.depth
    if (name === 'cycle') return (values) => values[index % values.length]
    return name === 'changed' ? (values) => this.#changed(values) : undefined
  }
}
