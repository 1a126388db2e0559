/** Carries one stream from the engine to the client. */
import type { ServerResponse } from 'node:http'
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response'
import type { Relay } from '../stream/relay.ts'
import type { EngineReply } from './connection.ts'

/** What there is to carry. */
export interface Flow {
  reply: EngineReply
  relay: Relay
  /** The longest that the client is left with no bytes. */
  keepAliveMs: number
  /** Is called once, however the stream ends. */
  onClose(relay: Relay): void
}

interface Sink {
  /** `false` asks for no more until the pump is resumed. */
  write(text: string): boolean
  end(text: string): void
}

const SSE_HEADERS = { 'content-type': 'text/event-stream', 'cache-control': 'no-cache', 'x-accel-buffering': 'no' }
/** An engine closes its body just after its last frame, and waiting for that keeps the connection for reuse. */
const LINGER_MS = 1000

/** Writes straight to Node's response, which is much faster than a web stream. */
export function pumpToNode(flow: Flow, outgoing: ServerResponse): Response {
  outgoing.writeHead(200, SSE_HEADERS)
  // Left to itself, Node would cork the socket and schedule the uncorking, for every frame.
  const write = (text: string) => {
    outgoing.cork()
    const hasRoom = outgoing.write(text)
    outgoing.uncork()
    return hasRoom
  }
  const pump = new Pump(flow, { write, end: (text) => outgoing.end(text) })
  if (outgoing.destroyed) pump.cancel()
  else if (!pump.wrote) outgoing.flushHeaders()
  outgoing.on('drain', () => pump.resume()).on('close', () => pump.cancel())
  return RESPONSE_ALREADY_SENT
}

/** Gives a standard response, which an app that mounts this one can go on to change. */
export function pumpToWeb(flow: Flow): Response {
  const encoder = new TextEncoder()
  let pump: Pump
  const start = (controller: ReadableStreamDefaultController<Uint8Array>) => {
    const write = (text: string) => {
      if (text) controller.enqueue(encoder.encode(text))
      return (controller.desiredSize ?? 0) > 0
    }
    const end = (text: string) => {
      write(text)
      controller.close()
    }
    pump = new Pump(flow, { write, end })
  }
  const source = { start, pull: () => pump.resume(), cancel: () => pump.cancel() }
  const body = new ReadableStream(source, new ByteLengthQueuingStrategy({ highWaterMark: 16_384 }))
  return new Response(body, { headers: SSE_HEADERS })
}

class Pump {
  /** Something has been sent since the keep-alive timer last looked. */
  wrote = false
  readonly #flow: Flow
  readonly #sink: Sink
  readonly #timer: NodeJS.Timeout
  #paused = false
  #closed = false

  constructor(flow: Flow, sink: Sink) {
    this.#flow = flow
    this.#sink = sink
    this.#timer = setInterval(() => this.#keepAlive(), flow.keepAliveMs / 2).unref()
    flow.reply.listen((input, end) => this.#read(input, end))
  }

  resume(): void {
    this.#paused = false
    this.#flow.reply.resume()
  }

  /** The client has hung up. */
  cancel(): void {
    if (this.#closed) return
    this.#flow.relay.cancel()
    this.#flow.reply.cancel()
    this.#close()
  }

  #read(input: string, end: { error?: Error } | undefined): void {
    if (this.#closed) return
    const { relay } = this.#flow
    const text = end ? relay.push(input) + relay.end(end.error) : relay.push(input)
    if (relay.done) this.#finish(text, end !== undefined)
    else this.#write(text)
  }

  #finish(text: string, engineHasEnded: boolean): void {
    const { relay, reply } = this.#flow
    this.wrote = true
    this.#close()
    this.#sink.end(text)
    if (relay.error || relay.stoppedEarly) reply.cancel()
    else if (!engineHasEnded) {
      reply.resume()
      setTimeout(reply.cancel, LINGER_MS).unref()
    }
  }

  #write(text: string): void {
    if (!text) return
    this.wrote = true
    if (this.#sink.write(text)) return
    this.#paused = true
    this.#flow.reply.pause()
  }

  #keepAlive(): void {
    if (this.wrote) this.wrote = false
    else if (!this.#paused) this.#write(this.#flow.relay.keepAlive())
  }

  #close(): void {
    this.#closed = true
    clearInterval(this.#timer)
    this.#flow.onClose(this.#flow.relay)
  }
}
