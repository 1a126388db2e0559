import { LRUCache } from 'lru-cache'
import type { Engine } from '../engines/index.ts'
import { identityOf, type Profile } from './profile.ts'
import { ProfileCache } from './profile-cache.ts'
import { OptionalRoutes } from './routes.ts'
import { StartHistory } from './start-history.ts'
import type { Send } from './transport.ts'

/** Clients choose the models' names, so there must be a limit. */
const nameSet = () => new LRUCache<string, true>({ max: 1000 })

/** `engineParses` holds the models whose reasoning the engine has been seen to take out itself. */
const nothingLearned = () => ({ starts: new StartHistory(), engineParses: nameSet() })

/** All that is known of one run of an engine. It is dropped whole when the engine is seen to go away. */
export class EngineState {
  readonly routes = new OptionalRoutes()
  readonly profiles: ProfileCache
  /** What the engine's turns have shown. It holds only as long as the profile stays the same. */
  learned = nothingLearned()
  #profile: Profile | undefined
  /** The names that the engine does not list, and has been asked anew for. */
  readonly #unlisted = nameSet()

  /** `engine` is the one that the user named. */
  constructor(engine: Engine | undefined) {
    this.profiles = new ProfileCache(engine, this.routes)
  }

  /** The engine's profile, for a request to `model`. */
  async profile(model: string, send: Send): Promise<Profile> {
    this.noteModel(model)
    const profile = await this.profiles.get(send)
    const before = this.#profile
    this.#profile = profile
    if (before && before !== profile && identityOf(before) !== identityOf(profile)) {
      this.learned = nothingLearned()
      this.routes.misses.clear()
    }
    return profile
  }

  /** Whether the engine has said that it serves this model. */
  lists(model: string): boolean {
    return this.#profile?.models.some(({ id }) => id === model) ?? false
  }

  /** A name that is new, in a request or a response, may be that of a model which the engine was restarted with. */
  noteModel(model: string): void {
    if (this.lists(model) || this.#unlisted.get(model)) return
    this.#unlisted.set(model, true)
    if (this.#profile) this.profiles.markStale()
  }
}
