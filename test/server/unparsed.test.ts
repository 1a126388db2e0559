import { once } from 'node:events'
import { request as httpRequest } from 'node:http'
import { buffer } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { gzipSync } from 'node:zlib'
import { describe, expect, test, vi } from 'vitest'
import { createApp } from '../../src/server/index.ts'
import { listen, proxyTo } from './helpers.ts'

const EMBED = '/v1/embeddings'
const KEYS = { apiKey: 'client-key', upstreamKey: 'sk-engine/0123456789' }
const keyed = { headers: { authorization: 'Bearer client-key' } }
const vectors = '{"data": [{"embedding": [0.10, 1e-7], "index": 0}]}'
const sendJson = (response, text = vectors, status = 200, headers = {}) =>
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(text)

/** The proxy, before an engine that answers every route with `respond`. */
async function setUp(respond: (response) => unknown = sendJson, options = {}) {
  const seen = []
  const engine = await listen(async (request, response) => {
    seen.push({ url: request.url, headers: request.headers, body: await buffer(request) })
    respond(response)
  })
  return { engine, seen, ...(await proxyTo(engine.url, options)) }
}

describe('a route that is not parsed', () => {
  test('gets the same bytes, and gives the same back, in each spelling', async () => {
    const { post, seen, metrics } = await setUp()
    const body = '{"input": "é",  "seed": 12345678901234567890}'
    const routes = [EMBED, '/api/embed', '/v1/rerank', '/reranking', '/score', '/tokenize', '/v1/detokenize']
    for (const route of routes) {
      const response = await post(route, {}, { body })
      expect([response.headers.get('content-type'), await response.text()]).toEqual(['application/json', vectors])
      expect(await metrics()).toContain(`unbraid_requests_total{route="${route}",status="200"} 1`)
    }
    expect(seen.map(({ url, headers, body }) => [url, headers['content-type'], String(body)])).toEqual(
      routes.map((route) => [route, 'application/json', body]),
    )
    expect(await metrics()).toContain('unbraid_open_streams 0')
  })

  test("carries the SDK's upload, and audio back", async () => {
    const audio = Buffer.from(Array.from({ length: 70_000 }, (_, at) => at % 256))
    const { openai, seen } = await setUp((out) => out.writeHead(200, { 'content-type': 'audio/wav' }).end(audio), KEYS)
    await openai.audio.transcriptions.create({ model: 'whisper', file: new File([audio], 'a.wav') })
    const form = await new Response(seen[0].body, { headers: seen[0].headers }).formData()
    expect(audio.equals(Buffer.from(await (form.get('file') as File).arrayBuffer()))).toBe(true)
    const speech = await openai.audio.speech.create({ model: 'kokoro', voice: 'alloy', input: 'Hi' })
    expect(audio.equals(Buffer.from(await speech.arrayBuffer()))).toBe(true)
  })

  test('is streamed, and ends at the engine when the client leaves', async () => {
    let closed: Promise<unknown>
    const { post } = await setUp((response) => {
      closed = once(response, 'close')
      response.writeHead(200, { 'content-type': 'text/event-stream' }).write('data: 1\n\n')
    }, KEYS)
    const reader = (await post('/infill', {}, keyed)).body.getReader()
    expect(String(Buffer.from((await reader.read()).value))).toBe('data: 1\n\n')
    await reader.cancel()
    await closed
  })

  test("keeps the engine's refusal, and of its headers only those of the body", async () => {
    const headers = { 'retry-after': '7', 'set-cookie': 'a=b' }
    const { post } = await setUp((response) => sendJson(response, '{"detail": "Busy"}', 429, headers))
    const response = await post(EMBED)
    expect([response.status, await response.text()]).toEqual([429, '{"detail": "Busy"}'])
    expect([response.headers.get('retry-after'), response.headers.get('set-cookie')]).toEqual(['7', null])
  })

  test('gives a 502 for a redirect, and for an engine that is down', async () => {
    const { post, engine, seen } = await setUp((response) => response.writeHead(307, { location: '/sleep' }).end())
    expect([(await post(EMBED)).status, seen.length]).toEqual([502, 1])
    engine.close()
    expect((await (await post(EMBED)).json()).error.code).toBe('engine-unreachable')
  })

  test('does not pass a broken answer off as whole', async () => {
    const { post, metrics } = await setUp((response) => response.write('[1,', () => response.destroy()))
    await expect(post(EMBED).then((response) => response.text())).rejects.toThrow()
    expect(await metrics()).toContain('unbraid_stream_errors_total{code="connection-lost"} 1')
  })

  test('in a mounted app, holds the engine back for a client that does not read, and then hangs up', async () => {
    let closed: Promise<unknown>
    const { url } = await listen((_, response) => {
      closed = once(response, 'close').then(() => response.writableEnded)
      const fill = () => response.write(Buffer.alloc(2 ** 20))
      response.on('drain', fill)
      fill()
    })
    const response = await createApp({ upstream: url, stallTimeout: 0.1 }).request(EMBED, { method: 'POST' })
    expect(await closed).toBe(false)
    await expect(response.text()).rejects.toThrow('broken off')
  })
})

describe('its guards', () => {
  test('are those of the parsed routes', async () => {
    const open = await setUp(sendJson, { maxBodySize: 100, cors: 'http://app.test' })
    const statusOf = async (init) => (await open.post(EMBED, {}, init)).status
    expect(await statusOf({ headers: { origin: 'http://other.test' } })).toBe(403)
    expect(await statusOf({ body: 'x'.repeat(101) })).toBe(413)
    expect(await statusOf({ body: gzipSync('x'.repeat(101)), headers: { 'content-encoding': 'gzip' } })).toBe(413)
    expect(open.seen).toEqual([])
    const allowed = await open.post(EMBED, {}, { headers: { origin: 'http://app.test' } })
    expect(allowed.headers.get('access-control-allow-origin')).toBe('http://app.test')

    const locked = await setUp(sendJson, KEYS)
    expect([(await locked.post(EMBED)).status, (await locked.post(EMBED, {}, keyed)).status]).toEqual([401, 200])
    expect(locked.seen.map(({ headers }) => headers.authorization)).toEqual([`Bearer ${KEYS.upstreamKey}`])
  })

  test('count a request as in flight until the engine answers', async () => {
    const waiting = []
    const { post, seen } = await setUp((response) => waiting.push(response), { maxBytesInFlight: 1000 })
    const both = Promise.all([1, 2].map(() => post(EMBED, {}, { body: 'x'.repeat(800) })))
    await vi.waitFor(() => expect(seen).toHaveLength(1))
    await sleep(100)
    expect(seen).toHaveLength(1)
    sendJson(waiting[0])
    await vi.waitFor(() => sendJson(waiting[1]))
    expect((await both).map(({ status }) => status)).toEqual([200, 200])
  })

  test.each([200, 400])("blank the engine's key under status %i, wherever the body is cut", async (status) => {
    const { post } = await setUp(async (response) => {
      response.writeHead(status, { metadata: KEYS.upstreamKey }).write('é'.repeat(500))
      for (const character of `${encodeURIComponent(KEYS.upstreamKey)}.`) await sleep(1, response.write(character))
      response.end()
    }, KEYS)
    const response = await post(EMBED, {}, keyed)
    expect(await response.text()).toBe(`${'é'.repeat(500)}[redacted].`)
    expect(response.headers.get('metadata')).toBe('[redacted]')
  })

  test('leave an answer whole that holds a short key by chance', async () => {
    const { post } = await setUp((response) => sendJson(response, '{"tokens": [1234]}'), {
      ...KEYS,
      upstreamKey: '1234',
    })
    expect(await (await post('/tokenize', {}, keyed)).text()).toBe('{"tokens": [1234]}')
  })

  test('let no other route be reached, however the path is written', async () => {
    const { url, seen } = await setUp()
    /** `fetch` would tidy the path before sending it. */
    async function statusOf(path, method = 'POST') {
      const [response] = await once(httpRequest(url, { method, path }).end(), 'response')
      return response.resume().statusCode
    }
    const administrative = ['/sleep', '/v1/load_lora_adapter', '/update_weights_from_disk', '/api/pull', '/slots/0']
    const tricks = ['/../../sleep', '/%2e%2e/%2e%2e/sleep', '%2f..%2f..%2fsleep', '\\..\\..\\sleep', ';/sleep', '/x']
    for (const path of [...administrative, ...tricks.map((trick) => EMBED + trick)])
      expect(await statusOf(path), path).toBeOneOf([400, 404])
    for (const method of ['GET', 'PUT', 'DELETE']) expect(await statusOf(EMBED, method)).toBe(404)
    expect(seen).toEqual([])
    for (const path of [`${EMBED}?/../../sleep`, `${EMBED}/`, '/sleep/../v1/%65mbeddings']) await statusOf(path)
    expect(seen.map((request) => request.url)).toEqual([EMBED, EMBED, EMBED])
  })
})
