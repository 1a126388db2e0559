import type { Json } from '../common/index.ts'
import { type Engine, type Profile, readProfile } from './profile.ts'
import type { Routes } from './routes.ts'
import { type Send, within } from './transport.ts'

const MODELS = '/v1/models'
const PROBE_TIMEOUT_MS = 5000
/** How long requests wait for a busy engine to confirm what it has already told. */
const GRACE_MS = 1000
/** Behind a load balancer, one engine can take another's place with no pause. */
const LIFETIME_MS = 60_000
/** No engine restarts faster, so one that has answered within this time is still the same. */
const SILENCE_MS = 3000

/** What came of one round of probes. */
interface Round {
  profile: Profile
  /** The routes that gave no answer. They are asked again with the next request, unless they are resting. */
  gaps: string[]
  timedOut: boolean
  /** A route was down or locked, which may have been due to the asking client's credentials. */
  failed: boolean
}

/** Keeps an engine's profile true. Requests share a round of probes, which asks only for what is in doubt. */
export class Prober {
  readonly #engine: Engine | undefined
  readonly #routes: Routes
  /** Each route's latest answer, which also stands in for one that fails. */
  readonly #answers = new Map<string, Json>()
  /** The routes whose answers are not in doubt. */
  #trusted = new Set<string>()
  #trustedUntil = 0
  #heardAt = 0
  #last: Round | undefined
  #pending: Promise<Round> | undefined

  /** `engine` is the one that the user named. */
  constructor(engine: Engine | undefined, routes: Routes) {
    this.#engine = engine
    this.#routes = routes
  }

  /** It never rejects. */
  async profile(send: Send): Promise<Profile> {
    const now = Date.now()
    if (!this.#pending && (now > this.#trustedUntil || now > this.#heardAt + SILENCE_MS)) this.doubt()
    if (this.#last && !this.#isDue(this.#last)) return this.#last.profile
    const shared = this.#pending && (await this.#pending)
    return (shared && !shared.failed ? shared : await this.#begin(send)).profile
  }

  /** The engine has just been heard on a request that was sent at `sentAt`, so it has not restarted since then. */
  heard(sentAt: number): void {
    if (sentAt <= this.#heardAt + SILENCE_MS) this.#heardAt = Date.now()
  }

  /** The engine may have been replaced, so the next request asks it anew. */
  doubt(): void {
    this.#trusted = new Set()
    this.#heardAt = Date.now()
    this.#trustedUntil = this.#heardAt + LIFETIME_MS
  }

  #isDue({ gaps }: Round): boolean {
    return this.#trusted.size < this.#answers.size || gaps.some((path) => !this.#routes.isResting(path))
  }

  /** A round that is slow goes on while requests make do with the last, if that is as good as can be had in time. */
  #begin(send: Send): Promise<Round> {
    const last = this.#last
    const round = this.#ask(send)
    const canMakeDo = last && (last.timedOut || last.profile.cards.length > 0)
    const awaited = canMakeDo ? within(GRACE_MS, round, { ...last, failed: false }) : round
    this.#pending = awaited
    round.then((done) => {
      this.#last = done
      if (this.#pending === awaited) this.#pending = undefined
    })
    return awaited
  }

  async #ask(send: Send): Promise<Round> {
    const trusted = this.#trusted
    const outcome = { gaps: [] as string[], timedOut: false, failed: false }
    const get = async (path: string) => {
      if (trusted.has(path)) return this.#answers.get(path)
      const signal = AbortSignal.timeout(PROBE_TIMEOUT_MS)
      const { json, failed } = await this.#routes.ask(send, { path, signal }, path === MODELS ? listsModels : undefined)
      if (json) {
        this.#answers.set(path, json)
        trusted.add(path)
        return json
      }
      outcome.gaps.push(path)
      if (!failed) this.#answers.delete(path)
      else if (signal.aborted) outcome.timedOut = true
      else outcome.failed = true
      return this.#answers.get(path)
    }
    const profile = await readProfile(get, this.#engine)
    // Such an answer is of a route that only the engine before had.
    for (const path of this.#answers.keys())
      if (!trusted.has(path) && !outcome.gaps.includes(path)) this.#answers.delete(path)
    return { profile, ...outcome }
  }
}

function listsModels({ data }: Json): boolean {
  return Array.isArray(data) && data.length > 0
}
