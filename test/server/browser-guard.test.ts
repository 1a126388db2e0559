import { once } from 'node:events'
import { text } from 'node:stream/consumers'
import { getRequestListener } from '@hono/node-server'
import { Hono } from 'hono'
import { request } from 'undici'
import { describe, expect, test } from 'vitest'
import { createApp, serve } from '../../src/server/index.ts'
import { lines, saved, start, unbraid } from '../cli/run.ts'
import { bodies, fakeEngine, host, listen, paths, setUp } from './helpers.ts'

const CHAT = '/v1/chat/completions'
const PAGE = 'https://page.example'

/** Unlike `fetch`, this sends any `Host`. */
async function ask(url, path, headers, extra = {}) {
  const body = bodies[path] && JSON.stringify({ ...bodies[path], ...extra })
  const response = await request(url + path, { method: body ? 'POST' : 'GET', headers, body })
  return { status: response.statusCode, headers: response.headers, text: await text(response.body) }
}

describe('with no key', () => {
  test.each([
    [{ origin: PAGE, 'content-type': 'text/plain' }, '--cors'],
    [{ origin: 'null' }, '--cors'],
    [{ origin: 'http://localhost:1' }, '--cors'],
    [{ host: 'rebound.example:8080' }, '--allowed-host'],
    [{ host: 'localhost.example', origin: 'http://localhost.example' }, '--allowed-host'],
    [{ host: '127.0.0.1.example' }, '--allowed-host'],
  ])('%j is refused on every route', async (headers, cure) => {
    const { url, engine } = await setUp()
    for (const path of [...paths, '/v1/models', '/health', '/metrics', '/nothing'])
      expect(await ask(url, path, headers)).toMatchObject({ status: 403, text: expect.stringContaining(cure) })
    expect(engine.requests).toEqual([])
  })

  test.each(['LOCALHOST:1', '[::1]:1', '127.0.0.1', 'unbraid', 'host.docker.internal:1', 'LLM.example:443'])(
    'the host %s is served',
    async (name) => {
      const { url } = await setUp({}, { allowedHosts: ['llm.Example'] })
      expect((await ask(url, CHAT, { host: name })).status).toBe(200)
    },
  )

  test("a mounted app guards its own routes, and leaves the outer app's alone", async () => {
    const app = new Hono().route('/', createApp({ upstream: (await host(fakeEngine().fetch)).url }))
    app.get('/own', (c) => c.text('Mine.'))
    const { url } = await listen(getRequestListener(app.fetch, { overrideGlobalObjects: false }))
    expect((await ask(url, CHAT, { host: 'rebound.example' })).status).toBe(403)
    expect((await ask(url, CHAT, { origin: PAGE })).status).toBe(403)
    expect((await ask(url, CHAT, { origin: url })).status).toBe(200)
    expect((await ask(url, '/own', { host: 'rebound.example', origin: PAGE })).status).toBe(200)
  })

  test('an app that cannot tell where it listens takes any host, but no page that may have been rebound', async () => {
    const app = createApp({ upstream: 'http://127.0.0.1:1' })
    const statusOf = async (headers) => (await app.request('http://app.example/health', { headers })).status
    expect(await statusOf({})).toBe(200)
    expect(await statusOf({ origin: 'https://app.example' })).toBe(200)
    expect(await statusOf({ origin: 'http://app.example' })).toBe(403)
  })
})

test('with a key, the key alone decides', async () => {
  const { url } = await setUp({}, { apiKey: 'key' })
  const { status, headers } = await ask(url, CHAT, { host: 'llm.example', origin: PAGE, authorization: 'Bearer key' })
  expect([status, headers['access-control-allow-origin']]).toEqual([200, undefined])
})

describe.each(['serve', 'createApp'])('cors in %s', (entry) => {
  async function running(options) {
    if (entry === 'serve') return setUp({}, options)
    const app = createApp({ upstream: (await host(fakeEngine().fetch)).url, ...options })
    return listen(getRequestListener(app.fetch, { overrideGlobalObjects: false }))
  }

  test('lets a page preflight, and read answers, streams and errors', async () => {
    const { url } = await running({ cors: ['HTTPS://Page.example/'], apiKey: 'key' })
    const headers = { origin: PAGE, authorization: 'Bearer key' }
    for (const path of paths) {
      const asking = { origin: PAGE, 'access-control-request-headers': 'authorization,x-stainless-os' }
      const preflight = await fetch(url + path, { method: 'OPTIONS', headers: asking })
      expect([preflight.status, Object.fromEntries(preflight.headers)]).toMatchObject([
        204,
        { 'access-control-allow-origin': PAGE, 'access-control-allow-headers': 'authorization,x-stainless-os' },
      ])
      const answers = [
        await ask(url, path, headers),
        await ask(url, path, headers, { stream: true }),
        await ask(url, path, headers, { stream: 'yes' }),
        await ask(url, path, { origin: PAGE }),
      ]
      expect(answers.map((each) => [each.status, each.headers['access-control-allow-origin']])).toEqual(
        [200, 200, 400, 401].map((status) => [status, PAGE]),
      )
      expect(answers[1].headers['content-type']).toBe('text/event-stream')
    }
  })

  test('lets no other page in, unless it is *', async () => {
    const origin = 'https://other.example'
    expect((await ask((await running({ cors: PAGE })).url, CHAT, { origin })).status).toBe(403)
    expect((await ask((await running({ cors: '*' })).url, CHAT, { origin })).status).toBe(200)
  })
})

test.each([
  [{ api_key: 'secret' }, 'apiKey'],
  [{ port: 8080 }, 'serve'],
  [{ logger: {} }, 'debug, warn and error'],
  [{ cors: 'page.example' }, 'http://localhost:5173'],
  [{ cors: `${PAGE}/app` }, 'a scheme and a host'],
  [{ allowedHosts: [PAGE] }, 'llm.example.com'],
])('%j throws at once', (options, words) => {
  expect(() => createApp({ upstream: 'http://127.0.0.1:1', ...options })).toThrow(words)
})

test.each([
  [{ apikey: 'secret' }, 'apiKey'],
  [{ host: '' }, 'host'],
])('serve refuses %j', async (options, words) => {
  await expect(serve({ upstream: 'http://127.0.0.1:1', port: 0, ...options })).rejects.toThrow(words)
})

test.each(['serve', 'replay'])(
  'unbraid %s keeps web pages out, and has flags that let them in',
  async (command) => {
    const own =
      command === 'serve'
        ? ['--upstream', (await host(fakeEngine().fetch)).url]
        : ['--serve', saved('a.jsonl', lines({ format: 'qwen3', text: 'Hi.' }))]
    const flags = ['--cors', PAGE, '--cors', 'http://a.example,http://b.example', '--allowed-host', 'llm.example']
    const child = start([command, ...own, '--port', '0', ...flags])
    const [url] = /http:\/\/[\d.:]+/.exec((await once(child.stdout, 'data'))[0])
    const visitors = [
      [{ origin: PAGE }, 200],
      [{ origin: 'http://b.example', host: 'llm.example' }, 200],
      [{ origin: 'http://c.example' }, 403],
      [{ host: 'rebound.example' }, 403],
    ]
    for (const [headers, status] of visitors) expect((await ask(url, CHAT, headers)).status).toBe(status)
  },
  20_000,
)

test('origins are read from the config file and the environment', () => {
  const flags = ['serve', '--upstream', 'http://127.0.0.1:1']
  expect(unbraid([...flags, '--config', saved('c.json', '{"cors": ["nowhere"]}')]).stderr).toContain('a scheme and')
  expect(unbraid(flags, '', { UNBRAID_CORS: 'nowhere' }).stderr).toContain('a scheme and')
}, 20_000)
