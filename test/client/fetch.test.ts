import { createOpenAICompatible } from '@ai-sdk/openai-compatible'
import { generateText, jsonSchema, streamText, wrapLanguageModel } from 'ai'
import OpenAI from 'openai'
import { describe, expect, test, vi } from 'vitest'
import { unbraidMiddleware } from '../../src/client/ai-sdk.ts'
import { createFetch, joinChunks } from '../../src/client/index.ts'
import { bodies, call, calling, fakeEngine, model, parameters, thought, tools } from '../server/helpers.ts'

const baseURL = 'http://engine.test/v1'
const request = { ...bodies['/v1/chat/completions'], tools }
const cutShort = { text: `${call}\n${call.slice(0, -20)}`, finishReason: 'length' }

function setUp(engineOptions = {}, options = {}) {
  const engine = fakeEngine(engineOptions)
  const fetch = createFetch({ fetch: engine.fetch, ...options })
  return { engine, fetch, client: new OpenAI({ baseURL, apiKey: 'key', fetch, maxRetries: 0 }) }
}

describe('createFetch', () => {
  test('probes once for many requests, with their credentials', async () => {
    const { client, engine } = setUp()
    await Promise.all([1, 2, 3].map(() => client.chat.completions.create(request)))
    expect(engine.requests.filter(({ path }) => path === '/v1/models')).toHaveLength(1)
    expect(engine.requests.every(({ headers }) => headers.get('authorization') === 'Bearer key')).toBe(true)
  })

  test.each([JSON.stringify(parameters), true])('leaves it to the engine to judge the parameters %j', async (given) => {
    const { client, engine } = setUp({ turns: [{ text: call }] }, { checkCalls: true })
    const odd = [{ type: 'function', function: { name: 'weather', parameters: given } }]
    const { choices } = await client.chat.completions.create({ ...request, tools: odd })
    expect(choices[0].message.tool_calls).toHaveLength(1)
    expect(engine.requests.at(-1).body.tools).toEqual(odd)
  })

  test('keeps the digits of large integers, in probes too', async () => {
    const engine = fakeEngine()
    const sent = []
    const fetch = createFetch({ fetch: (url, init) => sent.push([url, init.body]) && engine.fetch(url, init) })
    const body = JSON.stringify({ ...request, seed: 'SEED' })
      .replace('"SEED"', '9223372036854775807')
      .replace('{"type":"string"}', '{"type":"integer","enum":[1234567890123456789]}')
    expect((await fetch(`${baseURL}/chat/completions`, { method: 'POST', body })).status).toBe(200)
    expect(sent.at(-1)[1]).toContain('"seed":9223372036854775807')
    const withTools = sent.filter(([, text]) => text?.includes('"weather"'))
    expect(withTools).toHaveLength(2)
    for (const [, text] of withTools) {
      expect(text).toContain('"enum":[1234567890123456789]')
      expect(text).not.toContain('1234567890123456800')
    }
  })

  test('leaves other requests alone', async () => {
    const inner = vi.fn(async () => new Response('as it is'))
    const init = { method: 'POST', body: 'not JSON' }
    expect(await (await createFetch({ fetch: inner })(`${baseURL}/embeddings`, init)).text()).toBe('as it is')
    expect(inner.mock.calls).toEqual([[`${baseURL}/embeddings`, init]])
  })

  test('takes a Request, and keeps its path and query', async () => {
    const engine = fakeEngine()
    const urls = []
    const fetch = createFetch({ fetch: (url, init) => urls.push(url) && engine.fetch(url.replace('/pool', ''), init) })
    const sent = new Request('http://engine.test/pool/v1/chat/completions?v=1', {
      method: 'POST',
      body: JSON.stringify(request),
    })
    expect((await (await fetch(sent)).json()).choices[0].message.reasoning_content).toBe(thought)
    expect(urls).toContain('http://engine.test/pool/tokenize?v=1')
    expect(urls.at(-1)).toBe(sent.url)
  })

  test('tells of diagnostics, warnings and turns, and a throw in any of them breaks nothing', async () => {
    const hook = () => vi.fn(() => JSON.parse('!'))
    const hooks = { onDiagnostic: hook(), onWarning: hook(), record: hook() }
    const { client } = setUp(
      { turns: [{ text: call.replace('weather', 'other') }] },
      { ...hooks, grammarBackend: 'none' },
    )
    await joinChunks(
      await client.chat.completions.create({ ...request, response_format: { type: 'json_object' }, stream: true }),
    )
    expect(hooks.onDiagnostic).toHaveBeenCalledOnce()
    expect(hooks.onWarning).toHaveBeenCalledWith(expect.objectContaining({ code: 'format-not-enforced' }))
    expect(hooks.record.mock.calls).toMatchObject([
      [{ options: { format: 'qwen3' }, message: { toolCalls: [{ name: 'other' }] } }],
    ])
  })

  test('warns on the console, once, if nobody else listens', async () => {
    const warn = vi.spyOn(console, 'warn').mockImplementation(() => {})
    const { client } = setUp({ turns: [calling], model: 'mystery' })
    for (const _ of [1, 2]) await client.chat.completions.create({ ...request, tools: undefined, model: 'mystery' })
    expect(warn.mock.calls).toEqual([[expect.stringContaining('"mystery"')]])
    warn.mockRestore()
  })

  test("a bad request is the SDK's 400, and an engine's error keeps its status", async () => {
    const { client } = setUp({ turns: [{ failure: { kind: 'status', message: 'Out of memory' } }] })
    const tool_choice = { type: 'function', function: { name: 'other' } }
    await expect(client.chat.completions.create({ ...request, tool_choice })).rejects.toMatchObject({ status: 400 })
    await expect(client.chat.completions.create({ ...request, messages: 7 })).rejects.toMatchObject({ status: 400 })
    await expect(client.chat.completions.create(request)).rejects.toMatchObject({
      status: 500,
      error: { message: 'Out of memory' },
    })
  })

  test('an engine that was down is a connection error, and is probed again', async () => {
    const engine = fakeEngine({ engine: 'dynamo' })
    let up = false
    const { client } = setUp(
      {},
      {
        fetch: (...args) => (up ? engine.fetch(...args) : Promise.reject(new TypeError('fetch failed'))),
        onWarning() {},
      },
    )
    await expect(client.chat.completions.create(request)).rejects.toBeInstanceOf(OpenAI.APIConnectionError)
    up = true
    expect((await client.chat.completions.create(request)).choices[0].finish_reason).toBe('tool_calls')
  })

  test("leaving a stream cancels the engine's", async () => {
    const { fetch, engine } = setUp({ turns: [{ text: 'Hello', failure: { kind: 'stall' } }] })
    const { body } = await fetch(`${baseURL}/chat/completions`, {
      method: 'POST',
      body: JSON.stringify({ ...request, stream: true }),
    })
    await body.cancel()
    expect(engine.generations()[0].cancelled).toBe(true)
  })

  test.each([
    { format: 'qwen9' },
    { engine: 'tgi' },
    { onWarning: true },
    { fetch: 1 },
    { reasoningField: 'x' },
    { tokenizer: {} },
    { limits: { deep: 1 } },
  ])('throws at once for %j', (options) =>
    expect(() => createFetch(options)).toThrow(expect.objectContaining({ name: 'OptionsError' })),
  )
})

describe('joinChunks', () => {
  const joined = async (turns, extra = {}, choice = 0) =>
    joinChunks(await setUp({ turns }).client.chat.completions.create({ ...request, ...extra, stream: true }), choice)

  test('keeps a cut call apart from the finished ones', async () => {
    const { tool_calls, cut_call } = await joined([cutShort])
    expect([tool_calls.length, cut_call.function.arguments]).toEqual([1, '{"city": "Zü'])
  })

  test('a call before a cut answer is finished', async () => {
    expect(await joined([{ text: `${call}\nAnd now`, finishReason: 'length' }])).toMatchObject({ tool_calls: [{}] })
  })

  test('picks one choice', async () => {
    expect(await joined([{ text: 'First' }, { text: 'Second' }], { n: 2 }, 1)).toEqual({
      role: 'assistant',
      content: 'Second',
    })
  })

  test('throws for a stream that never finished', async () => {
    await expect(joinChunks([{ choices: [{ delta: { content: 'So' } }] }])).rejects.toThrow('no finish reason')
  })
})

describe('unbraidMiddleware', () => {
  function settings(engineOptions, middleware = unbraidMiddleware()) {
    const engine = fakeEngine(engineOptions)
    const provider = createOpenAICompatible({ name: 'local', baseURL, fetch: engine.fetch })
    const weather = { inputSchema: jsonSchema(parameters), execute: vi.fn(async () => '3 °C') }
    const wrapped = (name = model) => wrapLanguageModel({ model: provider(name), middleware })
    return { engine, weather, wrapped, asked: { model: wrapped(), prompt: 'Hi', tools: { weather }, onError() {} } }
  }

  test('delivers no cut call, streamed or whole', async () => {
    const { asked } = settings({ turns: [cutShort] })
    expect(await streamText(asked).toolCalls).toMatchObject([{ input: { city: 'Zürich' } }])
    expect((await generateText(asked)).toolCalls).toMatchObject([{ input: { city: 'Zürich' } }])
  })

  test('stops the engine at a stop string of generateText', async () => {
    const { asked, engine } = settings({ turns: [{ chunks: ['Act', ' END', ...Array(200).fill(' on')] }] })
    const { text, usage } = await generateText({ ...asked, stopSequences: [' END'] })
    expect([text, usage.outputTokens]).toEqual(['Act', 2])
    await vi.waitFor(() => expect(engine.generations().at(-1).cancelled).toBe(true))
  })

  test('runs no call of a turn that failed', async () => {
    const { asked, weather } = settings({ turns: [{ text: call.slice(0, -12), failure: { kind: 'error' } }] })
    expect(await streamText(asked).finishReason).toBe('error')
    expect(weather.execute).not.toHaveBeenCalled()
  })

  test('keeps the special tokens of gpt-oss, on an engine that it cannot ask', async () => {
    const turns = [
      { text: '<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Yes.' },
    ]
    const { engine, wrapped } = settings({ turns, prompt: '<|start|>assistant' })
    for (const _ of [1, 2]) {
      expect(await generateText({ model: wrapped('gpt-oss-20b'), prompt: 'Hi' })).toMatchObject({
        reasoningText: 'Hm.',
        text: 'Yes.',
      })
    }
    expect(engine.requests.map(({ path }) => path)).toEqual(['/v1/chat/completions', '/v1/chat/completions'])
  })

  test('works anywhere among the middlewares', async () => {
    const other = { specificationVersion: 'v3' }
    expect((await generateText(settings({}, [other, unbraidMiddleware()]).asked)).reasoningText).toBe(thought)
    expect((await generateText(settings({}, [unbraidMiddleware(), other]).asked)).reasoningText).toBe(thought)
  })
})
