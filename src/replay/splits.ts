import type { Case } from '../transcripts/case.ts'

/** A way to cut a text: a name, and the offsets at which one delta ends and the next begins. */
export interface Split {
  name: string
  cuts: readonly number[]
}

/** Which splits to try, besides the whole text, its own chunks and one character at a time. */
export interface SplitOptions {
  /** Try every two-way split too. The cost is quadratic in a case's length. */
  allSplits?: boolean
  /** How many random splits to try. Default 3. */
  randomSplits?: number
  /** Seeds the random splits. Default 1. */
  seed?: number
}

/** Bounds the search for a smaller split, which would otherwise be quadratic in a long case. */
const MAX_SHRINK_RUNS = 400

/** The splits of a turn. With `wholeCharacters`, none falls inside a surrogate pair, which UTF-8 cannot carry. */
export function* splitsOf({ text, chunks }: Case, options: SplitOptions, wholeCharacters: boolean): Generator<Split> {
  const { allSplits = false, randomSplits = 3, seed = 1 } = options
  const places: number[] = []
  for (let at = 1; at < text.length; at++) {
    if (!wholeCharacters || (text.codePointAt(at - 1) as number) <= 0xffff) places.push(at)
  }
  let end = 0
  if (chunks) yield { name: 'in its own chunks', cuts: chunks.slice(0, -1).map((chunk) => (end += chunk.length)) }
  yield { name: 'by character', cuts: places }
  const random = seededRandom(seed + text.length)
  for (let run = 0; run < randomSplits; run++) {
    // Deltas of a token, of a few tokens, and of a whole line.
    const longest = 6 * 4 ** (run % 3)
    const cuts: number[] = []
    for (let at = random(longest); at < places.length; at += 1 + random(longest)) cuts.push(places[at] as number)
    yield { name: `at random (seed ${seed})`, cuts }
  }
  if (allSplits) for (const at of places) yield { name: 'in two', cuts: [at] }
}

/** The deltas that `cuts` make of `text`. */
export function cutAt(text: string, cuts: readonly number[]): string[] {
  const deltas = cuts.map((end, index) => text.slice(index === 0 ? 0 : cuts[index - 1], end))
  deltas.push(text.slice(cuts.at(-1) ?? 0))
  return deltas
}

/** Drops cuts, in ever smaller blocks, for as long as what is left still `fails`. */
export async function shrink(cuts: readonly number[], fails: (cuts: readonly number[]) => Promise<boolean>) {
  let kept = cuts
  let runs = 0
  for (let block = 2 ** Math.floor(Math.log2(cuts.length)); block >= 1; block /= 2) {
    for (let start = 0; start < kept.length && runs < MAX_SHRINK_RUNS; runs++) {
      const fewer = kept.toSpliced(start, block)
      if (await fails(fewer)) kept = fewer
      else start += block
    }
  }
  return kept
}

/** Whole numbers below a bound, from a linear congruential generator. */
function seededRandom(seed: number): (bound: number) => number {
  let state = Math.imul(seed, 0x9e3779b1)
  return (bound) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0
    return Math.floor((state / 2 ** 32) * bound)
  }
}
