import { expect, test } from 'vitest'
import { fakeEngine, host, listen, proxyTo } from './helpers.ts'

const KEYS = { apiKey: 'client-key', upstreamKey: 'engine-key' }

async function readiness({ url }) {
  const response = await fetch(`${url}/ready`)
  return [response.status, await response.json()]
}
const ready = [200, { status: 'ok' }]
const unavailable = (reason) => [503, { status: 'unavailable', reason }]

test('/ready follows the engine down and up with no generation, while /health stays ok', async () => {
  const fake = fakeEngine()
  const engine = await host(fake.fetch)
  const proxy = await proxyTo(engine.url)
  expect(await readiness(proxy)).toEqual(ready)
  engine.close()
  expect(await readiness(proxy)).toEqual(unavailable('The engine cannot be reached.'))
  expect((await fetch(`${proxy.url}/health`)).status).toBe(200)
  await host(fake.fetch, engine.port)
  expect(await readiness(proxy)).toEqual(ready)
  expect(fake.requests.map(({ path }) => path)).toEqual(['/v1/models', '/v1/models'])
})

test.each([
  [503, 'Loading /secret/model.gguf', {}, unavailable('The engine answered with status 503.')],
  [200, '{"data": []}', {}, unavailable('The engine lists no model.')],
  [200, '<html>', {}, unavailable('The engine lists no model.')],
  [401, 'No key', {}, ready],
  [401, 'Bad key engine-key', KEYS, unavailable('The engine refuses this server; check --upstream-key.')],
])('/ready, when the engine says %i %s', async (status, text, options, expected) => {
  const { url } = await listen((_, response) => response.writeHead(status).end(text))
  expect(await readiness(await proxyTo(url, options))).toEqual(expected)
})

test("/ready needs no key, asks with the engine's, and asks once for many callers", async () => {
  const keys = []
  const { url } = await listen((request, response) => {
    keys.push(request.headers.authorization)
    setTimeout(() => response.end('{"data": [{"id": "m"}]}'), 200)
  })
  const proxy = await proxyTo(url, KEYS)
  const callers = Array.from({ length: 30 }, () => readiness(proxy))
  expect(await Promise.all(callers)).toEqual(callers.map(() => ready))
  expect(new Set(keys)).toEqual(new Set(['Bearer engine-key']))
  expect(keys.length).toBeLessThan(10)
})

test('/ready does not wait for an engine that hangs', { timeout: 20_000 }, async () => {
  const { url } = await listen(() => {})
  expect(await readiness(await proxyTo(url))).toEqual(unavailable('The engine did not answer within 2 seconds.'))
})
