/** What the checks of one response may take in all, beyond what the sizes of its calls earn. */
const SHARED_STEPS = 4_000_000
const STEPS_PER_CHARACTER = 10
const MOST_EARNED = 10_000_000
/** Steps decide, so that a busy machine gives the same verdicts. The clock is for steps that are each slow. */
const STEPS_PER_MS = 2500
const MOST_MS = 1000

/** Bounds the work that a client's schemas can cause. A call gets half of what is left, so that some remains for the next. */
export class Allowance {
  #shared = SHARED_STEPS
  #steps = 0
  #deadline = 0

  /** Runs the check of a call of `size` characters. */
  spend<Result>(size: number, check: () => Result): Result {
    const share = this.#shared / 2
    this.#steps = share + Math.min(size * STEPS_PER_CHARACTER, MOST_EARNED)
    this.#deadline = Date.now() + Math.min(this.#steps / STEPS_PER_MS, MOST_MS)
    try {
      return check()
    } finally {
      const left = Math.min(this.#steps, (this.#deadline - Date.now()) * STEPS_PER_MS, share)
      this.#shared -= share - Math.max(left, 0)
    }
  }

  /** Throws once the allowance is used up. No work between two steps may be more than linear. */
  step(): void {
    if (--this.#steps < 0 || Date.now() > this.#deadline) throw new Error('it takes too long')
  }
}
