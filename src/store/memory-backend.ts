import { LRUCache } from 'lru-cache'
import type { Backend } from './backend.ts'

/** What an entry costs beside its text, rounded well up, since this part is on the heap. */
const OVERHEAD = 1024
const PURGE_MS = 60_000

/** Keeps entries in this process, off the heap. When it is full, those that were used longest ago make way. */
export function memoryBackend(maxSize: number, ttlMs: number): Backend {
  const encoder = new TextEncoder()
  const sizeCalculation = (bytes: Uint8Array) => bytes.length + OVERHEAD
  const cache = new LRUCache<string, Uint8Array>({ maxSize, sizeCalculation, ttl: ttlMs, updateAgeOnGet: true })
  const purging = setInterval(() => cache.purgeStale(), PURGE_MS).unref()
  return {
    read: async (keys) => keys.map((key) => cache.get(key)),
    renew: async (keys) => keys.map((key) => cache.get(key) !== undefined),
    async write(entries) {
      for (const [key, text] of entries) cache.set(key, encoder.encode(text))
    },
    async delete(keys) {
      for (const key of keys) cache.delete(key)
    },
    async close() {
      clearInterval(purging)
      cache.clear()
    },
  }
}
