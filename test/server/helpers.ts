import { once } from 'node:events'
import { createServer } from 'node:http'
import { pipeline, Readable } from 'node:stream'
import { buffer } from 'node:stream/consumers'
import Anthropic from '@anthropic-ai/sdk'
import OpenAI from 'openai'
import { onTestFinished } from 'vitest'
import { createFakeEngine } from '../../src/fake-engine/index.ts'
import { serve } from '../../src/server/index.ts'

export const model = 'Qwen/Qwen3-8B'
export const parameters = { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] }
export const tools = [{ type: 'function', function: { name: 'weather', parameters } }]
export const question = { role: 'user', content: 'Is it cold in Zürich?' }
export const thought = 'They ask about Zürich 🤔, so I need the weather tool.'
export const call = '<tool_call>\n{"name": "weather", "arguments": {"city": "Zürich"}}\n</tool_call>'
export const calling = { text: `<think>\n${thought}\n</think>\n\n${call}<|im_end|>` }
export const answering = { text: '<think>\nThat is cold.\n</think>\n\nYes, 3 °C.<|im_end|>' }
export const header = '<|im_start|>assistant\n'

/** The least that each route takes. */
export const bodies = {
  '/v1/chat/completions': { model, messages: [question] },
  '/v1/responses': { model, input: question.content },
  '/v1/messages': { model, messages: [question], max_tokens: 1000 },
  '/v1/completions': { model, prompt: 'Hi', max_tokens: 1000 },
}
export const paths = Object.keys(bodies)

export const isTrial = (body) => body.structured_outputs?.choice?.length === 1 && body.max_tokens === 3

/** A fake engine, with `sent()` for the bodies of the requests that asked it for a turn. */
export function fakeEngine(options = {}) {
  const fake = createFakeEngine({ model, turns: [calling, answering], prompt: header, ...options })
  const generations = () => fake.requests.filter(({ path, body }) => path.endsWith('/completions') && !isTrial(body))
  return { ...fake, generations, sent: () => generations().map(({ body }) => body) }
}

/** Serves a Node request listener on loopback for one test. */
export async function listen(listener, port = 0) {
  const server = createServer(listener).listen(port, '127.0.0.1')
  await once(server, 'listening')
  const close = () => server.close().closeAllConnections()
  onTestFinished(close)
  return { url: `http://127.0.0.1:${server.address().port}`, port: server.address().port, close }
}

/** Serves a `fetch` handler on loopback for one test. A body that breaks breaks the connection. */
export function host(fetch, port = 0) {
  return listen(async (incoming, outgoing) => {
    const { method, headers, url } = incoming
    const body = method === 'POST' ? await buffer(incoming) : undefined
    const response = await fetch(new Request(`http://engine.test${url}`, { method, headers, body }))
    outgoing.writeHead(response.status, Object.fromEntries(response.headers))
    pipeline(Readable.fromWeb(response.body, { highWaterMark: 0 }), outgoing, () => {})
  }, port)
}

/** The proxy in front of `upstream`, with clients for it and its log. */
export async function proxyTo(upstream, options = {}) {
  const log = []
  const write = (fields, message) => log.push({ ...fields, message })
  const server = await serve({ upstream, port: 0, logger: { debug: write, warn: write, error: write }, ...options })
  onTestFinished(() => void server.close())
  const { url } = server
  return {
    ...server,
    log,
    logged: (code) => log.filter((line) => line.code === code).map(({ message }) => message),
    openai: new OpenAI({ baseURL: `${url}/v1`, apiKey: 'client-key', maxRetries: 0 }),
    anthropic: new Anthropic({ baseURL: url, apiKey: 'client-key', maxRetries: 0 }),
    post: (path, extra = {}, init = {}) =>
      fetch(url + path, { method: 'POST', body: JSON.stringify({ ...bodies[path], ...extra }), ...init }),
    metrics: async () => (await fetch(`${url}/metrics`)).text(),
  }
}

/** A fake engine and the proxy. `intercept` may answer a request in the engine's place. */
export async function setUp({ intercept = undefined, ...engineOptions } = {}, options = {}) {
  const engine = fakeEngine(engineOptions)
  const { url } = await host(async (request) => {
    const body = request.method === 'POST' ? await request.clone().json() : {}
    return (await intercept?.(new URL(request.url).pathname, body, request.headers)) ?? engine.fetch(request)
  })
  return { engine, ...(await proxyTo(url, options)) }
}
