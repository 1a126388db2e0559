import type { ServerResponse } from 'node:http'
import type { Context } from 'hono'
import {
  chatDialect,
  completionsDialect,
  copyingRelay,
  countTokensDialect,
  type Dialect,
  type Exchange,
} from '../apis/index.ts'
import { failureOf } from '../client/failure.ts'
import { accepted, jsonIn, type Send, within } from '../client/transport.ts'
import { type Answered, Upstream } from '../client/upstream.ts'
import { firstOnly } from '../client/warnings.ts'
import { excerpt, type Failure, StreamError } from '../stream/errors.ts'
import { settle } from '../stream/options.ts'
import type { Json } from '../stream/wire.ts'
import { checkNames, readBody } from './body.ts'
import { Connection, type EngineReply } from './connection.ts'
import { gate } from './credentials.ts'
import { Door } from './door.ts'
import { guarded, standardLog } from './log.ts'
import { Memory } from './memory.ts'
import { Metrics } from './metrics.ts'
import type { AppOptions, Logger } from './options.ts'
import { type Flow, pumpToNode, pumpToWeb, type Source } from './pump.ts'
import { Secret } from './secret.ts'

/** `serve` binds Node's response as `direct`, since nothing stands between its app and the socket. */
export interface Env {
  Bindings: { direct?: ServerResponse; incoming?: unknown }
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
const OWN_WORDS: unknown[] = ['engine-unreachable', 'connection-lost', 'no-prompt', 'overloaded']
const QUIET_MS = 10_000
const LONGEST_TIMER_MS = 2 ** 31 - 1

/** What the routes do. */
export class ProxyService {
  readonly metrics = new Metrics()
  readonly door: Door
  /** The longest that a client may stall. */
  readonly stallMs: number
  readonly #memory: Memory
  readonly #maxBodySize: number
  readonly #keepAliveMs: number
  readonly #log: Logger
  readonly #gate: ReturnType<typeof gate>
  readonly #upstream: Upstream
  readonly #connection: Connection
  readonly #quietUntil = new Map<string | undefined, number>()

  constructor(options: AppOptions) {
    const {
      upstream,
      apiKey,
      upstreamKey,
      cors,
      allowedHosts,
      maxBodySize = 64 * 2 ** 20,
      maxBytesInFlight,
      keepAlive = 10,
      stallTimeout = 60,
      logger = standardLog(),
      ...client
    } = options
    this.#gate = gate({ apiKey, upstreamKey })
    this.door = new Door({ apiKey, cors, allowedHosts })
    this.#maxBodySize = maxBodySize
    this.#memory = new Memory(maxBodySize, maxBytesInFlight)
    this.#keepAliveMs = Math.min(keepAlive * 1000, LONGEST_TIMER_MS)
    this.stallMs = Math.min(stallTimeout * 1000, LONGEST_TIMER_MS)
    this.#log = guarded(logger, [apiKey, upstreamKey])
    const { maxEventSize } = settle({ maxEventSize: client.maxEventSize, parse: false })
    const secret = upstreamKey ? new Secret(upstreamKey) : undefined
    this.#connection = new Connection(upstream, { memory: this.#memory, secret, maxEventSize }, () =>
      this.#upstream.doubt(),
    )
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
    const { c } = visit
    const { exchange, free } = await this.#read(visit, dialect)
    const copies = ({ verbatim }: Answered<EngineReply>) =>
      verbatim && (dialect === chatDialect || dialect === completionsDialect)
    const sourceOf = async (answered: Answered<EngineReply>): Promise<Source> => {
      const { reply, options } = answered
      if (!accepted(reply)) await answered.whole()
      return { reply, relay: copies(answered) ? copyingRelay(options) : exchange.relay(options) }
    }
    try {
      const asking = this.#ask(visit, exchange, dialect === completionsDialect ? 'complete' : 'chat')
      const answered = await (exchange.stream ? within(this.#keepAliveMs, asking, undefined) : asking)
      if (!answered) {
        // The status has to go out with the first keep-alive, so from here on a refusal is an error event.
        const refused = (error: unknown): Source => {
          const { code = 'invalid-request', message, status, detail } = this.explain(error, c)
          return { error: new StreamError(code, message, { status, detail }), relay: exchange.relay({ parse: false }) }
        }
        return this.#stream(c, asking.then(sourceOf).catch(refused), free)
      }
      const { reply, options } = answered
      if (reply.retryAfter) c.header('retry-after', reply.retryAfter)
      if (exchange.stream) return this.#stream(c, await sourceOf(answered), free)
      const whole = await answered.whole()
      const text = copies(answered) ? await reply.text() : exchange.respond(whole, options)
      free()
      return c.body(Buffer.from(text), 200, JSON_TYPE)
    } catch (error) {
      free()
      throw error
    }
  }

  async countTokens(visit: Visit): Promise<Response> {
    const { exchange, free } = await this.#read(visit, countTokensDialect)
    const counting = this.#upstream.countTokens(exchange, this.#sender(visit), visit.c.req.raw.signal)
    return visit.c.json({ input_tokens: await counting.finally(free) })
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

  async #read({ c }: Visit, dialect: Dialect<Json>): Promise<{ exchange: Exchange<Json>; free(): void }> {
    const { json, free } = await readBody(c.req.raw, this.#maxBodySize, this.#memory)
    try {
      const exchange = dialect.translate(json)
      checkNames(exchange.request)
      return { exchange, free }
    } catch (error) {
      free()
      throw error
    }
  }

  async #ask(visit: Visit, exchange: Exchange<Json>, how: 'chat' | 'complete'): Promise<Answered<EngineReply>> {
    let since = performance.now()
    const send = this.#sender(visit, (path, ms) => {
      if (path.endsWith('/completions')) since += ms
    })
    const answered = await this.#upstream[how](exchange, send, visit.c.req.raw.signal)
    this.metrics.addedLatency.observe({ route: visit.route }, (performance.now() - since) / 1000)
    // Only the log says where, as clients are not told the engine's address.
    const { redirect } = answered.reply
    if (redirect) this.#logFailure('engine-error', `The engine redirects to ${excerpt(redirect)}; check --upstream.`)
    return answered
  }

  #sender({ c, headers }: Visit, onWait: (path: string, ms: number) => void = () => {}): Send<EngineReply> {
    return this.#connection.sender(headers, c.req.raw.signal, onWait)
  }

  #stream(c: Context<Env>, source: Flow['source'], free: () => void): Response {
    this.metrics.openStreams.inc()
    const onClose = (error: StreamError | undefined) => {
      free()
      this.metrics.openStreams.dec()
      if (!error) return
      this.metrics.streamErrors.inc({ code: error.code })
      this.#logFailure(error.code, 'A stream ended in an error.')
    }
    const flow = { source, keepAliveMs: this.#keepAliveMs, stallMs: this.stallMs, onClose }
    if (!c.env?.direct) return pumpToWeb(flow)
    return pumpToNode(flow, c.env.direct, c.req.header('origin') ? c.res.headers : undefined)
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
