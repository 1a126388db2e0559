import { type Context, Hono } from 'hono'
import type { ContentfulStatusCode } from 'hono/utils/http-status'
import { type Api, chatApi, completionsApi, messagesApi, responsesApi } from '../apis/index.ts'
import { deleteResponse, listInputItems, retrieveResponse } from '../store/index.ts'
import { StreamError } from '../stream/errors.ts'
import type { Caller, ProxyService } from './proxy.ts'
import type { Env } from './sink.ts'
import { UNPARSED_ROUTES } from './unparsed.ts'

const TURN_ROUTES = [
  ['/v1/chat/completions', chatApi],
  ['/v1/responses', responsesApi],
  ['/v1/messages', messagesApi],
  ['/v1/completions', completionsApi],
] as const

/** The table of routes. */
export function routes(proxy: ProxyService): Hono<Env> {
  const app = new Hono<Env>({ strict: false })

  function fail(error: unknown, c: Context<Env>): Response {
    const failure = proxy.explain(error, c)
    if (failure.code === 'overloaded' || failure.code === 'store-unavailable') c.header('retry-after', '1')
    return c.json(apiOf(c).errorBody(failure), failure.status as ContentfulStatusCode)
  }

  /** The guard is on each route, since middleware would also stand before the routes of an app that mounts this one. */
  function guard(c: Context<Env>, answer: () => Promise<Response>): Promise<Response> {
    const refuse = (error: unknown) => fail(error, c)
    return proxy.browserGuard.handle(c, () => answer().catch(refuse), refuse)
  }

  function add(method: 'GET' | 'POST' | 'DELETE', route: string, answer: (caller: Caller) => Promise<Response>): void {
    app.options(route, unknown)
    app.on(method, route, async (c) => {
      const response = await guard(c, async () => answer(proxy.authorize(c, route)))
      proxy.metrics.requests.inc({ route, status: response.status })
      return response
    })
  }

  /** These need no key, and are not counted. */
  function addOwn(route: string, answer: (c: Context<Env>) => Promise<Response>): void {
    app.options(route, unknown).get(route, (c) => guard(c, () => answer(c)))
  }

  function unknown(c: Context<Env>): Promise<Response> {
    const known = TURN_ROUTES.map(([route]) => route).join(', ')
    return guard(c, () => Promise.reject(notFound(`No such route. POST to ${known}.`)))
  }

  for (const [route, api] of TURN_ROUTES) add('POST', route, (caller) => proxy.generate(caller, api))
  add('POST', '/v1/messages/count_tokens', (caller) => proxy.countTokens(caller))
  for (const route of UNPARSED_ROUTES) add('POST', route, (caller) => proxy.pass(caller))
  add('GET', '/v1/models', async (caller) => caller.c.json(await proxy.models(caller)))
  add('GET', '/v1/models/:id{.+}', async (caller) => {
    const card = await proxy.model(caller, caller.c.req.param('id') as string)
    if (!card) throw notFound('The engine lists no such model.')
    return caller.c.json(card)
  })
  add('GET', '/v1/responses/:id', (caller) => proxy.kept(caller, retrieveResponse))
  add('DELETE', '/v1/responses/:id', (caller) => proxy.kept(caller, deleteResponse))
  add('GET', '/v1/responses/:id/input_items', (caller) => proxy.kept(caller, listInputItems))

  addOwn('/health', async (c) => c.json({ status: 'ok' }))
  addOwn('/ready', async (c) => {
    const reason = await proxy.whyNotReady()
    return reason ? c.json({ status: 'unavailable', reason }, 503) : c.json({ status: 'ok' })
  })
  addOwn('/metrics', async (c) => {
    const { registry } = proxy.metrics
    return c.body(await registry.metrics(), 200, { 'content-type': registry.contentType })
  })
  app.notFound(unknown)
  return app
}

/** The API that a request speaks, also on a route that they share or that does not exist. */
function apiOf({ req }: Context<Env>): Pick<Api, 'errorBody'> {
  const own = TURN_ROUTES.find(([route]) => req.path.includes(route))?.[1]
  return own ?? (req.header('anthropic-version') ? messagesApi : chatApi)
}

function notFound(message: string): StreamError {
  return new StreamError('not-found', message, { status: 404 })
}
