import type { ChainableCommander, Redis } from 'ioredis'
import { type Backend, StoreUnavailable } from './backend.ts'

/** A server that is silent for this long is taken to be down. */
const TIMEOUT_MS = 5000
const LONGEST_RETRY_MS = 500

/** Keeps entries in Redis or Valkey. While that is down, commands fail at once, and `onFault` is told why. */
export function redisBackend(url: string, ttlMs: number, onFault: (cause: string) => void): Backend {
  const report = (error: Error) => onFault(causeOf(error))
  const opened = open(url, report)
  const firstAttempt = opened.then(({ attempt }) => attempt)

  async function each<Item, Result>(items: readonly Item[], add: (batch: ChainableCommander, item: Item) => unknown) {
    if (items.length === 0) return []
    await firstAttempt
    const { redis } = await opened
    if (redis.status !== 'ready') throw new StoreUnavailable()
    const batch = redis.pipeline()
    for (const item of items) add(batch, item)
    return ((await batch.exec()) ?? []).map(([error, result]) => {
      if (!error) return result as Result
      report(error)
      throw new StoreUnavailable()
    })
  }

  return {
    async read(keys) {
      const found = await each<string, Buffer | null>(keys, (batch, key) => batch.getexBuffer(key, 'PX', ttlMs))
      return found.map((bytes) => bytes ?? undefined)
    },
    renew: async (keys) => (await each(keys, (batch, key) => batch.pexpire(key, ttlMs))).map(Boolean),
    write: async (entries) => void (await each(entries, (batch, [key, text]) => batch.set(key, text, 'PX', ttlMs))),
    delete: async (keys) => void (await each(keys, (batch, key) => batch.del(key))),
    close: async () => (await opened).redis.disconnect(),
  }
}

async function open(url: string, onError: (error: Error) => void): Promise<{ redis: Redis; attempt: Promise<void> }> {
  const { Redis } = await import('ioredis')
  const redis = new Redis(url, {
    lazyConnect: true,
    enableOfflineQueue: false,
    // A server that is loading its data refuses commands, which is better than to keep requests waiting for it.
    enableReadyCheck: false,
    maxRetriesPerRequest: 0,
    connectTimeout: TIMEOUT_MS,
    socketTimeout: TIMEOUT_MS,
    retryStrategy: (attempts) => Math.min((attempts - 1) * 50, LONGEST_RETRY_MS),
  })
  // An app has no way to close it, so it must not keep the process alive.
  redis.on('error', onError).on('connect', () => redis.stream.unref())
  return { redis, attempt: redis.connect().catch(() => {}) }
}

/** Only a code, such as ECONNREFUSED, WRONGPASS or OOM. A server's own words may quote the password or an entry. */
function causeOf(error: Error & { code?: string }): string {
  return error.code ?? /^[A-Z]{3,}\b/.exec(error.message)?.[0] ?? 'no answer'
}
