import { LRUCache } from 'lru-cache'
import { isObject, type Json, merged, RequestError, writeJson } from '../common/index.ts'
import { readJsonIfValid } from '../grammar/constraints.ts'
import { FUNCTION, type Table } from '../options/index.ts'
import { type ApiFailure, openAiError } from '../stream/errors.ts'
import { impliedBy, type StreamOptions } from '../stream/options.ts'
import { connectionLost, unreadable } from '../stream/relay.ts'
import { chatStream } from '../stream/wrap.ts'
import { completionOf } from './completion.ts'
import { failureOf } from './failure.ts'
import {
  engineFor,
  GeneratedReply,
  generating,
  IN_PROCESS_OPTIONS,
  type InProcessOptions,
  localRoutes,
} from './in-process/index.ts'
import { CLIENT_OPTIONS, type ClientOptions, checkClientOptions } from './options.ts'
import { accepted, type Reply, type Send } from './transport.ts'
import { type Exchange, Upstream } from './upstream.ts'

/** The signature of the standard `fetch`. */
export type Fetch = (input: string | URL | Request, init?: RequestInit) => Promise<Response>

/** What `createFetch` takes. All of it is optional. */
export interface FetchOptions extends ClientOptions, InProcessOptions {
  /** Reaches the engine. Default: the global `fetch`. */
  fetch?: Fetch
}

const FETCH_OPTIONS: Table<FetchOptions> = { ...CLIENT_OPTIONS, ...IN_PROCESS_OPTIONS, fetch: FUNCTION }

const globalFetch: Fetch = (...args) => globalThis.fetch(...args)

const CHAT_PATH = /\/chat\/completions\/?$/
/** An application may take its engines' addresses from its users. */
const MAX_ENGINES = 100

/**
 * Makes a `fetch` that adjusts chat requests for the engine that they go to, and parses its answers, streamed or whole.
 * Other requests pass untouched. Given `tokenizer` and `generate`, it runs the model itself, and sends nothing.
 *
 *     const client = new OpenAI({ baseURL: 'http://127.0.0.1:8000/v1', apiKey: 'none', fetch: createFetch() })
 */
export function createFetch(given?: FetchOptions): Fetch {
  const checked = checkClientOptions(given, FETCH_OPTIONS)
  const { generate, appliesGrammars, fetch = generate ? localRoutes(checked.model) : globalFetch, ...options } = checked
  const engine = engineFor(checked)
  const upstreams = new LRUCache<string, Upstream>({ max: MAX_ENGINES })

  return async (input, init) => {
    const given = typeof input === 'object' && 'url' in input ? input : undefined
    const address = given?.url ?? String(input)
    const [path = ''] = address.split(/[?#]/)
    if ((init?.method ?? given?.method)?.toUpperCase() !== 'POST' || !CHAT_PATH.test(path)) return fetch(input, init)

    const text = typeof init?.body === 'string' ? init.body : await new Request(input, init).text()
    const request = readJsonIfValid(text)
    if (!isObject(request)) return refusal(new RequestError(undefined, 'It must be a JSON object.'))
    const base = path.replace(CHAT_PATH, '')
    const upstream = upstreams.get(base) ?? new Upstream(options, engine)
    upstreams.set(base, upstream)
    const inherited = { headers: given?.headers, signal: given?.signal, ...init }
    try {
      const overHttp = sender(fetch, base, address.slice(path.length), inherited)
      const send = generate ? generating(generate, overHttp, inherited.signal) : overHttp
      return await respond(request, await upstream.chat<WebReply | GeneratedReply>({ request }, send, inherited.signal))
    } catch (error) {
      inherited.signal?.throwIfAborted()
      // An SDK would take a rejection for a lost connection, and try again.
      const failure = failureOf(error)
      if (failure) return refusal(failure)
      throw error
    }
  }
}

/** `base` is what the SDK puts before `/chat/completions`. An engine's own routes stand beside its `/v1`. */
function sender(fetch: Fetch, base: string, query: string, init: RequestInit): Send<WebReply> {
  const headers = new Headers(init.headers)
  headers.delete('content-length')
  headers.set('content-type', 'application/json')
  return async ({ path, body, signal = init.signal }) => {
    const url = path.startsWith('/v1/') ? base + path.slice('/v1'.length) : base.replace(/\/v1$/, '') + path
    const sent = merged(init, { headers, signal, method: body ? 'POST' : 'GET', body: body && writeJson(body) })
    return new WebReply(await fetch(url + (url.includes('?') ? query.replace('?', '&') : query), sent))
  }
}

async function respond(request: Json, exchange: Exchange<WebReply | GeneratedReply>): Promise<Response> {
  const { reply, options: read, verbatim, retries } = exchange
  const options = merged(read, impliedBy(request))
  if (reply instanceof GeneratedReply) {
    if (request.stream) return reply.streamed(options, retries)
    return Response.json(await completionOf(exchange, options).catch((error) => Promise.reject(unreadable(error))))
  }
  if (!accepted(reply)) return reply.with(await reply.text())
  if (verbatim) return reply.with(reply.body && reportingFailure(reply.body, read))
  const streamType = options.readLine && 'text/event-stream'
  if (request.stream) return reply.with(chatStream(reply.body ?? new Blob().stream(), options, retries), streamType)
  return reply.with(JSON.stringify(await completionOf(exchange, options)), 'application/json')
}

/** The same body, which calls `onFailure` if it breaks off. */
function reportingFailure(body: ReadableStream<Uint8Array>, { onFailure }: StreamOptions): ReadableStream<Uint8Array> {
  const source = body.getReader()
  async function pull(client: ReadableStreamDefaultController<Uint8Array>): Promise<void> {
    const { done, value } = await source.read().catch((error) => {
      onFailure?.(connectionLost(error))
      throw error
    })
    if (done) client.close()
    else client.enqueue(value)
  }
  return new ReadableStream({ pull, cancel: (reason) => source.cancel(reason) }, { highWaterMark: 0 })
}

function refusal(failure: ApiFailure): Response {
  return Response.json(openAiError(failure), { status: failure.status })
}

class WebReply implements Reply {
  readonly status: number
  readonly contentType: string | undefined
  body: ReadableStream<Uint8Array> | null
  readonly #response: Response
  #text: Promise<string> | undefined
  #reader: ReadableStreamDefaultReader<Uint8Array> | undefined

  constructor(response: Response) {
    this.#response = response
    this.status = response.status
    this.contentType = response.headers.get('content-type') ?? undefined
    this.body = response.body
  }

  text(): Promise<string> {
    this.#text ??= this.#response.text()
    return this.#text
  }

  async peek(): Promise<string> {
    if (!this.body) return ''
    const [kept, copy] = this.body.tee()
    this.body = kept
    const reader = copy.getReader()
    const first = await reader.read().catch(() => undefined)
    reader.cancel().catch(() => {})
    return new TextDecoder().decode(first?.value)
  }

  async listen(listener: Parameters<Reply['listen']>[0]): Promise<void> {
    const reader = (this.body ?? new Blob().stream()).getReader()
    this.#reader = reader
    try {
      for (let read = await reader.read(); !read.done; read = await reader.read()) listener(read.value)
      listener('', {})
    } catch (error) {
      listener('', { error: error ?? 'no reason was given' })
    }
  }

  cancel(): void {
    const source = this.#reader ?? this.body
    source?.cancel().catch(() => {})
  }

  /** The engine's response round another body. */
  with(body: BodyInit | null, contentType?: string): Response {
    const headers = new Headers(this.#response.headers)
    if (contentType) headers.set('content-type', contentType)
    headers.delete('content-length')
    headers.delete('content-encoding')
    return new Response(body || null, { status: this.status, statusText: this.#response.statusText, headers })
  }
}
