import OpenAI from 'openai'
import { expect, test } from 'vitest'
import { createFetch } from '../../src/client/index.ts'
import { fakeEngine, host, model, proxyTo, question, tools } from './helpers.ts'

/** An engine whose OpenAI routes are under `base`, and that has no others. */
async function engineUnder(base) {
  const engine = fakeEngine()
  const asked = []
  const { url } = await host(async (request) => {
    const { pathname } = new URL(request.url)
    asked.push(pathname)
    const route = pathname.slice(base.length)
    if (!pathname.startsWith(base) || !['/models', '/chat/completions'].includes(route))
      return Response.json({ error: 'Not Found' }, { status: 404 })
    const body = request.method === 'POST' ? await request.text() : undefined
    return engine.fetch(`http://engine.test/v1${route}`, { method: request.method, body })
  })
  return { url, turns: () => asked.filter((path) => path.endsWith('/chat/completions')) }
}

async function calledBy(client) {
  const { choices } = await client.chat.completions.create({ model, messages: [question], tools })
  return choices[0].message.tool_calls[0].function.name
}

test.each([
  ['/api/paas/v4', '/api/paas/v4'],
  ['/api/paas/v4/', '/api/paas/v4'],
  ['/v1beta/openai', '/v1beta/openai'],
  ['/engines/a', '/engines/a/v1'],
  ['/engines/a/v1/', '/engines/a/v1'],
  ['/qwen/v2', '/qwen/v2/v1'],
  ['/inference', '/inference'],
  ['', ''],
])('an upstream that ends in "%s" is found at "%s"', async (given, base) => {
  const { url, turns } = await engineUnder(base)
  const { openai } = await proxyTo(url + given)
  expect(await calledBy(openai)).toBe('weather')
  expect(new Set(turns())).toEqual(new Set([`${base}/chat/completions`]))
})

test('createFetch keeps the base path of its SDK', async () => {
  const { url, turns } = await engineUnder('/api/paas/v4')
  expect(await calledBy(new OpenAI({ baseURL: `${url}/api/paas/v4`, apiKey: 'key', fetch: createFetch() }))).toBe(
    'weather',
  )
  expect(new Set(turns())).toEqual(new Set(['/api/paas/v4/chat/completions']))
})
