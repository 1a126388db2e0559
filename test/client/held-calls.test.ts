import { createOpenAICompatible } from '@ai-sdk/openai-compatible'
import { jsonSchema, streamText, wrapLanguageModel } from 'ai'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { unbraidMiddleware } from '../../src/client/ai-sdk.ts'
import { adjustRequest, joinChunks, wrapResponse, wrapStream } from '../../src/index.ts'
import { call, fakeEngine, model, parameters, question, tools } from '../server/helpers.ts'
import { chunkOf, finished, frame, joined, wrapped } from '../stream/helpers.ts'
import { connect, ways } from './ways.ts'

const cut = { text: `${call}\n<tool_call>\n{"name": "weather", "arguments": {"city": "Ber`, finishReason: 'length' }
const parsedCalls = ['{"city": "Zürich"}', '{"city": "Ber'].map((text) => ({ name: 'weather', arguments: text }))
const options = { format: 'qwen3', startsIn: 'content', tools, holdCalls: true }
const piece = (index, text, name) => chunkOf({ tool_calls: [{ index, function: { name, arguments: text } }] })

describe.each(ways)('holdCalls through %s', (way) => {
  test.each([
    ['in the text', cut, {}],
    ['that the engine parsed', { parsedCalls, finishReason: 'length' }, {}],
    ['that the engine calls finished', { parsedCalls, finishReason: 'tool_calls' }, {}],
    ['that are passed through', { parsedCalls, finishReason: 'length' }, { mode: 'passthrough' }],
  ])('of calls %s, only the finished one arrives', async (_, turn, settings) => {
    const onDiagnostic = vi.fn()
    const link = await connect(way, { engine: 'sglang', turns: [turn] }, { ...settings, holdCalls: true, onDiagnostic })
    for (const stream of [true, false]) {
      const { calls } = await link.ask({ withTools: true, stream })
      expect(calls.map((text) => JSON.parse(text))).toEqual([{ city: 'Zürich' }])
    }
    expect(onDiagnostic.mock.calls.map(([{ code }]) => code)).toEqual(['cut-call', 'cut-call'])
  })
})

test('each call is one chunk, even where the pieces of two alternate', async () => {
  const pieces = [piece(0, '{"a"', 'f'), piece(1, '{"b"', 'g'), piece(0, ':1}'), piece(1, ':2}'), finished()]
  const chunks = await wrapped(pieces, options)
  expect(chunks.flatMap((chunk) => chunk.choices?.[0].delta.tool_calls ?? [])).toMatchObject([
    { index: 0, function: { name: 'f', arguments: '{"a":1}' } },
    { index: 1, function: { name: 'g', arguments: '{"b":2}' } },
  ])
})

test("so is a custom tool's", async () => {
  const text = '<tool_call>\n{"name": "patch", "arguments": {"input": "a\\nb"}}\n</tool_call>'
  const { openai } = await connect('createFetch', { turns: [{ text }] }, { holdCalls: true })
  const asked = { model, messages: [question], tools: [{ type: 'custom', custom: { name: 'patch' } }], stream: true }
  const pieces = []
  for await (const { choices } of await openai.chat.completions.create(asked))
    pieces.push(...(choices[0].delta.tool_calls ?? []))
  expect(pieces).toMatchObject([{ custom: { name: 'patch', input: 'a\nb' } }])
})

test('a cut call ends the turn with length, and a stream that fails sends none of it', async () => {
  const open = piece(0, '{"city": "}', 'weather')
  expect(joined(await wrapped([open, finished('tool_calls')], options))).toMatchObject({ calls: [], finish: 'length' })
  expect(JSON.stringify(await wrapped([open, new Error('gone')], options))).not.toContain('city')
})

test("Anthropic's SDK can read a held call whose JSON is invalid", async () => {
  const link = await connect(
    'messages',
    { turns: [{ text: call.replace('"Zürich"', '"a" "b"') }] },
    { holdCalls: true },
  )
  const { calls } = await link.ask({ withTools: true, stream: true })
  expect(calls.map((text) => JSON.parse(text))).toEqual([{ invalid_json: '{"city": "a" "b"}' }])
})

test("adjustRequest hands it on, and a whole response has no cut call's text", () => {
  const { parserOptions } = adjustRequest({ model, messages: [question], tools }, { holdCalls: true })
  const response = { choices: [{ message: { content: cut.text }, finish_reason: 'length' }] }
  const [{ message }] = wrapResponse(response, { ...parserOptions, startsIn: 'content' }).choices
  expect([message.tool_calls.length, message.cut_call]).toEqual([1, undefined])
})

test('keep-alives go on while a call is held', async () => {
  vi.useFakeTimers({ toFake: ['Date'] })
  onTestFinished(() => void vi.useRealTimers())
  const frames = [...[...call].map((content) => chunkOf({ content })), finished()]
  function pull(controller) {
    vi.advanceTimersByTime(1000)
    if (frames.length === 0) controller.close()
    else controller.enqueue(new TextEncoder().encode(frame(frames.shift())))
  }
  const sse = await new Response(wrapStream(new ReadableStream({ pull }), options)).text()
  expect(sse.split('"tool_calls"')[0].match(/: keep-alive/g).length).toBeGreaterThanOrEqual(6)
})

test('joinChunks and the middleware keep the finished call before a cut one', async () => {
  const chunks = await wrapped([chunkOf({ content: cut.text }), finished('length')], options)
  expect((await joinChunks(chunks.slice(0, -1))).tool_calls).toHaveLength(1)

  const { fetch } = fakeEngine({ turns: [cut] })
  const provider = createOpenAICompatible({ name: 'local', baseURL: 'http://engine.test/v1', fetch })
  const wrappedModel = wrapLanguageModel({ model: provider(model), middleware: unbraidMiddleware({ holdCalls: true }) })
  const result = streamText({
    model: wrappedModel,
    prompt: 'Hi',
    tools: { weather: { inputSchema: jsonSchema(parameters) } },
  })
  expect((await result.toolCalls).map(({ input }) => input)).toEqual([{ city: 'Zürich' }])
})
