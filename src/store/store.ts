import { type Api, chatApi, countTokensApi, messagesApi, responsesApi, type Translation } from '../apis/index.ts'
import { type Diagnostic, isObject, type Json, OptionsError, RequestError } from '../common/index.ts'
import { StreamError } from '../stream/errors.ts'
import { observe } from '../stream/options.ts'
import type { Backend } from './backend.ts'
import { chat } from './chat.ts'
import type { Dialect, Recalled } from './dialect.ts'
import { Keeper } from './keeper.ts'
import { memoryBackend } from './memory-backend.ts'
import type { StoreOptions } from './options.ts'
import { History } from './reasoning.ts'
import { redisBackend } from './redis-backend.ts'
import { responses } from './responses.ts'
import { type Room, Shelf } from './shelf.ts'
import { threads } from './threads.ts'

const DAY_SECONDS = 86_400
/** Redis refuses a time that is too far off. */
const LONGEST_TTL_SECONDS = 36_500 * DAY_SECONDS

const DIALECTS = new Map<unknown, Dialect>([
  [chatApi, chat],
  [responsesApi, responses],
  [messagesApi, threads],
  [countTokensApi, threads],
])

/** A translation, and what keeps its reply, if that is to be kept. */
export type KeptTranslation = Translation<Json> & { keeper?: Keeper; restoresReasoning?: boolean }

/** Gives a request's translation, and may take more room for what it recalls. */
export interface Translator {
  translate(body: unknown, room: Room): KeptTranslation | Promise<KeptTranslation>
}

/** Who is told of what goes wrong. Neither is given an entry's text or the password. */
export interface StoreListeners {
  /** A request went on without the store. */
  onWarning(warning: Diagnostic): void
  /** The backend failed, for a cause that is one code. */
  onFault(cause: string): void
}

/** The store that the options ask for, if any. */
export function openStore(options: StoreOptions, listeners: StoreListeners): Store | undefined {
  const { store, storeTtl, storeSize } = options
  if (storeTtl !== undefined && !store) throw new OptionsError('--store-ttl, or storeTtl, needs a store: add --store.')
  if (storeSize !== undefined && store !== 'memory')
    throw new OptionsError('--store-size, or storeSize, is for --store memory. Redis and Valkey have maxmemory.')
  if (!store) return undefined
  const ttlMs = Math.ceil(Math.min(storeTtl ?? DAY_SECONDS, LONGEST_TTL_SECONDS) * 1000)
  const backend =
    store === 'memory'
      ? memoryBackend(storeSize ?? 256 * 2 ** 20, ttlMs)
      : redisBackend(store, ttlMs, listeners.onFault)
  return new Store(backend, listeners.onWarning)
}

/** Stands before an API's translation, and gives it the whole conversation that a request means. */
export class Store {
  readonly #backend: Backend
  readonly #onWarning: StoreListeners['onWarning']

  constructor(backend: Backend, onWarning: StoreListeners['onWarning']) {
    this.#backend = backend
    this.#onWarning = onWarning
  }

  shelfOf(credentials: readonly string[]): Shelf {
    return new Shelf(this.#backend, credentials)
  }

  before(api: Api<Json>, credentials: readonly string[]): Translator {
    const dialect = DIALECTS.get(api)
    return {
      translate: (body, room) =>
        dialect && isObject(body)
          ? this.#translate(api, dialect, body, this.shelfOf(credentials), room)
          : api.translate(body),
    }
  }

  close(): Promise<void> {
    return this.#backend.close()
  }

  async #translate(api: Api<Json>, dialect: Dialect, given: Json, shelf: Shelf, room: Room): Promise<KeptTranslation> {
    const recalled = await dialect.recall(given, shelf, room)
    const translated = translateWhole(api, recalled)
    const sent = translated.request.messages as Json[]
    const history = new History(sent)
    const messages = await history.withReasoning(shelf, room).catch((error) => {
      if (error.code === 'overloaded') throw error
      this.#warn('reasoning-not-restored', 'A request went on with only the reasoning that its client sent.', error)
      return sent
    })
    const keep = (reply: Json) => {
      const reasoning = history.listsOf(dialect.turnsOf(reply))
      return shelf.put(new Map([...reasoning, ...(recalled.listsOf?.(reply, [...reasoning.keys()]) ?? [])]))
    }
    const notKept = (error: unknown) => this.#warn('not-stored', 'A reply was delivered, but not kept.', error)
    const keeper = given.store === false ? undefined : new Keeper(dialect.reader(), keep, notKept)
    const restoresReasoning = messages.some((message, at) => message !== sent[at])
    return { ...translated, request: { ...translated.request, messages }, keeper, restoresReasoning }
  }

  /** Only the error's code is given, as its message may quote the conversation. */
  #warn(code: string, what: string, error: unknown): void {
    const cause = error instanceof StreamError ? error.code : (error as Error).name
    observe(() => this.#onWarning({ code, message: `${what} The cause: ${cause}.` }))
  }
}

/** A fault is named by its place in what the client sent. */
function translateWhole(api: Api<Json>, { body, echoed, earlier = 0 }: Recalled): Translation<Json> {
  try {
    return api.translate(body, echoed)
  } catch (error) {
    if (!(error instanceof RequestError && error.param)) throw error
    const own = error.param.replace(/(?<=^(?:input|messages)\[)\d+/, (at) => String(Number(at) - earlier))
    throw new RequestError(own, error.message.slice(`${error.param}: `.length))
  }
}
