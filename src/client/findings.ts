import { LRUCache } from 'lru-cache'

/** Clients choose the models' names, so there must be a limit. */
const MAX_MODELS = 1000
/** Behind a load balancer, an engine with other flags can take over unseen. */
export const LIFETIME_MS = 600_000

/** What has been found out of each model. Requests share a search, and one that fails or finds nothing is not kept. */
export class Findings<Found> {
  readonly #byModel = new LRUCache<string, Promise<Found | undefined>>({ max: MAX_MODELS, ttl: LIFETIME_MS })

  async of(model: string, find: () => Promise<Found | undefined>): Promise<Found | undefined> {
    const shared = this.#byModel.get(model)
    // Another client's search may have failed for its credentials.
    return (shared && (await shared)) ?? this.#search(model, find)
  }

  drop(model: string): void {
    this.#byModel.delete(model)
  }

  #search(model: string, find: () => Promise<Found | undefined>): Promise<Found | undefined> {
    const search = find()
      .catch(() => undefined)
      .then((found) => {
        if (found === undefined && this.#byModel.peek(model) === search) this.drop(model)
        return found
      })
    this.#byModel.set(model, search)
    return search
  }
}
