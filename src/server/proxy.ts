import type { Context } from 'hono'
import type { StatusCode } from 'hono/utils/http-status'
import { type Api, chatApi, completionsApi, countTokensApi, responsesApi, verbatimRelay } from '../apis/index.ts'
import { NO_STORE } from '../apis/stateless.ts'
import { failureOf } from '../client/failure.ts'
import { accepted, jsonIn, refusalOf, type Send, within } from '../client/transport.ts'
import { type Exchange, Upstream } from '../client/upstream.ts'
import { firstOnly } from '../client/warnings.ts'
import { type Diagnostic, type Json, RequestError, writeJson } from '../common/index.ts'
import { type Keeper, openStore, type ResponseVisit, type Store, type Translator } from '../store/index.ts'
import { type ApiFailure, excerpt, StreamError } from '../stream/errors.ts'
import { streamSettings } from '../stream/options.ts'
import { Workers } from '../workers/index.ts'
import { type BodyLimits, type ReadRequest, readBody, readUnparsed, Share } from './body.ts'
import { BrowserGuard } from './browser-guard.ts'
import { Connection, type EngineReply, type Sending } from './connection.ts'
import { authorizer, bearing, keysOf } from './credentials.ts'
import { type EngineStream, Forwarder, type ForwardOptions, SSE_HEADERS } from './forward.ts'
import { guarded, standardLog } from './log.ts'
import { Memory } from './memory.ts'
import { Metrics } from './metrics.ts'
import type { AppOptions, Logger } from './options.ts'
import { readiness } from './readiness.ts'
import { Secret } from './secret.ts'
import { type Env, pumped } from './sink.ts'
import { copy, headersOf } from './unparsed.ts'

/** A request whose key has been checked. */
export interface Caller {
  c: Context<Env>
  route: string
  /** What the engine is sent on its behalf. */
  headers: Record<string, string>
}

const JSON_TYPE = { 'content-type': 'application/json' }
/** The failures whose messages quote neither request nor engine, so that they can be logged. */
const LOGGABLE: unknown[] = ['engine-unreachable', 'connection-lost', 'no-prompt', 'overloaded', 'store-unavailable']
const QUIET_MS = 10_000
const LONGEST_TIMER_MS = 2 ** 31 - 1

/** What the routes do. */
export class ProxyService {
  readonly metrics = new Metrics()
  readonly browserGuard: BrowserGuard
  /** The longest that a client may stall. */
  readonly stallMs: number
  /** Says why the engine is not ready, if it is not. */
  readonly whyNotReady: ReturnType<typeof readiness>
  readonly #limits: BodyLimits
  readonly #keepAliveMs: number
  readonly #log: Logger
  readonly #engineHeaders: ReturnType<typeof authorizer>
  readonly #upstream: Upstream
  readonly #connection: Connection
  readonly #store: Store | undefined
  readonly #workers = new Workers()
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
      store,
      storeTtl,
      storeSize,
      ...clientOptions
    } = options
    this.#engineHeaders = authorizer({ apiKey, upstreamKey })
    this.browserGuard = new BrowserGuard({ apiKey, cors, allowedHosts })
    const memory = new Memory(maxBodySize, maxBytesInFlight)
    this.#limits = { maxSize: maxBodySize, memory }
    this.#keepAliveMs = Math.min(keepAlive * 1000, LONGEST_TIMER_MS)
    this.stallMs = Math.min(stallTimeout * 1000, LONGEST_TIMER_MS)
    this.#log = guarded(logger, [apiKey, upstreamKey])
    const { maxEventSize } = streamSettings({ maxEventSize: clientOptions.maxEventSize, parse: false })
    const secret = upstreamKey ? new Secret(upstreamKey) : undefined
    this.#connection = new Connection(upstream, { memory, secret, maxEventSize }, () => this.#upstream.markStale())
    this.whyNotReady = readiness(this.#connection.sender(bearing(upstreamKey)), !apiKey)
    const logWarning = firstOnly(({ code, message }) => this.#log.warn({ code }, message))
    const onWarning = (warning: Diagnostic) => {
      this.metrics.warnings.inc({ code: warning.code })
      logWarning(warning)
      return clientOptions.onWarning?.(warning)
    }
    this.#upstream = new Upstream({
      ...this.#workers.serving(clientOptions),
      onWarning,
      onDiagnostic: (diagnostic, choice) => {
        this.metrics.diagnostics.inc({ code: diagnostic.code })
        // Its message quotes the model.
        this.#log.debug({ code: diagnostic.code }, 'diagnostic')
        return clientOptions.onDiagnostic?.(diagnostic, choice)
      },
    })
    const onFault = (cause: string) =>
      this.#logFailure('store-unavailable', `The store fails (${cause}); check --store.`)
    this.#store = openStore({ store, storeTtl, storeSize }, { onWarning, onFault })
  }

  /** Throws a 401 if the client's key is missing or wrong. */
  authorize(c: Context<Env>, route: string): Caller {
    return { c, route, headers: this.#engineHeaders((name) => c.req.header(name)) }
  }

  /** Answers a request for a turn, in its API. */
  async generate(caller: Caller, api: Api<Json>): Promise<Response> {
    const { c } = caller
    const { body, free } = await readBody(c, this.#translator(c, api), this.#limits)
    const { translated } = body
    const { keeper } = translated
    const isVerbatim = ({ verbatim }: Exchange<EngineReply>) => verbatim && (api === chatApi || api === completionsApi)
    const sourceOf = async (exchange: Exchange<EngineReply>): Promise<EngineStream> => {
      const { reply, options } = exchange
      if (!accepted(reply)) await exchange.whole() // It throws the engine's refusal.
      if (isVerbatim(exchange)) return { reply, relay: verbatimRelay(options) }
      return { reply, relay: translated.relay(options, c.req.header('user-agent')).followedBy(exchange.retries) }
    }
    const refused = (error: unknown): EngineStream => {
      const { code = 'invalid-request', message, status, detail } = this.explain(error, c)
      return { error: new StreamError(code, message, { status, detail }), relay: translated.relay({ parse: false }) }
    }
    try {
      const asking = this.#ask(caller, body, api === completionsApi ? 'complete' : 'chat')
      const exchange = await (translated.stream ? within(this.#keepAliveMs, asking, undefined) : asking)
      if (!exchange) {
        // The status has to go out with the first keep-alive, so from here on a refusal is an error event.
        return this.#stream(c, asking.then(sourceOf).catch(refused), free, keeper)
      }
      const { reply, options } = exchange
      const retryAfter = reply.header('retry-after')
      if (retryAfter) c.header('retry-after', retryAfter)
      if (translated.stream) return this.#stream(c, await sourceOf(exchange), free, keeper)
      const whole = await exchange.whole()
      const read = await exchange.retries?.settle(whole)
      const text = isVerbatim(exchange) ? await reply.text() : translated.respond(whole, options, read)
      await keeper?.whole(text)
      free()
      return c.body(Buffer.from(text), 200, JSON_TYPE)
    } catch (error) {
      // Codex shortens its history only on the event with which OpenAI tells of this.
      if (api === responsesApi && translated.stream && failureOf(error)?.code === 'context-full')
        return this.#stream(c, refused(error), free)
      free()
      throw error
    }
  }

  async countTokens(caller: Caller): Promise<Response> {
    const { c } = caller
    const { body, free } = await readBody(c, this.#translator(c, countTokensApi), this.#limits)
    const counting = this.#upstream.countTokens(body.translated, this.#sender(caller), c.req.raw.signal)
    return c.json({ input_tokens: await counting.finally(free) })
  }

  /** Answers a request about a response that was kept. */
  async kept({ c }: Caller, answer: (visit: ResponseVisit) => Promise<Json>): Promise<Response> {
    const shelf = this.#store?.shelfOf(keysOf((name) => c.req.header(name)))
    if (!shelf) throw new RequestError('response_id', NO_STORE)
    const room = new Share({ ...this.#limits, maxSize: Number.POSITIVE_INFINITY }, c.req.raw.signal)
    const json = await answer({ id: c.req.param('id') ?? '', query: c.req.query(), shelf, room }).finally(room.free)
    return c.body(writeJson(json), 200, JSON_TYPE)
  }

  /** Sends a request to the same route of the engine, and gives its answer as it is. */
  async pass({ c, route, headers }: Caller): Promise<Response> {
    const { body, free } = await readUnparsed(c, this.#limits)
    const type = c.req.header('content-type')
    // Engines refuse the types that fetch and curl give JSON by default, which the parsed routes take.
    const isUpload = type !== undefined && /^multipart\//i.test(type)
    const send = this.#connection.sender(isUpload ? { ...headers, 'content-type': type } : headers, c.req.raw.signal)
    const reply = await send({ path: route, body }).finally(free)
    if (reply.status === 200) {
      const options = { stallMs: this.stallMs, onClose: this.#countStream() }
      return pumped(c, headersOf(reply), (sink) => copy(reply, sink, options))
    }
    const text = await reply.text()
    this.#logRedirect(reply)
    if (reply.redirect !== undefined) throw refusalOf(text, reply.status)
    if (reply.status >= 500) this.#logFailure('engine-error', 'The engine failed.')
    return c.newResponse(text || null, reply.status as StatusCode, headersOf(reply))
  }

  /** The engine's list of models. */
  async models(caller: Caller): Promise<Json> {
    return jsonIn(await this.#sender(caller)({ path: '/v1/models' }))
  }

  /** One model's card, under any name that it is served by, with the context length that agents must be told. */
  async model(caller: Caller, id: string): Promise<Json | undefined> {
    const cards = [(await this.models(caller)).data].flat() as (Json | undefined)[]
    const card = cards.find((each) => each?.id === this.#upstream.servedName(id))
    return card && { ...card, id, context_window: await this.#upstream.contextLength(id, this.#sender(caller)) }
  }

  /** Says what went wrong, and logs it unless it was the client's doing. An engine's words may quote the request. */
  explain(error: unknown, c: Context<Env>): ApiFailure {
    if (c.req.raw.signal.aborted) return { status: 499, message: 'The client hung up.' }
    const failure = failureOf(error) ?? { status: 500, code: 'internal-error', message: 'unbraid failed; see its log.' }
    const { status, code } = failure
    if (code === 'internal-error') this.#log.error({ code, stack: stackOf(error) }, 'A request failed unexpectedly.')
    else if (status >= 500) this.#logFailure(code, LOGGABLE.includes(code) ? failure.message : 'The engine failed.')
    return failure
  }

  async close(): Promise<void> {
    await Promise.all([this.#connection.close(), this.#store?.close(), this.#workers.close()])
  }

  #translator({ req }: Context<Env>, api: Api<Json>): Translator {
    if (!this.#store) return { translate: (body) => api.translate(body) }
    return this.#store.before(
      api,
      keysOf((name) => req.header(name)),
    )
  }

  async #ask(
    caller: Caller,
    { translated, sources }: ReadRequest,
    how: 'chat' | 'complete',
  ): Promise<Exchange<EngineReply>> {
    let since = performance.now()
    const onWait = (path: string, ms: number) => {
      if (/\/(completions|generate)$/.test(path)) since += ms
    }
    const send = this.#sender(caller, { onWait, sources })
    const exchange = await this.#upstream[how](translated, send, caller.c.req.raw.signal)
    // Retries keep the sender for as long as the stream is open.
    sources?.clear()
    this.metrics.addedLatency.observe({ route: caller.route }, (performance.now() - since) / 1000)
    this.#logRedirect(exchange.reply)
    return exchange
  }

  #sender({ c, headers }: Caller, sending?: Sending): Send<EngineReply> {
    return this.#connection.sender(headers, c.req.raw.signal, sending)
  }

  #stream(c: Context<Env>, source: ForwardOptions['source'], free: () => void, keeper?: Keeper): Response {
    const options = {
      source,
      keeper,
      keepAliveMs: this.#keepAliveMs,
      stallMs: this.stallMs,
      onClose: this.#countStream(free),
    }
    return pumped(c, SSE_HEADERS, (sink) => new Forwarder(options, sink))
  }

  /** Counts a stream as open, and gives the function to call when it has ended. */
  #countStream(free?: () => void): ForwardOptions['onClose'] {
    this.metrics.openStreams.inc()
    return (error) => {
      free?.()
      this.metrics.openStreams.dec()
      if (!error) return
      this.metrics.streamErrors.inc({ code: error.code })
      this.#logFailure(error.code, 'A stream ended in an error.')
    }
  }

  /** Only the log says where, as clients are not told the engine's address. */
  #logRedirect({ redirect }: EngineReply): void {
    if (redirect) this.#logFailure('engine-error', `The engine redirects to ${excerpt(redirect)}; check --upstream.`)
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
