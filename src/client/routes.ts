import { isObject, type Json, parseJson } from '../common/index.ts'
import { StreamError } from '../stream/errors.ts'
import { accepted, type EngineRequest, isOfModel, refusalOf, type Send } from './transport.ts'

/** An engine that is starting may serve turns a little before its other routes, so a miss must recur to be believed. */
const MISSES_TO_BELIEVE = 3
const FIRST_PAUSE_MS = 2000
const LONGEST_PAUSE_MS = 60_000
const RENDER_TIMEOUT_MS = 20_000

/** What came of asking a route. It is empty if the route is missing. */
export interface RouteAnswer {
  json?: Json
  /** The engine was down, loading or locked, so it may answer next time. */
  failed?: boolean
  error?: unknown
}

export type AskRoute = (call: EngineRequest) => Promise<RouteAnswer>

/** For what all clients will rely on. It outlasts the client that asked, and throws where an outage would pass for a refusal. */
export function forAllClients(ask: AskRoute): AskRoute {
  return async (call) => {
    const answer = await ask({ ...call, signal: AbortSignal.timeout(RENDER_TIMEOUT_MS) })
    // SGLang reports some of a template's own errors as its fault.
    if (answer.failed && !(answer.error instanceof StreamError && answer.error.status === 500)) throw answer.error
    return answer
  }
}

/** Asks the routes that an engine need not have, and backs off from those that keep turning out to be missing. */
export class OptionalRoutes {
  /** The engine has taken a request for a turn. Until then, it may be starting, and no miss counts. */
  isUp = false
  readonly misses = new Map<string, { count: number; pausedUntil: number }>()

  /** It never rejects. An answer that fails `isUseful` counts as a miss. */
  async ask(send: Send, call: EngineRequest, isUseful: (json: Json) => boolean = () => true): Promise<RouteAnswer> {
    // A query may hold a client's words, like a body.
    const [path = '', query] = call.path.split('?')
    if (this.isPaused(path)) return {}
    const { isUp } = this
    const count = (this.misses.get(path)?.count ?? 0) + 1
    try {
      const reply = await send(call)
      const { status } = reply
      // A server that generates on every path has no such route, and its stream may never end.
      if (accepted(reply) && /^text\/event-stream/i.test(reply.contentType ?? '')) {
        reply.cancel()
        this.#missed(path, Number.POSITIVE_INFINITY)
        return {}
      }
      const text = await reply.text()
      const json = parseJson(text)
      if (accepted(reply) && isObject(json) && isUseful(json)) {
        this.misses.delete(path)
        return { json }
      }
      // An unknown model is a 404 too, and one client's slip must not hide the route from the others.
      const isMissing = accepted(reply) || ([404, 405, 501].includes(status) && !isOfModel(text))
      const failed = status >= 500 || [401, 403, 408, 429].includes(status)
      // A body may be refused for what it holds, but a route that refuses a bare GET is as good as missing.
      if (isUp && (isMissing || (!call.body && !query && !failed))) this.#missed(path, count)
      return isMissing ? {} : { failed, error: refusalOf(json ?? text, status) }
    } catch (error) {
      return { failed: true, error }
    }
  }

  isPaused(path: string): boolean {
    return Date.now() < (this.misses.get(path)?.pausedUntil ?? 0)
  }

  #missed(path: string, count: number): void {
    const pause = Math.min(LONGEST_PAUSE_MS, FIRST_PAUSE_MS * 2 ** (count - MISSES_TO_BELIEVE))
    this.misses.set(path, { count, pausedUntil: count < MISSES_TO_BELIEVE ? 0 : Date.now() + pause })
  }
}
