import { readFileSync } from 'node:fs'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { createRenderer } from '../../src/tokens/index.ts'
import { connect, ways } from './ways.ts'

const template = readFileSync('checks/engines/made-up.jinja', 'utf8')
const { renderPrompt } = createRenderer(template)
const text = 'Look it up.</mull><gadget>weather\n<dial:city>Zürich</dial>\n</gadget>'
const turn = { reasoning: 'Look it up.', content: '', calls: [{ city: 'Zürich' }] }

/** Only llama.cpp shows its template. The others just render with it. */
function madeUp(way, engine, { model = 'acme/Zorblat-9B', ...options } = {}) {
  const chatTemplate = engine === 'llama.cpp' ? template : undefined
  return connect(way, { engine, model, chatTemplate, prompt: renderPrompt, turns: [{ text }] }, options)
}

async function turnOf(link) {
  const { calls, ...prose } = await link.ask({ withTools: true, stream: true })
  return { ...prose, calls: calls.map((json) => JSON.parse(json)) }
}

describe.each(['vllm', 'sglang', 'llama.cpp'])('on %s, with no flags,', (engine) => {
  test.each(ways)('a model of no known family is read through %s', async (way) => {
    expect(await turnOf(await madeUp(way, engine))).toEqual(turn)
  })

  test('its template outranks a name that suggests another format', async () => {
    expect(await turnOf(await madeUp('createFetch', engine, { model: 'Qwen/Qwen3-Zorblat' }))).toEqual(turn)
  })
})

test('a format is learned once for all the requests to a model', async () => {
  const link = await madeUp('createFetch', 'vllm')
  await Promise.all([turnOf(link), turnOf(link)])
  const renderings = () => link.asked.filter((path) => path === '/tokenize').length
  const before = renderings()
  expect(before).toBeLessThan(50)
  await turnOf(link)
  expect(renderings() - before).toBe(1)
})

test('nothing is kept from renderings that an outage cut short', async () => {
  const link = await madeUp('createFetch', 'vllm')
  link.intercept = (path, body) =>
    path === '/tokenize' && body.messages.length > 1 ? new Response('Busy', { status: 503 }) : undefined
  await link.ask({})
  link.intercept = undefined
  expect(await turnOf(link)).toEqual(turn)
})

test('a format that the user names is kept', async () => {
  const link = await madeUp('createFetch', 'llama.cpp', { format: 'qwen3' })
  expect((await turnOf(link)).calls).toEqual([])
})

test('a completions request does not wait for a format to be learned', async () => {
  const link = await madeUp('chat', 'vllm')
  await link.openai.completions.create({ model: 'acme/Zorblat-9B', prompt: 'Hi', max_tokens: 100 })
  expect([link.count('/v1/completions'), link.count('/tokenize')]).toEqual([1, 0])
})

test('a format is learned once a route that was missing answers', async () => {
  vi.useFakeTimers({ toFake: ['Date'] })
  onTestFinished(() => void vi.useRealTimers())
  const link = await madeUp('createFetch', 'vllm')
  link.intercept = (path) => (path === '/tokenize' ? new Response('Not Found', { status: 404 }) : undefined)
  for (let turn = 0; turn < 6; turn++) await link.ask({})
  link.intercept = undefined
  expect((await link.ask({})).reasoning).toBe('')
  vi.setSystemTime(Date.now() + 2500)
  expect(await turnOf(link)).toEqual(turn)
})
