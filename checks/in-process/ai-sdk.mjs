// The middleware under version 7 of the AI SDK. `npm test` has version 6.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { createOpenAICompatible } from '@ai-sdk/openai-compatible'
import { generateText, jsonSchema, stepCountIs, streamText, wrapLanguageModel } from 'ai'
import { MockLanguageModelV3, MockLanguageModelV4 } from 'ai/test'
import { unbraidMiddleware } from 'unbraid/ai-sdk'
import { createFakeEngine } from 'unbraid/replay'
import { ANSWER, ANSWERING, CALLING, THOUGHT } from './common.mjs'

const modelId = 'Qwen/Qwen3-8B'
const weather = {
  inputSchema: jsonSchema({ type: 'object', properties: { city: { type: 'string' } } }),
  execute: () => '18',
}

function withNoHttp(Mock) {
  const ending = { finishReason: { unified: 'stop' }, usage: { inputTokens: { total: 1 }, outputTokens: { total: 1 } } }
  const textFor = ({ prompt }) => (prompt.at(-1).role === 'tool' ? ANSWERING : CALLING)
  const deltas = (text) => [...text].map((delta) => ({ type: 'text-delta', id: '0', delta }))
  return new Mock({
    modelId,
    doGenerate: async (params) => ({ content: [{ type: 'text', text: textFor(params) }], warnings: [], ...ending }),
    doStream: async (params) => ({
      stream: ReadableStream.from([...deltas(textFor(params)), { type: 'finish', ...ending }]),
    }),
  })
}

function served(engine) {
  const { fetch } = createFakeEngine({ engine, model: modelId, turns: [{ text: CALLING }, { text: ANSWERING }] })
  return createOpenAICompatible({ name: 'local', baseURL: 'http://engine.test/v1', fetch })(modelId)
}

const MODELS = {
  'a model of version 4 with no HTTP': () => withNoHttp(MockLanguageModelV4),
  'a model of version 3 with no HTTP': () => withNoHttp(MockLanguageModelV3),
  vLLM: () => served('vllm'),
  SGLang: () => served('sglang'),
}

for (const [name, make] of Object.entries(MODELS)) {
  for (const run of [generateText, streamText]) {
    test(`${run.name} runs a tool loop on ${name}`, async () => {
      const model = wrapLanguageModel({ model: make(), middleware: unbraidMiddleware() })
      const result = await run({ model, prompt: 'Hi', tools: { weather }, stopWhen: stepCountIs(2) })
      const [first, second] = await result.steps
      assert.deepEqual(
        [first.reasoningText, first.toolCalls[0].input, second.text],
        [THOUGHT, { city: 'Paris' }, ANSWER],
      )
    })
  }
}
