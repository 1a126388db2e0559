import { type Context, Hono } from 'hono'
import type { ContentfulStatusCode } from 'hono/utils/http-status'
import { chatDialect, completionsDialect, type Dialect, messagesDialect, responsesDialect } from '../apis/index.ts'
import { RequestError } from '../common/index.ts'
import { StreamError } from '../stream/errors.ts'
import type { Json } from '../stream/wire.ts'
import type { Env, ProxyService, Visit } from './proxy.ts'

const TURN_ROUTES = [
  ['/v1/chat/completions', chatDialect],
  ['/v1/responses', responsesDialect],
  ['/v1/messages', messagesDialect],
  ['/v1/completions', completionsDialect],
] as const

/** The table of routes. */
export function routes(proxy: ProxyService): Hono<Env> {
  const app = new Hono<Env>({ strict: false })

  function fail(error: unknown, c: Context<Env>): Response {
    const failure = proxy.explain(error, c)
    if (failure.code === 'overloaded') c.header('retry-after', '1')
    return c.json(dialectOf(c).errorBody(failure), failure.status as ContentfulStatusCode)
  }

  /** The door is on each route, since middleware would also stand before the routes of an app that mounts this one. */
  function pass(c: Context<Env>, answer: () => Promise<Response>): Promise<Response> {
    const refuse = (error: unknown) => fail(error, c)
    return proxy.door.pass(c, () => answer().catch(refuse), refuse)
  }

  function add(method: 'GET' | 'POST', route: string, answer: (visit: Visit) => Promise<Response>): void {
    app.options(route, unknown)
    app.on(method, route, async (c) => {
      const response = await pass(c, async () => answer(proxy.admit(c, route)))
      proxy.metrics.requests.inc({ route, status: response.status })
      return response
    })
  }

  /** These need no key, and are not counted. */
  function addOwn(route: string, answer: (c: Context<Env>) => Promise<Response>): void {
    app.options(route, unknown).get(route, (c) => pass(c, () => answer(c)))
  }

  function unknown(c: Context<Env>): Promise<Response> {
    const known = TURN_ROUTES.map(([route]) => route).join(', ')
    return pass(c, () => Promise.reject(notFound(`No such route. POST to ${known}.`)))
  }

  for (const [route, dialect] of TURN_ROUTES) add('POST', route, (visit) => proxy.generate(visit, dialect))
  add('POST', '/v1/messages/count_tokens', (visit) => proxy.countTokens(visit))
  add('GET', '/v1/models', async (visit) => visit.c.json(await proxy.models(visit)))
  add('GET', '/v1/models/:id{.+}', async (visit) => {
    const cards = [(await proxy.models(visit)).data].flat() as (Json | undefined)[]
    const card = cards.find((each) => each?.id === visit.c.req.param('id'))
    if (!card) throw notFound('The engine lists no such model.')
    return visit.c.json(card)
  })
  add('GET', '/v1/responses/:id{.+}', () => {
    throw new RequestError('response_id', 'This server stores no responses.')
  })

  addOwn('/health', async (c) => c.json({ status: 'ok' }))
  addOwn('/metrics', async (c) => {
    const { registry } = proxy.metrics
    return c.body(await registry.metrics(), 200, { 'content-type': registry.contentType })
  })
  app.notFound(unknown)
  return app
}

/** The API that a request speaks, also on a route that they share or that does not exist. */
function dialectOf({ req }: Context<Env>): Pick<Dialect, 'errorBody'> {
  const own = TURN_ROUTES.find(([route]) => req.path.includes(route))?.[1]
  return own ?? (req.header('anthropic-version') ? messagesDialect : chatDialect)
}

function notFound(message: string): StreamError {
  return new StreamError('not-found', message, { status: 404 })
}
