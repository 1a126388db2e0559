import { createOpenAICompatible } from '@ai-sdk/openai-compatible'
import { jsonSchema, streamText } from 'ai'
import OpenAI from 'openai'
import { describe, expect, test } from 'vitest'
import { mainFormats } from '../../parsers/index.ts'
import { createFakeEngine, engineFrames, fakeEngineNames } from '../../src/fake-engine/index.ts'
import { wrapChunks, wrapResponse, wrapStream } from '../../src/stream/index.ts'
import { joined, qwen, qwenTurn, sourceOf, sseResponse, tools, turnIn } from './helpers.ts'

const request = { model: 'm', messages: [{ role: 'user', content: 'Hi' }] }
const through = (frames, options) => async () => sseResponse(wrapStream(sourceOf(frames), options))
const clientOf = (fetch) => new OpenAI({ apiKey: 'none', baseURL: 'http://engine.test/v1', fetch, maxRetries: 0 })

describe.each(fakeEngineNames)('from %s', (engine) => {
  describe.each(['chat', 'completions'])('on %s', (route) => {
    test.each(mainFormats)('the openai client reads $id, with long arguments in many deltas', async (format) => {
      const { text, reasoning, toolCalls } = turnIn(format, 'one "line" 🌍\n'.repeat(10).trim())
      const frames = engineFrames({ text }, { engine, route, includeUsage: true })
      const stream = clientOf(through(frames, { format, tools, startsIn: 'content' })).chat.completions.stream(request)
      const chunks = []
      for await (const chunk of stream) chunks.push(chunk)
      const { choices, usage } = await stream.finalChatCompletion()

      const calls = choices[0].message.tool_calls.map(({ function: f }) => ({
        ...f,
        arguments: JSON.parse(f.arguments),
      }))
      expect(calls).toEqual(toolCalls)
      expect(choices[0].finish_reason).toBe('tool_calls')
      expect(joined(chunks)).toMatchObject({ reasoning, content: '' })
      expect(chunks.filter((chunk) => chunk.choices[0]?.delta.tool_calls).length).toBeGreaterThan(25)
      expect(usage.prompt_tokens).toBe(12)
    })
  })

  test('the Vercel AI SDK reads the reasoning once, the text and the call', async () => {
    const fetch = through(engineFrames({ text: qwenTurn }, { engine }), { ...qwen, reasoningField: 'both' })
    const model = createOpenAICompatible({ name: 'e', baseURL: 'http://engine.test/v1', fetch })('m')
    const result = streamText({
      model,
      prompt: 'Hi',
      tools: { write: { inputSchema: jsonSchema({ type: 'object' }) } },
    })
    expect(await result.reasoningText).toBe('Let me see 🤔')
    expect(await result.text).toBe('Here: "é".')
    expect(await result.toolCalls).toMatchObject([{ toolName: 'write', input: { path: 'a.txt' } }])
  })

  test("wrapChunks and wrapResponse take the openai client's objects", async () => {
    const client = clientOf(createFakeEngine({ engine, turns: [{ text: qwenTurn }] }).fetch)
    const chunks = []
    for await (const chunk of wrapChunks(await client.chat.completions.create({ ...request, stream: true }), qwen)) {
      chunks.push(chunk)
    }
    const called = { name: 'write', arguments: '{"path": "a.txt"}' }
    expect(joined(chunks)).toEqual({
      reasoning: 'Let me see 🤔',
      content: 'Here: "é".',
      calls: [called],
      finish: 'tool_calls',
    })

    const chat = await client.chat.completions.create(request)
    const completion = await client.completions.create({ model: 'm', prompt: 'Hi', max_tokens: 100 })
    for (const response of [chat, completion]) {
      const { object, choices, usage } = wrapResponse(response, qwen)
      expect(choices[0].message).toEqual({
        role: 'assistant',
        reasoning_content: 'Let me see 🤔',
        content: 'Here: "é".',
        tool_calls: [{ id: expect.any(String), type: 'function', function: called }],
      })
      const { prompt_tokens, completion_tokens, total_tokens } = response.usage
      expect([object, choices[0].finish_reason]).toEqual(['chat.completion', 'tool_calls'])
      expect(usage).toEqual({ prompt_tokens, completion_tokens, total_tokens })
    }
  })

  test.each(['error', 'garbage', 'end', 'reset'])(
    'a failure (%s) throws in the client, after the text',
    async (kind) => {
      const fake = createFakeEngine({ engine, turns: [{ chunks: ['So far', ' <tool_'], failure: { kind } }] })
      const fetch = async (url, init) => sseResponse(wrapStream((await fake.fetch(url, init)).body, qwen))
      const chunks = []
      const read = async () => {
        for await (const chunk of await clientOf(fetch).chat.completions.create({ ...request, stream: true }))
          chunks.push(chunk)
      }
      await expect(read()).rejects.toThrow(OpenAI.APIError)
      expect(joined(chunks)).toMatchObject({ content: 'So far <tool_', finish: null })
    },
  )
})
