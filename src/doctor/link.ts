/** The two ways to an engine: straight, and through the same code that the proxy runs. */
import { createParser as createSseParser } from 'eventsource-parser'
import { chatApi, verbatimRelay } from '../apis/index.ts'
import { failureOf } from '../client/failure.ts'
import { joinChunks } from '../client/join.ts'
import type { ClientOptions, ModelSettings } from '../client/options.ts'
import { accepted, jsonIn, type Reply, type Send } from '../client/transport.ts'
import { type ClientRequest, type Exchange, Upstream } from '../client/upstream.ts'
import { firstOnly } from '../client/warnings.ts'
import { type Diagnostic, type Json, merged, type ToolCall } from '../common/index.ts'
import type { EngineChunk } from '../common/wire.ts'
import { Connection } from '../server/connection.ts'
import { bearing, checkKey } from '../server/credentials.ts'
import { Memory } from '../server/memory.ts'
import { Secret } from '../server/secret.ts'
import { type StreamOptions, streamSettings } from '../stream/options.ts'
import type { RecordedTurn, Recorder } from '../stream/plug-ins.ts'

/** Who answers: the engine alone, or unbraid in front of it. */
export const SIDES = ['engine', 'unbraid'] as const
export type Side = (typeof SIDES)[number]

/** One request, and what a client gets for it. */
export interface Turn {
  request: Json
  /** Whether the model was told to think, in the way that suits it. */
  thinking?: boolean
  /** The engine's route that it went to. */
  route?: string
  error?: { code?: string; status?: number; message: string }
  reasoning: string
  content: string
  calls: Omit<ToolCall, 'id'>[]
  finishReason?: string
  promptTokens?: number
  tokens?: number
  /** In how many chunks the calls' arguments came. */
  pieces: number
  /** The text of each token, if the request asked for logprobs. */
  tokenTexts?: string[]
  /** The text that unbraid parsed, and what it had to say of it. */
  raw?: string
  diagnostics: Diagnostic[]
}

/** How to reach the engine. */
export interface Address {
  upstream: string
  upstreamKey?: string
  /** The most seconds that one request may take. */
  timeout: number
}

/** The `code` of a turn's error if it took too long. */
export const TIMED_OUT = 'TimeoutError'
/** No answer to a short request is nearly this large. */
const MAX_REPLY_SIZE = 64 * 2 ** 20
const LIST_TIMEOUT_MS = 15_000

/** A connection to one engine, and a client for each side. */
export class Link {
  /** What unbraid has warned of. */
  readonly warnings: Diagnostic[] = []
  /** How unbraid read the latest reply. */
  lastOptions: StreamOptions = {}
  readonly #connection: Connection
  readonly #headers: Record<string, string>
  readonly #timeoutMs: number
  readonly #clients: Record<Side, Upstream>

  constructor({ upstream, upstreamKey, timeout }: Address, options: ClientOptions) {
    checkKey('upstream key', upstreamKey)
    const secret = upstreamKey ? new Secret(upstreamKey) : undefined
    const { maxEventSize } = streamSettings({ maxEventSize: options.maxEventSize, parse: false })
    const safeguards = { memory: new Memory(MAX_REPLY_SIZE, MAX_REPLY_SIZE), secret, maxEventSize }
    this.#connection = new Connection(upstream, safeguards, () => {})
    this.#headers = bearing(upstreamKey)
    this.#timeoutMs = timeout * 1000
    const onWarning = firstOnly((warning) => this.warnings.push(warning))
    this.#clients = { engine: straight({}), unbraid: new Upstream({ ...options, onWarning }) }
  }

  /** Tells the straight side of the model, so that it can spell a thinking switch as a client who knew it would. */
  introduce(settings: ModelSettings): void {
    this.#clients.engine = straight(settings)
  }

  /** The engine's list of models. */
  async models(): Promise<Json> {
    const signal = AbortSignal.timeout(Math.min(this.#timeoutMs, LIST_TIMEOUT_MS))
    return jsonIn(await this.#connection.sender(this.#headers, signal)({ path: '/v1/models' }))
  }

  /** What a side knows of a request's model, and its prompt. */
  describe(side: Side, asked: ClientRequest) {
    const signal = AbortSignal.timeout(this.#timeoutMs)
    return this.#clients[side].describe(asked, this.#connection.sender(this.#headers, signal), signal)
  }

  /** Asks for a turn. It never rejects for what the engine does. */
  async ask(side: Side, asked: ClientRequest, record?: Recorder): Promise<Turn> {
    const { request, thinking } = asked
    const turn: Turn = { request, thinking, reasoning: '', content: '', calls: [], pieces: 0, diagnostics: [] }
    const signal = AbortSignal.timeout(this.#timeoutMs)
    const sender = this.#connection.sender(this.#headers, signal)
    const send: Send = (call) => {
      turn.route = call.path
      return sender(call)
    }
    const keep = (recorded: RecordedTurn) => {
      Object.assign(turn, { raw: recorded.chunks.join(''), diagnostics: recorded.message.diagnostics })
      record?.(recorded)
    }
    try {
      const exchange = await this.#clients[side].chat({ request, thinking }, send, signal)
      this.lastOptions = exchange.options
      return Object.assign(turn, await joined(await chunksOf(request, exchange, keep)))
    } catch (error) {
      const failure = signal.aborted ? { code: TIMED_OUT, message: 'It took too long.' } : failureOf(error)
      if (!failure) throw error
      const { code, status, message } = failure as NonNullable<Turn['error']>
      return Object.assign(turn, { error: { code, status, message } })
    }
  }

  close(): Promise<void> {
    return this.#connection.close()
  }
}

const straight = (settings: ModelSettings) => new Upstream({ ...settings, mode: 'passthrough', onWarning: () => {} })

/** The reply as a chat client gets it. A whole one is a single chunk. */
async function chunksOf(request: Json, exchange: Exchange<Reply>, record: Recorder): Promise<EngineChunk[]> {
  const { reply, verbatim, whole } = exchange
  const options = merged(exchange.options, { record })
  const translation = chatApi.translate(request)
  if (!request.stream || !accepted(reply)) {
    const response = await whole()
    return [asChunk(verbatim ? response : JSON.parse(translation.respond(response, options)))]
  }
  const relay = verbatim ? verbatimRelay(options) : translation.relay(options)
  const chunks: EngineChunk[] = []
  const sse = createSseParser({ onEvent: ({ data }) => data !== '[DONE]' && chunks.push(JSON.parse(data)) })
  await new Promise<void>((resolve) =>
    reply.listen((input, end) => {
      sse.feed(relay.push(input) + (end ? relay.end(end.error) : ''))
      if (relay.done) resolve()
    }),
  )
  reply.cancel()
  if (relay.error) throw relay.error
  return chunks
}

function asChunk({ choices, usage }: EngineChunk): EngineChunk {
  const { message, finish_reason, logprobs } = choices?.[0] ?? {}
  const delta = { ...message, tool_calls: message?.tool_calls?.map((call, index) => ({ ...call, index })) }
  return { usage, choices: message ? [{ delta, finish_reason: finish_reason || 'stop', logprobs }] : [] }
}

async function joined(chunks: EngineChunk[]): Promise<Partial<Turn>> {
  const { content, reasoning_content = '', tool_calls = [] } = await joinChunks(chunks)
  const choices = chunks.flatMap((chunk) => chunk.choices ?? [])
  const usage = chunks.findLast((chunk) => chunk.usage)?.usage
  const { content: scored } = (choices[0]?.logprobs ?? {}) as { content?: { token: string; bytes?: number[] }[] }
  return {
    reasoning: reasoning_content,
    content: content ?? '',
    calls: tool_calls.map((call) => call.function),
    finishReason: choices.findLast((choice) => choice.finish_reason)?.finish_reason ?? undefined,
    promptTokens: usage?.prompt_tokens || undefined,
    tokens: usage?.completion_tokens || undefined,
    pieces: choices.filter(({ delta }) => delta?.tool_calls?.some((call) => call.function?.arguments)).length,
    // A part of a character has bytes, and may have no text.
    tokenTexts: scored?.map(({ token, bytes }) => token || (bytes?.length ? '\ufffd' : '')),
  }
}
