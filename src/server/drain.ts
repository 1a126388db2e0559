/** Ends connections: those of clients that have stalled, and in the end all of them. */
import { once } from 'node:events'
import type { Server, ServerResponse } from 'node:http'
import { Server as NetServer } from 'node:net'

/** How long a drain waits for the request of a connection that has sent none. Node never counts that one as idle. */
const GRACE_MS = 500
/** While the server shuts down, a stalled client gets less time, lest a supervisor kill the process first. */
const DRAIN_STALL_MS = 10_000

/** Watches a server's requests. Gives the function that stops it listening, and resolves when all are answered. */
export function watch(server: Server, stallMs: number): () => Promise<void> {
  // V8 leaves a set's entries in the tables that it has outgrown, where they would keep each finished request, and all its
  // text, until a full collection. So the set holds slots, which are emptied.
  const slots = new Set<{ response?: ServerResponse }>()
  const open = () => [...slots].flatMap(({ response }) => response ?? [])
  let timeoutMs = stallMs
  server.prependListener('request', (request, response) => {
    const slot: { response?: ServerResponse } = { response }
    slots.add(slot)
    response.on('close', () => {
      slot.response = undefined
      slots.delete(slot)
    })
    if (!server.listening) response.setHeader('connection', 'close')
    // A silent connection is the client's fault only if its request is unfinished, or it has left our bytes unread.
    response.setTimeout(timeoutMs, () => {
      if (!request.complete || request.socket.writableLength > 0) response.destroy()
    })
  })

  return async () => {
    timeoutMs = Math.min(stallMs, DRAIN_STALL_MS)
    for (const response of open()) response.setTimeout(timeoutMs)
    const graceEnds = performance.now() + GRACE_MS
    // Node takes a response that has ended for idle, though its client may have much of it still to read.
    const sweep = () => {
      if (slots.size === 0 && performance.now() > graceEnds) server.closeAllConnections()
      else if (!open().some((response) => response.writableEnded)) server.closeIdleConnections()
    }
    const timer = setInterval(sweep, 50)
    const closed = once(NetServer.prototype.close.call(server), 'close')
    sweep()
    await closed
    clearInterval(timer)
    server.close()
  }
}
