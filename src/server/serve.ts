import { once } from 'node:events'
import { createServer, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { getRequestListener } from '@hono/node-server'
import { collectDefaultMetrics } from 'prom-client'
import type { ServeOptions } from './options.ts'
import { ProxyService } from './proxy.ts'
import { routes } from './routes.ts'

/** A proxy that is listening. */
export interface RunningServer {
  /** Such as `http://127.0.0.1:8080`. */
  url: string
  /** Stops listening, and resolves once every request in flight has had its whole answer. */
  close(): Promise<void>
}

/** Longer than load balancers keep an idle connection, so that they are the ones to close it. */
const IDLE_MS = 75_000
/** How long a drain waits for the request of a connection that has sent none. Node never counts that one as idle. */
const GRACE_MS = 500

/** Starts the proxy on a port of its own. */
export async function serve({ host = '127.0.0.1', port = 8080, ...options }: ServeOptions): Promise<RunningServer> {
  const proxy = new ProxyService(options)
  const app = routes(proxy)
  const listener = getRequestListener(
    (request, { outgoing }) => app.fetch(request, { direct: outgoing as ServerResponse }),
    { overrideGlobalObjects: false },
  )
  const server = createServer({ keepAliveTimeout: IDLE_MS }, listener)
  let inFlight = 0
  const land = () => inFlight--
  server.on('request', (_, response) => {
    inFlight++
    response.on('close', land)
  })
  await once(server.listen({ host, port, backlog: 4096 }), 'listening')
  collectDefaultMetrics({ register: proxy.metrics.registry })
  const { address, family, port: bound } = server.address() as AddressInfo

  async function drain(): Promise<void> {
    server.prependListener('request', (_, response) => response.setHeader('connection', 'close'))
    const graceEnds = performance.now() + GRACE_MS
    const sweep = setInterval(() => {
      if (inFlight === 0 && performance.now() > graceEnds) server.closeAllConnections()
      else server.closeIdleConnections()
    }, 50)
    await once(server.close(), 'close')
    clearInterval(sweep)
    await proxy.close()
  }
  let draining: Promise<void> | undefined
  return {
    url: `http://${family === 'IPv6' ? `[${address}]` : address}:${bound}`,
    close() {
      draining ??= drain()
      return draining
    },
  }
}
