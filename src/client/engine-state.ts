import { LRUCache } from 'lru-cache'
import { type Json, merged, type TemplateGap } from '../common/index.ts'
import type { Ask, Conduct, Engine } from '../engines/index.ts'
import { Findings } from './findings.ts'
import type { Learned } from './learning.ts'
import { identityOf, type Profile, readModel, readProfile } from './profile.ts'
import { Refusals } from './refusals.ts'
import { OptionalRoutes } from './routes.ts'
import { StartHistory } from './start-history.ts'
import { type Send, within } from './transport.ts'

const MODELS = '/v1/models'
const PROBE_TIMEOUT_MS = 5000
/** An engine may load a model in order to tell of it. */
const LOAD_TIMEOUT_MS = 300_000
/** How long requests wait for a busy engine to confirm what it has already told. */
const GRACE_MS = 1000
/** Behind a load balancer, one engine can take another's place with no pause. */
const LIFETIME_MS = 60_000
/** No engine restarts faster, so one that has answered within this time is still the same. */
const SILENCE_MS = 3000
/** An engine that needs a trial takes longer than this to start, and may then differ in nothing that it tells. */
const RELOAD_MS = 15_000

/** What came of one round of probes. */
interface Round {
  profile: Profile
  /** The routes that gave no answer. They are asked again with the next request, unless they are paused. */
  unanswered: string[]
  timedOut: boolean
  /** A route was down or locked, which may have been due to the asking client's credentials. */
  failed: boolean
}

/** Declared, so that the cache's own types, which need Node's, stay out of ours. */
interface NameSet {
  has(name: string): boolean
  get(name: string): true | undefined
  set(name: string, value: true): unknown
  delete(name: string): unknown
}

/** Clients choose the models' names, so there must be a limit. */
const nameSet = (): NameSet => new LRUCache<string, true>({ max: 1000 })

const nothingLearned = () => ({
  starts: new StartHistory(),
  /** The models whose reasoning the engine has been seen to take out itself. */
  engineParses: nameSet(),
  /** The models whose prompts it has been seen to echo. */
  echoes: nameSet(),
  formats: new Findings<Learned>(),
  conduct: new Findings<Conduct>(),
  templates: new Findings<TemplateGap[]>(),
  shapes: new Findings<{ gaps?: readonly TemplateGap[] }>(),
  refusals: new Refusals(),
})

/** All that is known of one run of an engine. It is dropped whole when the engine is seen to go away. */
export class EngineState {
  readonly routes = new OptionalRoutes()
  /** What the engine's turns have shown. It holds only as long as the profile stays the same. */
  learned = nothingLearned()
  /** The names that the engine does not list, and has been asked anew for. */
  readonly #unlisted = nameSet()
  /** What the engine has told of each model. It goes stale with the rest. */
  #described = new Findings<Partial<Profile>>()
  /** Each route's latest answer, which also stands in for one that fails. */
  readonly #answers = new Map<string, Json>()
  /** The routes whose answers are not stale. */
  #fresh = new Set<string>()
  #freshUntil = 0
  #heardAt = 0
  #last: Round | undefined
  #pending: Promise<Round> | undefined

  /** `engine` is the one that the user named. */
  constructor(private readonly engine: Engine | undefined) {}

  /** The profile, for a request to `model`. Requests share a round of probes, which asks only for what is stale. */
  async profile(model: string, send: Send, engine = this.engine): Promise<Profile> {
    const profile = await this.#shared(model, send)
    const describer = engine ?? profile.engine
    if (!describer?.describeModel) return profile
    const ask: Ask = async (path, body) =>
      (await this.routes.ask(send, { path, body, signal: AbortSignal.timeout(LOAD_TIMEOUT_MS) })).json
    return merged(profile, await this.#described.of(model, () => readModel(ask, describer, model, profile)))
  }

  async #shared(model: string, send: Send): Promise<Profile> {
    this.noteModel(model)
    const now = Date.now()
    if (now > this.#heardAt + RELOAD_MS) this.dropTrials()
    if (!this.#pending && (now > this.#freshUntil || now > this.#heardAt + SILENCE_MS)) this.markStale()
    if (this.#last && !this.#isDue(this.#last)) return this.#last.profile
    const shared = this.#pending && (await this.#pending)
    return (shared && !shared.failed ? shared : await this.#begin(send)).profile
  }

  /** Whether the engine has said that it serves this model. */
  lists(model: string): boolean {
    return this.#last?.profile.models.some(({ id }) => id === model) ?? false
  }

  /** A name that is new, in a request or a response, may be that of a model which the engine was restarted with. */
  noteModel(model: string): void {
    if (this.lists(model) || this.#unlisted.get(model)) return
    this.#unlisted.set(model, true)
    if (this.#last) this.markStale()
  }

  /** The engine has just been heard on a request that was sent at `sentAt`, so it has not restarted since then. */
  heard(sentAt: number): void {
    if (sentAt <= this.#heardAt + SILENCE_MS) this.#heardAt = Date.now()
  }

  /** The engine may have been replaced, so the next request asks it anew. */
  markStale(): void {
    this.#fresh = new Set()
    this.#described = new Findings()
    this.#heardAt = Date.now()
    this.#freshUntil = this.#heardAt + LIFETIME_MS
  }

  /** The engine may have been restarted with other flags, so the next request that depends on them tries it anew. */
  dropTrials(): void {
    const { conduct, templates, refusals, echoes } = nothingLearned()
    Object.assign(this.learned, { conduct, templates, refusals, echoes })
  }

  #isDue({ unanswered }: Round): boolean {
    return this.#fresh.size < this.#answers.size || unanswered.some((path) => !this.routes.isPaused(path))
  }

  /** Requests wait only briefly for a slow round if the last one listed models, or was just as slow. */
  #begin(send: Send): Promise<Round> {
    const last = this.#last
    const round = this.#ask(send)
    const mayUseLast = last && (last.timedOut || last.profile.models.length > 0)
    const awaited = mayUseLast ? within(GRACE_MS, round, { ...last, failed: false }) : round
    this.#pending = awaited
    round.then((done) => {
      if (this.#last && identityOf(this.#last.profile) !== identityOf(done.profile)) {
        this.learned = nothingLearned()
        this.routes.misses.clear()
      }
      this.#last = done
      if (this.#pending === awaited) this.#pending = undefined
    })
    return awaited
  }

  async #ask(send: Send): Promise<Round> {
    const fresh = this.#fresh
    const outcome = { unanswered: [] as string[], timedOut: false, failed: false }
    const get = async (path: string) => {
      if (fresh.has(path)) return this.#answers.get(path)
      const signal = AbortSignal.timeout(PROBE_TIMEOUT_MS)
      const { json, failed } = await this.routes.ask(send, { path, signal }, path === MODELS ? listsModels : undefined)
      if (json) {
        this.#answers.set(path, json)
        fresh.add(path)
        return json
      }
      outcome.unanswered.push(path)
      if (!failed) this.#answers.delete(path)
      else if (signal.aborted) outcome.timedOut = true
      else outcome.failed = true
      return this.#answers.get(path)
    }
    const profile = await readProfile(get, this.engine)
    // A route that this round did not ask belongs to an earlier engine.
    for (const path of this.#answers.keys())
      if (!fresh.has(path) && !outcome.unanswered.includes(path)) this.#answers.delete(path)
    return { profile, ...outcome }
  }
}

const listsModels = ({ data }: Json): boolean => Array.isArray(data) && data.length > 0
