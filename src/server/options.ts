import { CLIENT_OPTIONS, type ClientOptions } from '../client/options.ts'
import { check, either, listOf, POSITIVE, required, STRING, type Table, TEXT, withMethods } from '../options/index.ts'
import { STORE_OPTIONS, type StoreOptions } from '../store/index.ts'

/** Where the server's log goes. A pino logger is one. It is never given keys or message text. */
export interface Logger {
  debug(fields: object, message: string): void
  warn(fields: object, message: string): void
  error(fields: object, message: string): void
}

/** What `createApp` takes. Only `upstream` is needed. */
export interface AppOptions extends ClientOptions, StoreOptions {
  /** The engine's address, with or without `/v1`, or any base URL that an OpenAI SDK takes. */
  upstream: string
  /** The key that clients must send. Without one, their credentials are forwarded to the engine. */
  apiKey?: string
  /** The key that the engine is sent. It needs `apiKey`, or anyone could spend it. */
  upstreamKey?: string
  /** The origins whose web pages may call the server, such as `http://localhost:5173`, or `*` for all. */
  cors?: string | readonly string[]
  /** The domain names by which a server with no key is reached, or `*` for all. */
  allowedHosts?: string | readonly string[]
  /** The most bytes in a request's body. Default 64 MiB. */
  maxBodySize?: number
  /** The most bytes of requests that are being answered at once. Others wait. Default: a fifth of the heap. */
  maxBytesInFlight?: number
  /** The most seconds that a client may leave its answer unread, or its request unfinished and silent. Default 60. */
  stallTimeout?: number
  /** The most seconds that a stream goes with no bytes. Default 10. */
  keepAlive?: number
  /** Default: pino, writing to standard error. */
  logger?: Logger
}

/** What `serve` takes. */
export interface ServeOptions extends AppOptions {
  /** Default 127.0.0.1. */
  host?: string
  /** Default 8080; 0 picks a free one. */
  port?: number
}

const NAMES = either(TEXT, listOf(TEXT))

export const APP_OPTIONS: Table<AppOptions> = {
  upstream: required(TEXT),
  ...CLIENT_OPTIONS,
  ...STORE_OPTIONS,
  apiKey: STRING,
  upstreamKey: STRING,
  cors: NAMES,
  allowedHosts: NAMES,
  maxBodySize: POSITIVE,
  maxBytesInFlight: POSITIVE,
  stallTimeout: POSITIVE,
  keepAlive: POSITIVE,
  logger: withMethods<Logger>('an object with the methods debug, warn and error', 'debug', 'warn', 'error'),
}

export const SERVE_OPTIONS: Table<ServeOptions> = {
  ...APP_OPTIONS,
  // To Node, an empty host means every address.
  host: TEXT,
  port: check('a whole number from 0 to 65535', (port) => /^\d+$/.test(String(port)) && Number(port) <= 65_535),
}
