/** Ends connections: those of clients that have stalled, and in the end all of them. */
import { once } from 'node:events'
import type { Server, ServerResponse } from 'node:http'
import { Server as NetServer } from 'node:net'

/** How long a drain waits for the request of a connection that has sent none. Node never counts that one as idle. */
const GRACE_MS = 500
/** A drain is less patient with a stalled client, so that it ends before a supervisor kills the process. */
const DRAIN_STALL_MS = 10_000

/** Watches a server's requests. Gives the function that stops it listening, and resolves when all are answered. */
export function watch(server: Server, stallMs: number): () => Promise<void> {
  const open = new Set<ServerResponse>()
  let patience = stallMs
  server.prependListener('request', (request, response) => {
    open.add(response)
    response.on('close', () => open.delete(response))
    if (!server.listening) response.setHeader('connection', 'close')
    // Silence is the client's doing only while it owes bytes, or leaves ours unread.
    response.setTimeout(patience, () => {
      if (!request.complete || request.socket.writableLength > 0) response.destroy()
    })
  })

  return async () => {
    patience = Math.min(stallMs, DRAIN_STALL_MS)
    for (const response of open) response.setTimeout(patience)
    const graceEnds = performance.now() + GRACE_MS
    // Node takes a response that has ended for idle, though its client may have much of it still to read.
    const sweep = () => {
      if (open.size === 0 && performance.now() > graceEnds) server.closeAllConnections()
      else if (![...open].some((response) => response.writableEnded)) server.closeIdleConnections()
    }
    const timer = setInterval(sweep, 50)
    const closed = once(NetServer.prototype.close.call(server), 'close')
    sweep()
    await closed
    clearInterval(timer)
    server.close()
  }
}
