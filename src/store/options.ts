import { type Check, check, POSITIVE, POSITIVE_COUNT, type Table } from '../options/index.ts'

/** The server's options for keeping state. */
export interface StoreOptions {
  /** Where conversations are kept: `memory`, or an address such as `redis://:password@host:6379/0`. Default: nowhere. */
  store?: string
  /** The seconds for which an entry is kept after its last use. Default 86,400. */
  storeTtl?: number
  /** The most bytes that the `memory` store holds. Default 256 MiB. */
  storeSize?: number
}

/** Valkey's own schemes mean the same as those of Redis. */
function spelled(given: string): string {
  const lowered = given.trim().replace(/^[a-z]+/i, (scheme) => scheme.toLowerCase())
  return lowered.replace(/^valkey/, 'redis')
}

/** A `/`, `?` or `#` that is not escaped ends the password early, and the rest of it would be taken for a host. */
function isAddress(text: string): boolean {
  if (!/^rediss?:\/\/[^/?#]+(\/\d*)?$/.test(text) || !URL.canParse(text)) return false
  try {
    return Boolean(decodeURIComponent(text))
  } catch {
    return false
  }
}

const PLACE: Check<string> = {
  ...check(
    'memory, or an address such as redis://user:password@host:6379/0, with any / ? # or % in the password percent-encoded',
    (value) => typeof value === 'string' && (spelled(value) === 'memory' || isAddress(spelled(value))),
  ),
  read: spelled,
}

export const STORE_OPTIONS: Table<StoreOptions> = { store: PLACE, storeTtl: POSITIVE, storeSize: POSITIVE_COUNT }
