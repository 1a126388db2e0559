import { isObject, type Json } from '../common/index.ts'
import { type EngineChunk, jsonOrText } from '../common/wire.ts'
import { brokenFrame, engineError, excerpt, type StreamError } from '../stream/errors.ts'
import { Gatherer } from '../stream/gather.ts'
import { type StreamOptions, streamSettings } from '../stream/options.ts'
import { type Frame, Relay } from '../stream/relay.ts'

/**
 * Hears a body as it comes. With the last of it comes `end`, and the error if it broke off. An engine in this process
 * gives whole frames, and waits for any promise that it is given back.
 */
export type Listener = (input: string | Uint8Array | Frame, end?: { error?: unknown }) => unknown

/** An engine's answer, of which the status has arrived. */
export interface Reply {
  readonly status: number
  readonly contentType: string | undefined
  /** The whole body. It can be asked for again. */
  text(): Promise<string>
  /** What the body's first read gives, which stays in the body. */
  peek(): Promise<string>
  listen(listener: Listener): void
  /** Hangs up. */
  cancel(): void
}

/** A request to an engine: a GET, unless it has a body. */
export interface EngineRequest {
  /** From the engine's root, such as `/v1/models`. */
  path: string
  body?: object
  /** For a turn, how its reply will be read. */
  readWith?: StreamOptions
  /** Stands in for the client's own signal. */
  signal?: AbortSignal
}

/** Reaches the engine on behalf of one client, with its credentials. It rejects if the engine cannot be reached. */
export type Send<Answer extends Reply = Reply> = (call: EngineRequest) => Promise<Answer>

/** Whether the engine took the request. */
export const accepted = ({ status }: Reply): boolean => status >= 200 && status < 300

/** Whether a refusal speaks of a model, and not of a route. */
export const isOfModel = (refusal: string): boolean => /\bmodel\b/i.test(refusal)

/** What a promise gives, or `otherwise` once it has taken too long. */
export function within<Value>(ms: number, promise: Promise<Value>, otherwise: Value): Promise<Value> {
  let timer: ReturnType<typeof setTimeout> | undefined
  const late = new Promise<Value>((resolve) => {
    timer = setTimeout(resolve, ms, otherwise)
  })
  return Promise.race([promise, late]).finally(() => clearTimeout(timer))
}

/** A redirect is not followed, and a client could not follow it either. */
export function refusalOf(body: unknown, status: number): StreamError {
  return engineError(body, status >= 400 ? status : undefined)
}

/** The JSON of a whole reply. Throws a `StreamError` if the engine refused the request, or sent something else. */
export async function jsonIn(reply: Reply): Promise<Json> {
  const text = await reply.text()
  const json = jsonOrText(text)
  if (!accepted(reply)) throw refusalOf(json, reply.status)
  if (!isObject(json)) throw brokenFrame(`it is not a JSON object: ${excerpt(text)}`)
  if ((json as Json).error) throw engineError(json)
  return json as Json
}

/** As `jsonIn`, for a reply that streams. The engine is cancelled once stop strings have ended every choice. */
export function gather(reply: Reply, options: StreamOptions): Promise<EngineChunk> {
  const gatherer = new Gatherer()
  const relay = new Relay(streamSettings(options), gatherer)
  return new Promise((resolve, reject) => {
    reply.listen((input, end) => {
      if (relay.done) return
      relay.push(input)
      if (end) relay.end(end.error)
      if (!relay.done) return
      if (relay.error || relay.stoppedEarly) reply.cancel()
      if (relay.error) reject(relay.error)
      else resolve(gatherer.response)
    })
  })
}
