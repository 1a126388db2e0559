import type { Hono } from 'hono'
import { checkClientOptions } from '../client/options.ts'
import { APP_OPTIONS, type AppOptions } from './options.ts'
import { ProxyService } from './proxy.ts'
import { routes } from './routes.ts'

/**
 * The proxy as a Hono app, to mount in another or to hand to any server that takes a `fetch` handler.
 * A mistake in the options throws at once.
 *
 *     new Hono().route('/llm', createApp({ upstream: 'http://127.0.0.1:8000' }))
 */
export function createApp(options: AppOptions): Hono {
  return routes(new ProxyService(checkClientOptions(options, APP_OPTIONS))) as unknown as Hono
}
