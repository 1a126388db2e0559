import { expect, test } from 'vitest'
import { createFakeEngine, engineFrames } from '../../src/fake-engine/index.ts'
import { eventsOf, joined, tools } from './helpers.ts'

const messages = [{ role: 'user', content: 'Hi' }]
const post = (engine, path, body) =>
  engine.fetch(`http://engine.test${path}`, { method: 'POST', body: JSON.stringify(body) })
const chat = (engine, body) => post(engine, '/v1/chat/completions', { messages, ...body })

test.each([
  [
    'vllm',
    '{"id":"chatcmpl-9f2c41d7","object":"chat.completion.chunk","created":1798857809,"model":"m","choices":[{"index":0,"delta":{"content":"Hi"},"logprobs":null,"finish_reason":null,"token_ids":null}]}',
  ],
  [
    'sglang',
    '"choices":[{"index":0,"delta":{"reasoning_content":null,"content":"Hi"},"logprobs":null,"finish_reason":null,"matched_stop":null}]}',
  ],
  ['trtllm', '"choices":[{"index":0,"delta":{"content":"Hi"},"avg_decoded_tokens_per_iter":1.0}]}'],
  ['dynamo', '"delta":{"content":"Hi","role":"assistant"},"finish_reason":null,"logprobs":null}],"created":1798857809'],
  ['llama.cpp', '{"choices":[{"finish_reason":null,"index":0,"delta":{"content":"Hi"}}],"created":1798857809,"id":'],
])('the frames of %s have its key order and nulls', (engine, shape) => {
  expect(engineFrames({ chunks: ['Hi', '!'] }, { engine }).join('')).toContain(shape)
})

test.each([
  ['vllm', { tools }, 400],
  ['vllm', { tools, tool_choice: 'none', anything: 1 }, 200],
  ['sglang', { stream: true, return_token_ids: true }, 400],
  ['trtllm', { tools, tool_choice: 'required' }, 400],
  ['trtllm', { return_prompt_text: true }, 400],
  ['dynamo', { spaces_between_special_tokens: false }, 400],
  ['llama.cpp', { response_format: { type: 'structural_tag' } }, 400],
])('%s answers %j with %d', async (engine, body, status) => {
  expect((await chat(createFakeEngine({ engine, turns: [{ text: 'a' }] }), body)).status).toBe(status)
})

test.each([
  ['vllm', {}, 'ab'],
  ['vllm', { skip_special_tokens: false }, 'a<|x|>b'],
  ['vllm', { skip_special_tokens: false, include_stop_str_in_output: true }, 'a<|x|>b<|end|>'],
  ['vllm', { stop: ['b'] }, 'a'],
  ['sglang', { tools }, 'a<|x|>b'],
  ['llama.cpp', { skip_special_tokens: false }, 'ab'],
])('%s, asked with %j, writes %s', async (engine, body, text) => {
  const fake = createFakeEngine({ engine, turns: [{ text: 'a<|x|>b<|end|>' }], stopTokens: ['<|end|>'] })
  expect(joined(eventsOf(await (await chat(fake, { ...body, stream: true })).text())).content).toBe(text)
})

test('it tells its owner and its prompt on its own routes only', async () => {
  const fake = createFakeEngine({ engine: 'llama.cpp', turns: [{ text: 'a' }], prompt: '<think>' })
  expect((await (await fake.fetch(new Request('http://engine.test/v1/models'))).json()).data[0].owned_by).toBe(
    'llamacpp',
  )
  expect(await (await post(fake, '/apply-template', { messages })).json()).toEqual({ prompt: '<think>' })
  expect((await fake.fetch('http://engine.test/version')).status).toBe(404)
})

test('it keeps the latest requests, and notes a hang-up', async () => {
  const fake = createFakeEngine({ turns: [{ text: 'a long answer' }], keepRequests: 1 })
  await chat(fake, {})
  await (await chat(fake, { stream: true })).body.cancel()
  expect(fake.requests).toMatchObject([{ body: { stream: true }, cancelled: true }])
})
