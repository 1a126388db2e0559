import { LRUCache } from 'lru-cache'
import { Habits } from './habits.ts'
import { Prober } from './prober.ts'
import { type Engine, identityOf, type Profile } from './profile.ts'
import { Routes } from './routes.ts'
import type { Send } from './transport.ts'

/** Clients choose the models' names, so there must be limits. */
const MAX_NAMES = 1000
const MAX_NAME_LENGTH = 500

/** A model's name, fit to be kept. A mere slice would keep the whole of a long one alive. */
export function nameIn(value: unknown): string {
  if (typeof value !== 'string') return ''
  return value.length > MAX_NAME_LENGTH ? [...value.slice(0, MAX_NAME_LENGTH)].join('') : value
}

/** What an engine's turns have shown. It holds only as long as the engine tells the same of itself. */
export class Lessons {
  readonly habits = new Habits()
  /** The models whose reasoning the engine has been seen to take out itself. */
  readonly engineParses = new LRUCache<string, true>({ max: MAX_NAMES })
}

/** All that is known of one run of an engine. It is dropped whole when the engine is seen to go away. */
export class Knowledge {
  readonly routes = new Routes()
  readonly prober: Prober
  lessons = new Lessons()
  #profile: Profile | undefined
  /** The names that the engine does not list, and has been asked anew for. */
  readonly #strangers = new LRUCache<string, true>({ max: MAX_NAMES })

  /** `engine` is the one that the user named. */
  constructor(engine: Engine | undefined) {
    this.prober = new Prober(engine, this.routes)
  }

  /** The engine's profile, for a request to `model`. */
  async profile(model: string, send: Send): Promise<Profile> {
    this.meet(model)
    const profile = await this.prober.profile(send)
    const before = this.#profile
    this.#profile = profile
    if (before && before !== profile && identityOf(before) !== identityOf(profile)) {
      this.lessons = new Lessons()
      this.routes.forgetMisses()
    }
    return profile
  }

  /** Whether the engine has said that it serves this model. */
  lists(model: string): boolean {
    return this.#profile?.cards.some(({ id }) => id === model) ?? false
  }

  /** A name that is new, in a request or a response, may be that of a model which the engine was restarted with. */
  meet(model: string): void {
    if (this.lists(model) || this.#strangers.get(model)) return
    this.#strangers.set(model, true)
    if (this.#profile) this.prober.doubt()
  }
}
