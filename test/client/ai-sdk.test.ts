import { createOpenAICompatible } from '@ai-sdk/openai-compatible'
import { APICallError, generateText, jsonSchema, Output, stepCountIs, streamText, wrapLanguageModel } from 'ai'
import { describe, expect, test, vi } from 'vitest'
import { unbraidMiddleware } from '../../src/client/ai-sdk.ts'
import { createFetch } from '../../src/index.ts'
import { answering, call, calling, fakeEngine, model, parameters, thought } from '../server/helpers.ts'

const usage = { inputTokens: { total: 10 }, outputTokens: { total: 5 } }
const stopped = { finishReason: { unified: 'stop', raw: 'eos' }, usage }

/** A model with no HTTP, which says each turn in turn: a text, or a list of texts and parts. */
function scripted(turns, modelId = model, ending = stopped) {
  const calls = []
  const next = (params) => [turns[calls.push(params) - 1]].flat()
  const streamed = (said) =>
    typeof said === 'string' ? [...said].map((delta) => ({ type: 'text-delta', id: '0', delta })) : said
  const whole = (said) => (typeof said === 'string' ? { type: 'text', text: said } : said)
  const languageModel = {
    specificationVersion: 'v3',
    provider: 'scripted',
    modelId,
    supportedUrls: {},
    doGenerate: async (params) => ({ content: next(params).map(whole), warnings: [], ...ending }),
    async doStream(params) {
      const text = [{ type: 'text-start', id: '0' }, ...next(params).flatMap(streamed), { type: 'text-end', id: '0' }]
      return { stream: ReadableStream.from([...text, { type: 'finish', ...ending }]) }
    },
  }
  return { calls, languageModel: onlyPublic(languageModel) }
}

const PUBLIC = ['specificationVersion', 'provider', 'modelId', 'supportedUrls', 'doGenerate', 'doStream']

function onlyPublic(languageModel) {
  const bound = (value) => (typeof value === 'function' ? value.bind(languageModel) : value)
  return Object.fromEntries(PUBLIC.map((name) => [name, bound(languageModel[name])]))
}

describe.each([generateText, streamText])('under %o, the middleware', (run) => {
  async function ask(languageModel, options = {}, more = {}) {
    const weather = { inputSchema: jsonSchema(parameters), execute: vi.fn(async () => '3 °C') }
    const wrapped = wrapLanguageModel({
      model: languageModel,
      middleware: unbraidMiddleware({ onWarning() {}, ...options }),
    })
    const errors = []
    const onError = ({ error }) => errors.push(error)
    const result = await run({ model: wrapped, prompt: 'Hi', tools: { weather }, maxRetries: 0, onError, ...more })
    return { steps: await Promise.resolve(result.steps).catch(() => Promise.reject(errors[0])), weather, errors }
  }
  const served = (fetch) =>
    onlyPublic(createOpenAICompatible({ name: 'local', baseURL: 'http://engine.test/v1', fetch })(model))

  test('runs a tool loop on a model with no HTTP, and leaves its call as it came', async () => {
    const { languageModel, calls } = scripted([calling.text, answering.text])
    const { steps } = await ask(languageModel, {}, { stopWhen: stepCountIs(2), topK: 3, stopSequences: ['END'] })
    expect(steps).toMatchObject([
      { reasoningText: thought, text: '', toolCalls: [{ input: { city: 'Zürich' } }], finishReason: 'tool-calls' },
      { reasoningText: 'That is cold.', text: 'Yes, 3 °C.', rawFinishReason: 'eos', usage: { totalTokens: 15 } },
    ])
    expect(calls[1]).toMatchObject({ topK: 3, stopSequences: ['END'], toolChoice: { type: 'auto' } })
    expect(calls[1].prompt.map(({ role }) => role)).toEqual(['user', 'assistant', 'tool'])
    expect(calls[1].providerOptions).toBeUndefined()
  })

  test('knows a model that starts in reasoning', async () => {
    const { steps } = await ask(scripted(['Hm.\n</think>\n\n4'], 'deepseek-ai/DeepSeek-R1').languageModel)
    expect(steps).toMatchObject([{ reasoningText: 'Hm.', text: '4' }])
  })

  test("keeps a provider's own calls, notes and sources", async () => {
    const providerMetadata = { scripted: { signature: 's' } }
    const own = { type: 'tool-call', toolCallId: 'c', toolName: 'weather', input: '{"city":"Bern"}', providerMetadata }
    const source = { type: 'source', sourceType: 'url', id: 's', url: 'https://example.com/' }
    for (const name of [model, 'a closed model']) {
      const { steps } = await ask(scripted([['See.', source, own]], name).languageModel)
      expect(steps).toMatchObject([
        { text: 'See.', sources: [source], toolCalls: [{ toolCallId: 'c', providerMetadata }] },
      ])
    }
  })

  test('runs no call that was cut', async () => {
    const { steps, weather } = await ask(scripted([call.slice(0, -20)]).languageModel)
    expect([steps[0].finishReason, weather.execute.mock.calls]).toEqual(['length', []])
  })

  test('asks again after a wrong call, with files kept and usage added up', async () => {
    const { languageModel, calls } = scripted([call.replace('city', 'town'), call])
    const content = [
      { type: 'text', text: 'Where?' },
      { type: 'file', data: new Uint8Array([1]), mediaType: 'image/png' },
    ]
    const { steps } = await ask(languageModel, { retries: 1 }, { prompt: [{ role: 'user', content }] })
    expect(steps).toMatchObject([{ toolCalls: [{ input: { city: 'Zürich' } }], usage: { totalTokens: 30 } }])
    expect(calls[1].prompt).toMatchObject([
      calls[0].prompt[0],
      { role: 'assistant' },
      { content: [{ toolName: 'weather' }] },
    ])
  })

  test('adjusts the request for an engine that is named, or that refuses tools', async () => {
    for (const options of [{ engine: 'vllm' }, {}]) {
      const engine = fakeEngine()
      const providerOptions = { local: { top_k: 4 } }
      const { steps } = await ask(served(engine.fetch), options, { toolChoice: 'required', providerOptions })
      expect(steps[0].toolCalls).toHaveLength(1)
      const sent = {
        skip_special_tokens: false,
        top_k: 4,
        tool_choice: 'none',
        response_format: { type: 'structural_tag' },
      }
      expect(engine.sent().at(-1)).toMatchObject(sent)
    }
  })

  test('learns from the prompt that an engine shows where the turn starts', async () => {
    const engine = fakeEngine({ prompt: '<|im_start|>assistant\n<think>\n', turns: [{ text: 'Hm.\n</think>\n\n4' }] })
    expect((await ask(served(engine.fetch), {}, { tools: undefined })).steps).toMatchObject([
      { reasoningText: 'Hm.', text: '4' },
    ])
  })

  test('keeps the thought of a model that starts in reasoning out of its text, on an engine that shows no prompt', async () => {
    const r1 = (turn) => {
      const { fetch } = fakeEngine({ engine: 'sglang', turns: [turn] })
      return createOpenAICompatible({ name: 'local', baseURL: 'http://engine.test/v1', fetch })(
        'deepseek-ai/DeepSeek-R1',
      )
    }
    const stepOf = async (turn, more) => (await ask(r1(turn), {}, { tools: undefined, ...more })).steps[0]
    expect(await stepOf({ text: 'Hm.\n</think>\n\n4' })).toMatchObject({ reasoningText: 'Hm.', text: '4' })
    expect(await stepOf({ text: 'Hm, so', finishReason: 'length' })).toMatchObject({
      reasoningText: 'Hm, so',
      text: '',
    })
    expect(await stepOf({ text: '{}' }, { output: Output.json() })).toMatchObject({
      reasoningText: undefined,
      text: '{}',
    })
  })

  test.each([
    [{ thinking: false }, {}, false],
    [{ thinking: true }, {}, true],
    [{}, { reasoningEffort: 'none' }, false],
    [{}, {}, undefined],
  ])("sets the template's switch on an engine that is not named, for %j %j", async (options, local, isOn) => {
    const engine = fakeEngine({ engine: 'sglang' })
    await ask(served(engine.fetch), options, { providerOptions: { local } })
    expect(engine.sent().at(-1).chat_template_kwargs?.enable_thinking).toBe(isOn)
  })

  test('forces a call on TensorRT-LLM with no parser', async () => {
    const { steps } = await ask(served(fakeEngine({ engine: 'trtllm' }).fetch), {}, { toolChoice: 'required' })
    expect(steps[0].toolCalls).toHaveLength(1)
  })

  test('sends a host that refuses our fields only its own', async () => {
    const engine = fakeEngine({ engine: 'sglang' })
    const refused = []
    const strict = async (url, init) =>
      init.body.includes('special_tokens') && refused.push(url)
        ? new Response('No.', { status: 400 })
        : engine.fetch(url, init)
    const { steps } = await ask(served(strict), {}, { stopWhen: stepCountIs(2) })
    expect([steps[1].text, refused.length]).toEqual(['Yes, 3 °C.', 1])
  })

  test('changes nothing of what createFetch has parsed', async () => {
    const { steps } = await ask(served(createFetch({ fetch: fakeEngine().fetch })), {}, { stopWhen: stepCountIs(2) })
    expect(steps).toMatchObject([
      { reasoningText: thought, toolCalls: [{ toolName: 'weather' }] },
      { text: 'Yes, 3 °C.' },
    ])
  })

  test("fails with the provider's own error", async () => {
    const busy = async () => Response.json({ error: { message: 'Busy.' } }, { status: 429 })
    await expect(ask(served(busy))).rejects.toSatisfy((error) => APICallError.isInstance(error) && error.isRetryable)
  })
})

test('a whole answer that is streamed for a stop string keeps its sources', async () => {
  const source = { type: 'source', sourceType: 'url', id: 's', url: 'https://example.com/' }
  const { languageModel } = scripted([[{ type: 'response-metadata', id: 'r' }, source, 'See END more']])
  const model = wrapLanguageModel({
    model: { ...languageModel, provider: 'local.chat' },
    middleware: unbraidMiddleware(),
  })
  const { text, sources, response } = await generateText({ model, prompt: 'Hi', stopSequences: [' END'] })
  expect([text, sources, response.id]).toEqual(['See', [source], 'r'])
})

test('an error in a stream comes after the text so far, as it was', async () => {
  const error = new Error('out of memory')
  const { languageModel } = scripted([['So far <tool', { type: 'error', error }]])
  const result = streamText({
    model: wrapLanguageModel({ model: languageModel, middleware: unbraidMiddleware() }),
    prompt: 'Hi',
    onError() {},
  })
  const said = []
  for await (const part of result.fullStream) said.push(part.text ?? part.error ?? '')
  expect(said.slice(0, said.indexOf(error) + 1).join('')).toBe(`So far <tool${error}`)
})
