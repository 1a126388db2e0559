import type { ClientOptions } from '../client/index.ts'

/** Where the server's log goes. A pino logger is one. It is never given keys or message text. */
export interface Logger {
  debug(fields: object, message: string): void
  warn(fields: object, message: string): void
  error(fields: object, message: string): void
}

/** What `createApp` takes. Only `upstream` is needed. */
export interface AppOptions extends ClientOptions {
  /** The engine's address, with or without `/v1`. */
  upstream: string
  /** The key that clients must send. Without one, their credentials are forwarded to the engine. */
  apiKey?: string
  /** The key that the engine is sent. It needs `apiKey`, or anyone could spend it. */
  upstreamKey?: string
  /** The most bytes in a request's body. Default 64 MiB. */
  maxBodySize?: number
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
