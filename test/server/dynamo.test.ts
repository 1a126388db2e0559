import { describe, expect, test } from 'vitest'
import { call, header, model, question, setUp, tools } from './helpers.ts'

const CHAT = '/v1/chat/completions'
const twice = { text: `<think>\nBoth.\n</think>\n\nWait.\n${call}\n${call.replace('Zürich', 'Bern')}` }

describe.each([{}, { toolParser: 'qwen3', reasoningParser: 'qwen3' }])('Dynamo started with %j', (parsers) => {
  test.each([
    [{}, 2],
    [{ parallel_tool_calls: false }, 1],
    [{ tool_choice: 'none' }, 0],
  ])('gives %j %i calls, whole and streamed', async (fields, count) => {
    const { openai } = await setUp({ engine: 'dynamo', turns: [twice], ...parsers })
    const asked = { model, messages: [question], tools, ...fields }
    const whole = await openai.chat.completions.create(asked)
    const streamed = await openai.chat.completions.stream(asked).finalChatCompletion()
    for (const { message } of [whole.choices[0], streamed.choices[0]])
      expect([message.content.trim(), message.tool_calls?.length ?? 0]).toEqual(['Wait.', count])
  })
})

test('usage is given for two choices that a stop string ends', async () => {
  const { post } = await setUp({ engine: 'dynamo', turns: [{ chunks: ['a', ' b', ' c', ' d'] }] })
  const { choices, usage } = await (await post(CHAT, { n: 2, stop: ' b' })).json()
  expect([choices.map(({ message }) => message.content), usage.completion_tokens]).toEqual([['a', 'a'], 4])
})

test('completions are given what is left of its context_window', async () => {
  const ids = (text) => [...text].map((character) => character.codePointAt(0))
  const tokenizer = {
    chatTemplate: '{{ messages }}',
    renderPrompt: () => header,
    encodePrompt: () => ids(header),
    encode: ids,
    decode: (tokens) => String.fromCodePoint(...tokens),
    countTokens: (text) => ids(text).length,
  }
  const { post, engine } = await setUp({ engine: 'dynamo' }, { mode: 'completions', tokenizer })
  await post(CHAT)
  expect(engine.sent()[0].max_tokens).toBeGreaterThan(130_000)
})
