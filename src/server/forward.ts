/** Carries one stream from the engine to the client. */
import type { ServerResponse } from 'node:http'
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response'
import type { StreamError } from '../stream/errors.ts'
import type { Relay } from '../stream/relay.ts'
import type { EngineReply } from './connection.ts'

/** The engine's stream, or why there is none, and the relay that puts either in the client's terms. */
export type EngineStream = { relay: Relay } & (
  | { reply: EngineReply; error?: never }
  | { reply?: never; error: StreamError }
)

/** What `forwardToNode` and `forwardToWeb` take. */
export interface ForwardOptions {
  /** A promise, which never rejects, if the client could not be left waiting for the engine's headers. */
  source: EngineStream | Promise<EngineStream>
  /** The longest that the client is left with no bytes. */
  keepAliveMs: number
  /** The longest that the client may leave bytes unread. */
  stallMs: number
  /** Is called once, however the stream ends. */
  onClose(error: StreamError | undefined): void
}

interface Sink {
  /** `false` asks for no more until the forwarder is resumed. */
  write(text: string): boolean
  end(text: string): void
  /** Breaks the stream off, so that the client cannot take it for whole. */
  abort(): void
}

const SSE_HEADERS = { 'content-type': 'text/event-stream', 'cache-control': 'no-cache', 'x-accel-buffering': 'no' }
/** An engine closes its body just after its last frame, and waiting for that keeps the connection for reuse. */
const LINGER_MS = 1000
/** A comment, as no API has an event that may come before its first. */
const EARLY_KEEP_ALIVE = ': keep-alive\n\n'

/** Writes straight to Node's response, which is much faster than a web stream. */
export function forwardToNode(
  options: ForwardOptions,
  outgoing: ServerResponse,
  headers: Headers | undefined,
): Response {
  outgoing.writeHead(200, { ...(headers && Object.fromEntries(headers)), ...SSE_HEADERS })
  // Left to itself, Node would cork the socket and schedule the uncorking, for every frame.
  const write = (text: string) => {
    outgoing.cork()
    const hasRoom = outgoing.write(text)
    outgoing.uncork()
    return hasRoom
  }
  const forwarder = new Forwarder(options, {
    write,
    end: (text) => outgoing.end(text),
    abort: () => outgoing.destroy(),
  })
  if (outgoing.destroyed) forwarder.cancel()
  else if (!forwarder.wrote) outgoing.flushHeaders()
  outgoing.on('drain', () => forwarder.resume()).on('close', () => forwarder.cancel())
  return RESPONSE_ALREADY_SENT
}

/** Gives a standard response, which an app that mounts this one can go on to change. */
export function forwardToWeb(options: ForwardOptions): Response {
  const encoder = new TextEncoder()
  let forwarder: Forwarder
  const start = (controller: ReadableStreamDefaultController<Uint8Array>) => {
    const write = (text: string) => {
      if (text) controller.enqueue(encoder.encode(text))
      return (controller.desiredSize ?? 0) > 0
    }
    const end = (text: string) => {
      write(text)
      controller.close()
    }
    const abort = () => controller.error(new Error('The client stopped reading.'))
    forwarder = new Forwarder(options, { write, end, abort })
  }
  const source = { start, pull: () => forwarder.resume(), cancel: () => forwarder.cancel() }
  const body = new ReadableStream(source, new ByteLengthQueuingStrategy({ highWaterMark: 16_384 }))
  return new Response(body, { headers: SSE_HEADERS })
}

class Forwarder {
  /** Something has been sent since the keep-alive timer last looked. */
  wrote = false
  readonly #options: ForwardOptions
  readonly #sink: Sink
  readonly #timer: NodeJS.Timeout
  #source: EngineStream | undefined
  #pausedAt: number | undefined
  #closed = false

  constructor(options: ForwardOptions, sink: Sink) {
    this.#options = options
    this.#sink = sink
    this.#timer = setInterval(() => this.#tick(), Math.min(options.keepAliveMs, options.stallMs) / 2).unref()
    if (options.source instanceof Promise) {
      this.#write(EARLY_KEEP_ALIVE)
      options.source.then((source) => this.#open(source))
    } else this.#open(options.source)
  }

  resume(): void {
    this.#pausedAt = undefined
    this.#source?.reply?.resume()
  }

  /** The client has gone. */
  cancel(): void {
    if (this.#closed) return
    this.#source?.relay.cancel()
    this.#source?.reply?.cancel()
    this.#close()
  }

  #open(source: EngineStream): void {
    this.#source = source
    if (this.#closed) source.reply?.cancel()
    else if (source.reply) source.reply.follow((input, end) => this.#read(source, input, end))
    else this.#read(source, '', source)
  }

  #read(source: EngineStream, input: string, end: { error?: Error } | undefined): void {
    if (this.#closed) return
    const { relay } = source
    const text = end ? relay.push(input) + relay.end(end.error) : relay.push(input)
    if (relay.done) this.#finish(source, text, end !== undefined)
    else this.#write(text)
  }

  #finish({ relay, reply }: EngineStream, text: string, engineHasEnded: boolean): void {
    this.wrote = true
    this.#close()
    this.#sink.end(text)
    if (relay.error || relay.stoppedEarly) reply?.cancel()
    else if (reply && !engineHasEnded) {
      reply.resume()
      setTimeout(reply.cancel, LINGER_MS).unref()
    }
  }

  #write(text: string): void {
    if (!text) return
    this.wrote = true
    if (this.#sink.write(text)) return
    this.#pausedAt ??= performance.now()
    this.#source?.reply?.pause()
  }

  #tick(): void {
    if (this.wrote) this.wrote = false
    else if (this.#pausedAt === undefined) this.#write(this.#source?.relay.keepAlive() ?? EARLY_KEEP_ALIVE)
    else if (performance.now() - this.#pausedAt >= this.#options.stallMs) {
      this.cancel()
      this.#sink.abort()
    }
  }

  #close(): void {
    this.#closed = true
    clearInterval(this.#timer)
    this.#options.onClose(this.#source?.relay.error)
  }
}
