import { once } from 'node:events'
import { createServer, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { getRequestListener } from '@hono/node-server'
import { collectDefaultMetrics } from 'prom-client'
import { checkClientOptions } from '../client/options.ts'
import { watch } from './drain.ts'
import { SERVE_OPTIONS, type ServeOptions } from './options.ts'
import { ProxyService } from './proxy.ts'
import { routes } from './routes.ts'

/** A proxy that is listening. */
export interface RunningServer {
  /** Such as `http://127.0.0.1:8080`. */
  url: string
  /** Stops listening, and resolves once every client that goes on reading has had its whole answer. */
  close(): Promise<void>
}

/** Longer than load balancers keep an idle connection, so that they are the ones to close it. */
const IDLE_MS = 75_000

/** Starts the proxy on a port of its own. */
export async function serve(given: ServeOptions): Promise<RunningServer> {
  const { host = '127.0.0.1', port = 8080, ...options } = checkClientOptions(given, SERVE_OPTIONS)
  const proxy = new ProxyService(options)
  const app = routes(proxy)
  const listener = getRequestListener(
    (request, { incoming, outgoing }) => app.fetch(request, { incoming, direct: outgoing as ServerResponse }),
    // Its clean-up would cut off a refused upload after half a second, and with it any request that waits behind it.
    { overrideGlobalObjects: false, autoCleanupIncoming: false },
  )
  const server = createServer({ keepAliveTimeout: IDLE_MS }, listener)
  const drain = watch(server, proxy.stallMs)
  await once(server.listen({ host, port, backlog: 4096 }), 'listening')
  collectDefaultMetrics({ register: proxy.metrics.registry })
  const { address, family, port: bound } = server.address() as AddressInfo

  let draining: Promise<void> | undefined
  return {
    url: `http://${family === 'IPv6' ? `[${address}]` : address}:${bound}`,
    close() {
      draining ??= drain().then(() => proxy.close())
      return draining
    },
  }
}
