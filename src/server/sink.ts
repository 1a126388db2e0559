/** Writes a response's body as it comes, to Node's server or to any other. */
import type { ServerResponse } from 'node:http'
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response'
import type { Context } from 'hono'

/** `serve` passes Node's response as `direct`. No middleware can follow its app, so streams may be written there. */
export interface Env {
  Bindings: { direct?: ServerResponse; incoming?: unknown }
}

/** Where a body goes. */
export interface Sink {
  /** `false` asks for no more until the pump is resumed. */
  write(data: string | Uint8Array): boolean
  end(data: string | Uint8Array): void
  /** Breaks the body off, so that the client cannot take it for whole. */
  abort(): void
}

/** What fills a sink. */
export interface Pump {
  resume(): void
  /** The client has gone. */
  cancel(): void
}

type Start = (sink: Sink) => Pump

/** A response of status 200, whose body is written by the pump that `start` gives. */
export function pumped(c: Context<Env>, headers: Record<string, string>, start: Start): Response {
  if (!c.env?.direct) return new Response(webStream(start), { headers })
  const cors = c.req.header('origin') ? Object.fromEntries(c.res.headers) : undefined
  writeToNode(c.env.direct.writeHead(200, cors ? { ...cors, ...headers } : headers), start)
  return RESPONSE_ALREADY_SENT
}

/** This is much faster than a web stream. */
function writeToNode(outgoing: ServerResponse, start: Start): void {
  let wrote = false
  // Left to itself, Node would cork the socket and schedule the uncorking, for every frame.
  const write: Sink['write'] = (data) => {
    wrote = true
    outgoing.cork()
    const hasRoom = outgoing.write(data)
    outgoing.uncork()
    return hasRoom
  }
  const pump = start({ write, end: (data) => outgoing.end(data), abort: () => outgoing.destroy() })
  if (outgoing.destroyed) pump.cancel()
  else if (!wrote && !outgoing.writableEnded) outgoing.flushHeaders()
  outgoing.on('drain', () => pump.resume()).on('close', () => pump.cancel())
}

/** A standard body, which an app that mounts this one can go on to change. */
function webStream(start: Start): ReadableStream<Uint8Array> {
  const encoder = new TextEncoder()
  let pump: Pump
  const open = (controller: ReadableStreamDefaultController<Uint8Array>) => {
    const write: Sink['write'] = (data) => {
      if (data.length > 0) controller.enqueue(typeof data === 'string' ? encoder.encode(data) : data)
      return (controller.desiredSize ?? 0) > 0
    }
    const end: Sink['end'] = (data) => {
      write(data)
      controller.close()
    }
    pump = start({ write, end, abort: () => controller.error(new Error('The response was broken off.')) })
  }
  const source = { start: open, pull: () => pump.resume(), cancel: () => pump.cancel() }
  return new ReadableStream(source, new ByteLengthQueuingStrategy({ highWaterMark: 16_384 }))
}
