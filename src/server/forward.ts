/** Carries one stream from the engine to the client. */
import type { Keeper } from '../store/index.ts'
import type { StreamError } from '../stream/errors.ts'
import type { Relay } from '../stream/relay.ts'
import type { EngineReply } from './connection.ts'
import type { Pump, Sink } from './sink.ts'

/** The engine's stream, or why there is none, and the relay that puts either in the client's terms. */
export type EngineStream = { relay: Relay } & (
  | { reply: EngineReply; error?: never }
  | { reply?: never; error: StreamError }
)

/** What a `Forwarder` takes. */
export interface ForwardOptions {
  /** A promise, which never rejects, if the client could not be left waiting for the engine's headers. */
  source: EngineStream | Promise<EngineStream>
  /** Where there is a store: sees all that is sent, and holds the end back until the reply is kept. */
  keeper?: Keeper | undefined
  /** The longest that the client is left with no bytes. */
  keepAliveMs: number
  /** The longest that the client may leave bytes unread. */
  stallMs: number
  /** Is called once, however the stream ends. */
  onClose(error: StreamError | undefined): void
}

export const SSE_HEADERS = {
  'content-type': 'text/event-stream',
  'cache-control': 'no-cache',
  'x-accel-buffering': 'no',
}
/** An engine closes its body just after its last frame, and waiting for that keeps the connection for reuse. */
const LINGER_MS = 1000
/** A comment, as no API has an event that may come before its first. */
const EARLY_KEEP_ALIVE = ': keep-alive\n\n'

/** Pumps an engine's events through their relay, and keeps a silent stream alive. */
export class Forwarder implements Pump {
  /** Something has been sent since the keep-alive timer last looked. */
  #wrote = false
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

  cancel(): void {
    if (this.#closed) return
    if (!this.#source?.relay.done) this.#source?.relay.cancel()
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
    const { relay } = source
    if (this.#closed || relay.done) return
    const text = end ? relay.push(input) + relay.end(end.error) : relay.push(input)
    if (relay.done) this.#finish(source, text, end !== undefined)
    else this.#pass(text)
  }

  #pass(text: string): void {
    const { keeper } = this.#options
    this.#write(keeper ? keeper.pass(text) : text)
  }

  #finish({ relay, reply }: EngineStream, text: string, engineHasEnded: boolean): void {
    if (relay.rest) {
      this.#pass(text)
      relay.rest.then((rest) => this.#closed || this.#conclude(relay, rest))
    } else this.#conclude(relay, text)
    if (relay.error || relay.stoppedEarly) reply?.cancel()
    else if (reply && !engineHasEnded) {
      reply.resume()
      setTimeout(reply.cancel, LINGER_MS).unref()
    }
  }

  #conclude({ error }: Relay, text: string): void {
    const { keeper } = this.#options
    if (keeper) keeper.end(text, error !== undefined).then((rest) => this.#end(rest))
    else this.#end(text)
  }

  #end(text: string): void {
    if (this.#closed) return
    this.#close()
    this.#sink.end(text)
  }

  #write(text: string): void {
    if (!text) return
    this.#wrote = true
    if (this.#sink.write(text)) return
    this.#pausedAt ??= performance.now()
    this.#source?.reply?.pause()
  }

  #tick(): void {
    if (this.#wrote) this.#wrote = false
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
