import type { ServerResponse } from 'node:http'
import type { Context } from 'hono'
import { pino } from 'pino'
import { failureOf } from '../client/failure.ts'
import { accepted, jsonIn, type Send } from '../client/transport.ts'
import { Upstream } from '../client/upstream.ts'
import { firstOnly } from '../client/warnings.ts'
import { OptionsError } from '../format/index.ts'
import {
  chatDialect,
  completionsDialect,
  copyingRelay,
  countTokensDialect,
  type Dialect,
} from '../stream/dialects/index.ts'
import type { Failure } from '../stream/errors.ts'
import type { Relay } from '../stream/relay.ts'
import type { Json } from '../stream/wire.ts'
import { parseBody, readBody } from './body.ts'
import { Connection, type EngineReply } from './connection.ts'
import { gate } from './credentials.ts'
import { Metrics } from './metrics.ts'
import type { AppOptions, Logger } from './options.ts'
import { pumpToNode, pumpToWeb } from './pump.ts'

/** `serve` binds Node's response as `direct`, since nothing stands between its app and the socket. */
export interface Env {
  Bindings: { direct?: ServerResponse }
}

/** A request that has been let in. */
export interface Visit {
  c: Context<Env>
  route: string
  /** What the engine is sent on its behalf. */
  headers: Record<string, string>
}

const JSON_TYPE = { 'content-type': 'application/json' }
/** The failures whose messages quote nobody. */
const OWN_WORDS: unknown[] = ['engine-unreachable', 'connection-lost', 'no-prompt']
const QUIET_MS = 10_000

/** What the routes do. */
export class ProxyService {
  readonly metrics = new Metrics()
  readonly #maxBodySize: number
  readonly #keepAliveMs: number
  readonly #log: Logger
  readonly #gate: ReturnType<typeof gate>
  readonly #upstream: Upstream
  readonly #connection: Connection
  readonly #quietUntil = new Map<string | undefined, number>()

  constructor(options: AppOptions) {
    const { upstream, apiKey, upstreamKey, maxBodySize = 64 * 2 ** 20, keepAlive = 10, logger, ...client } = options
    if (!(maxBodySize > 0 && keepAlive > 0))
      throw new OptionsError('maxBodySize and keepAlive must be numbers above 0.')
    this.#maxBodySize = maxBodySize
    this.#keepAliveMs = keepAlive * 1000
    this.#log = logger ?? pino(pino.destination(2))
    this.#gate = gate({ apiKey, upstreamKey })
    this.#connection = new Connection(upstream, () => this.#upstream.doubt())
    const logWarning = firstOnly(({ code, message }) => this.#log.warn({ code }, message))
    this.#upstream = new Upstream({
      ...client,
      onWarning: (warning) => {
        this.metrics.warnings.inc({ code: warning.code })
        logWarning(warning)
        return client.onWarning?.(warning)
      },
      onDiagnostic: (diagnostic, choice) => {
        this.metrics.diagnostics.inc({ code: diagnostic.code })
        // Its message quotes the model.
        this.#log.debug({ code: diagnostic.code }, 'diagnostic')
        return client.onDiagnostic?.(diagnostic, choice)
      },
    })
  }

  /** Throws a 401 unless the client may come in. */
  admit(c: Context<Env>, route: string): Visit {
    return { c, route, headers: this.#gate((name) => c.req.header(name)) }
  }

  /** Answers a request for a turn, in its dialect. */
  async generate(visit: Visit, dialect: Dialect<Json>): Promise<Response> {
    const { c, route } = visit
    const bytes = await readBody(c.req.raw, this.#maxBodySize)
    let since = performance.now()
    const send = this.#sender(visit, (path, ms) => {
      if (path.endsWith('/completions')) since += ms
    })
    const exchange = dialect.translate(parseBody(bytes))
    const ask = dialect === completionsDialect ? 'complete' : 'chat'
    const { reply, options, verbatim, whole } = await this.#upstream[ask](exchange, send, c.req.raw.signal)
    this.metrics.addedLatency.observe({ route }, (performance.now() - since) / 1000)

    const copies = verbatim && (dialect === chatDialect || dialect === completionsDialect)
    if (exchange.stream && accepted(reply))
      return this.#stream(c, reply, copies ? copyingRelay(options) : exchange.relay(options))
    if (reply.retryAfter) c.header('retry-after', reply.retryAfter)
    const response = await whole()
    return c.body(copies ? await reply.text() : exchange.respond(response, options), 200, JSON_TYPE)
  }

  async countTokens(visit: Visit): Promise<Response> {
    const exchange = countTokensDialect.translate(parseBody(await readBody(visit.c.req.raw, this.#maxBodySize)))
    return visit.c.json({
      input_tokens: await this.#upstream.countTokens(exchange, this.#sender(visit), visit.c.req.raw.signal),
    })
  }

  /** The engine's list of models. */
  async models(visit: Visit): Promise<Json> {
    return jsonIn(await this.#sender(visit)({ path: '/v1/models' }))
  }

  /** Says what went wrong, and logs it unless it was the client's doing. An engine's words may quote the request. */
  explain(error: unknown, c: Context<Env>): Failure {
    if (c.req.raw.signal.aborted) return { status: 499, message: 'The client hung up.' }
    const failure = failureOf(error) ?? { status: 500, code: 'internal-error', message: 'unbraid failed; see its log.' }
    const { status, code } = failure
    if (code === 'internal-error') this.#log.error({ code, stack: stackOf(error) }, 'A request failed unexpectedly.')
    else if (status >= 500) this.#logFailure(code, OWN_WORDS.includes(code) ? failure.message : 'The engine failed.')
    return failure
  }

  close(): Promise<void> {
    return this.#connection.close()
  }

  #sender({ c, headers }: Visit, onWait: (path: string, ms: number) => void = () => {}): Send<EngineReply> {
    return this.#connection.sender(headers, c.req.raw.signal, onWait)
  }

  #stream(c: Context<Env>, reply: EngineReply, relay: Relay): Response {
    this.metrics.openStreams.inc()
    const flow = { reply, relay, keepAliveMs: this.#keepAliveMs, onClose: this.#onStreamClose }
    return c.env?.direct ? pumpToNode(flow, c.env.direct) : pumpToWeb(flow)
  }

  readonly #onStreamClose = ({ error }: Relay): void => {
    this.metrics.openStreams.dec()
    if (!error) return
    this.metrics.streamErrors.inc({ code: error.code })
    this.#logFailure(error.code, 'A stream ended in an error.')
  }

  /** An engine that fails, fails every request. The metrics count them all, and the log is spared the flood. */
  #logFailure(code: string | undefined, message: string): void {
    const now = performance.now()
    if (now < (this.#quietUntil.get(code) ?? 0)) return
    this.#quietUntil.set(code, now + QUIET_MS)
    this.#log.warn({ code }, message)
  }
}

/** Where an error was thrown, without its message. */
function stackOf(error: unknown): string[] {
  if (!(error instanceof Error)) return []
  return [error.name, ...(error.stack?.slice(String(error).length).match(/(?<=\n\s+at ).*/g) ?? [])]
}
