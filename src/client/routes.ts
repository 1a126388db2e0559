import type { Json } from '../common/index.ts'
import { type Call, type Probe, probe, type Send } from './transport.ts'

/** An engine that is starting may serve turns a little before its other routes, so a miss must recur to be believed. */
const MISSES_TO_BELIEVE = 3
const FIRST_REST_MS = 2000
const LONGEST_REST_MS = 60_000

/** Asks an engine's optional routes, and spares requests the wait for those that it keeps turning out not to have. */
export class Routes {
  /** The engine has taken a request for a turn. Until then, it may be starting, and no miss counts. */
  isUp = false
  readonly #misses = new Map<string, { count: number; restUntil: number }>()

  /** `says` tells whether an answer holds anything. One that does not is a miss. */
  async ask(send: Send, call: Call, says: (json: Json) => boolean = () => true): Promise<Probe> {
    const { path } = call
    if (this.isResting(path)) return { missing: true }
    const wasUp = this.isUp
    const before = this.#misses.get(path)?.count ?? 0
    const given = await probe(send, call)
    const answer = given.json && !says(given.json) ? { missing: true } : given
    // A body may be refused for what it holds, but a route that refuses a bare GET is as good as missing.
    const isMiss = answer.missing || (!call.body && !answer.failed)
    if (answer.json) this.#misses.delete(path)
    else if (given.generates) this.#rest(path, Number.POSITIVE_INFINITY)
    else if (isMiss && wasUp) this.#rest(path, before + 1)
    return answer
  }

  /** The route has been missed so often that it is not asked for now. */
  isResting(path: string): boolean {
    return Date.now() < (this.#misses.get(path)?.restUntil ?? 0)
  }

  /** Another engine has taken the place of the one that missed them. */
  forgetMisses(): void {
    this.#misses.clear()
  }

  #rest(path: string, count: number): void {
    const rest = Math.min(LONGEST_REST_MS, FIRST_REST_MS * 2 ** (count - MISSES_TO_BELIEVE))
    this.#misses.set(path, { count, restUntil: count < MISSES_TO_BELIEVE ? 0 : Date.now() + rest })
  }
}
