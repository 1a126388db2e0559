import { LRUCache } from 'lru-cache'
import { within } from './transport.ts'

/** Clients choose the models' names, so there must be a limit. */
const MAX_MODELS = 1000
/** Behind a load balancer, an engine with other flags can take over unseen. */
export const LIFETIME_MS = 600_000
/** A search may wait its turn in a busy engine's queue. Requests then go on without it, until it ends. */
const PATIENCE_MS = 15_000

const LATE = Symbol('late')

/** What has been found out of each model. Requests share a search, and one that fails or finds nothing is not kept. */
export class Findings<Found> {
  readonly #byModel = new LRUCache<string, Promise<Found | typeof LATE | undefined>>({
    max: MAX_MODELS,
    ttl: LIFETIME_MS,
  })

  async of(
    model: string,
    find: () => Promise<Found | undefined>,
    isStale?: (found: Found) => boolean,
  ): Promise<Found | undefined> {
    const search = this.#byModel.get(model)
    const shared = search && (await search)
    // Another client's search may have failed for its credentials.
    const isOfUse = shared === LATE || (shared !== undefined && !isStale?.(shared))
    const found = isOfUse ? shared : await this.#search(model, find)
    return found === LATE ? undefined : found
  }

  drop(model: string): void {
    this.#byModel.delete(model)
  }

  #search(model: string, find: () => Promise<Found | undefined>) {
    const search = find().catch(() => undefined)
    const awaited = within<Found | typeof LATE | undefined>(PATIENCE_MS, search, LATE)
    this.#byModel.set(model, awaited)
    search.then((found) => {
      if (this.#byModel.peek(model) === awaited) this.#byModel.set(model, found === undefined ? undefined : search)
    })
    return awaited
  }
}
