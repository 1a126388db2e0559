import { createHash, timingSafeEqual } from 'node:crypto'
import { OptionsError } from '../common/index.ts'
import { StreamError } from '../stream/errors.ts'
import type { AppOptions } from './options.ts'

type HeaderReader = (name: string) => string | undefined

/** These tie the engine's logs and traces to the client's. */
const TRACING = ['x-request-id', 'traceparent', 'tracestate']

const digest = (key: string) => createHash('sha256').update(key).digest()

/** The header that carries a key, if there is one. */
export const bearing = (key: string | undefined): Record<string, string> =>
  key ? { authorization: `Bearer ${key}` } : {}

/** All the keys that a request bears. What it leaves in the store is seen only by requests that bear the same. */
export function keysOf(header: HeaderReader): string[] {
  const keys = [header('authorization')?.replace(/^bearer\s+/i, ''), header('x-api-key')]
  return [...new Set(keys.flatMap((key) => key || []))]
}

/** Throws for a key that no header could carry. */
export function checkKey(name: string, key: string | undefined): void {
  if (key !== undefined && !/^[!-~]+$/.test(key))
    throw new OptionsError(`The ${name} must be printable ASCII with no spaces, and not empty.`)
}

/** Gives a function from a client's headers to those that the engine is sent. It throws a 401 for a wrong key. */
export function authorizer({
  apiKey,
  upstreamKey,
}: Pick<AppOptions, 'apiKey' | 'upstreamKey'>): (header: HeaderReader) => Record<string, string> {
  checkKey('API key', apiKey)
  checkKey('upstream key', upstreamKey)
  if (upstreamKey && !apiKey)
    throw new OptionsError('An upstream key needs an API key for clients (--api-key), or anyone could spend it.')
  const expected = apiKey && digest(apiKey)

  return (header) => {
    // Anthropic's clients send x-api-key, and engines read only Authorization.
    const anthropicKey = header('x-api-key')
    const given = header('authorization') ?? (anthropicKey && `Bearer ${anthropicKey}`)
    if (expected && !keysOf(header).some((key) => timingSafeEqual(digest(key), expected)))
      throw new StreamError('invalid_api_key', 'The API key is missing or wrong.', { status: 401 })
    const authorization = expected ? bearing(upstreamKey).authorization : given
    const headers = [['authorization', authorization], ...TRACING.map((name) => [name, header(name)])]
    return Object.fromEntries(headers.filter(([, value]) => value))
  }
}
