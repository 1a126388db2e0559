/** A format that a case holds. It is only data, but whoever wrote it can make its markers very slow to match. */
import { createContext, runInContext } from 'node:vm'
import { LRUCache } from 'lru-cache'
import { defineFormat, type Format } from '../format/index.ts'

/** Each line of a recording repeats its format, which is compiled only once. */
const defined = new LRUCache<string, Format>({ max: 32, memoMethod: (json) => defineFormat(JSON.parse(json)) })
const context = createContext()

export const heldFormat = (declaration: object): Format => defined.memo(JSON.stringify(declaration))

/** Runs `parse` for 5 s, and 1 s more for each 50,000 of `size`. Only `vm` can interrupt a regular expression. */
export function withinTimeLimit<T>(size: number, parse: () => T): T {
  try {
    return runInContext('parse()', Object.assign(context, { parse }), { timeout: 5000 + Math.ceil(size / 50) })
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error
    defined.clear() // The format may be half compiled.
    throw new Error('its format takes too long to read its text')
  }
}
