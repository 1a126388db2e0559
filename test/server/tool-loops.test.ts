import { createOpenAICompatible } from '@ai-sdk/openai-compatible'
import { generateText, jsonSchema, stepCountIs, streamText, wrapLanguageModel } from 'ai'
import OpenAI from 'openai'
import { describe, expect, test } from 'vitest'
import { unbraidMiddleware } from '../../src/client/ai-sdk.ts'
import { createFetch, joinChunks } from '../../src/client/index.ts'
import { fakeEngineNames } from '../../src/fake-engine/index.ts'
import { fakeEngine, model, parameters, question, setUp, thought, tools } from './helpers.ts'

/** Each loop gives what the client saw of the first turn, and the answer of the second. */
const seen = { reasoning: thought, name: 'weather', input: { city: 'Zürich' }, answer: 'Yes, 3 °C.' }

async function chatLoop(client, stream) {
  const messages = [question]
  async function turn() {
    const response = await client.chat.completions.create({ model, messages, tools, stream })
    return stream ? joinChunks(response) : response.choices[0].message
  }
  const first = await turn()
  const [{ id, function: called }] = first.tool_calls
  messages.push(first, { role: 'tool', tool_call_id: id, content: '3 °C' })
  const { content: answer } = await turn()
  return { reasoning: first.reasoning_content, name: called.name, input: JSON.parse(called.arguments), answer }
}

async function responsesLoop(client, stream) {
  const request = { model, input: [question], tools: [{ type: 'function', name: 'weather', parameters }], store: false }
  const turn = () => (stream ? client.responses.stream(request).finalResponse() : client.responses.create(request))
  const [reasoning, called] = (await turn()).output
  request.input.push(reasoning, called, { type: 'function_call_output', call_id: called.call_id, output: '3 °C' })
  const answer = (await turn()).output[1].content[0].text
  return { reasoning: reasoning.content[0].text, name: called.name, input: JSON.parse(called.arguments), answer }
}

async function messagesLoop(client, stream) {
  const request = {
    model,
    max_tokens: 1000,
    messages: [question],
    tools: [{ name: 'weather', input_schema: parameters }],
  }
  const turn = () => (stream ? client.messages.stream(request).finalMessage() : client.messages.create(request))
  const { content } = await turn()
  const [{ thinking }, { id, name, input }] = content
  const result = { type: 'tool_result', tool_use_id: id, content: '3 °C' }
  request.messages.push({ role: 'assistant', content }, { role: 'user', content: [result] })
  return { reasoning: thinking, name, input, answer: (await turn()).content[1].text }
}

async function aiLoop(languageModel, stream) {
  const weather = { inputSchema: jsonSchema(parameters), execute: async () => '3 °C' }
  const settings = { model: languageModel, prompt: question.content, tools: { weather }, stopWhen: stepCountIs(2) }
  const [first, second] = await (stream ? streamText(settings) : await generateText(settings)).steps
  const [{ toolName, input }] = first.toolCalls
  return { reasoning: first.reasoningText, name: toolName, input, answer: second.text }
}

const provider = (baseURL, fetch = undefined) => createOpenAICompatible({ name: 'local', baseURL, fetch })(model)

function expectHistory(engine, refused = 0) {
  const [, second, third] = engine.sent().slice(refused)
  const [asked, assistant, result] = second.messages
  expect(third).toBeUndefined()
  expect(asked).toEqual(question)
  expect(assistant.reasoning_content).toBe(thought)
  expect(JSON.parse(assistant.tool_calls[0].function.arguments)).toEqual(seen.input)
  expect(result).toMatchObject({ role: 'tool', tool_call_id: assistant.tool_calls[0].id, content: '3 °C' })
}

describe.each(fakeEngineNames)('a tool loop on %s', (name) => {
  describe.each([true, false])('with stream %s', (stream) => {
    test.each([
      ['chat, by openai', ({ openai }) => chatLoop(openai, stream)],
      ['Responses, by openai', ({ openai }) => responsesLoop(openai, stream)],
      ['Messages, by the Anthropic SDK', ({ anthropic }) => messagesLoop(anthropic, stream)],
      ['chat, by the AI SDK', ({ url }) => aiLoop(provider(`${url}/v1`), stream)],
    ])('through the server: %s', async (_, loop) => {
      const proxy = await setUp({ engine: name })
      expect(await loop(proxy)).toEqual(seen)
      expectHistory(proxy.engine)
    })

    test('through createFetch', async () => {
      const engine = fakeEngine({ engine: name })
      const fetch = createFetch({ fetch: engine.fetch, onWarning() {} })
      const client = new OpenAI({ baseURL: 'http://engine.test/v1', apiKey: 'none', fetch })
      expect(await chatLoop(client, stream)).toEqual(seen)
      expectHistory(engine)
    })

    test('through the middleware', async () => {
      const engine = fakeEngine({ engine: name })
      const middleware = unbraidMiddleware({ onWarning() {} })
      const wrapped = wrapLanguageModel({ model: provider('http://engine.test/v1', engine.fetch), middleware })
      expect(await aiLoop(wrapped, stream)).toEqual(seen)
      // Only a refusal tells the middleware that an engine has no tool parser, or does not take one of its fields.
      expectHistory(engine, { vllm: 1, trtllm: 1, dynamo: 2 }[name])
    })
  })

  test('on /v1/completions, text stays text', async () => {
    const text = '<think>\nNot parsed.\n</think>'
    const { openai, engine } = await setUp({ engine: name, turns: [{ text }] })
    const request = { model, prompt: 'Hi', max_tokens: 50 }
    let streamed = ''
    for await (const chunk of await openai.completions.create({ ...request, stream: true }))
      streamed += chunk.choices[0].text
    expect([streamed, (await openai.completions.create(request)).choices[0].text]).toEqual([text, text])
    expect(engine.sent()).toEqual([{ ...request, stream: true }, request])
  })
})

describe.each(['vllm', 'sglang', 'llama.cpp'])('a tool loop in completions mode on %s', (name) => {
  test.each([
    ['chat', ({ openai }) => chatLoop(openai, true)],
    ['Responses', ({ openai }) => responsesLoop(openai, false)],
    ['Messages', ({ anthropic }) => messagesLoop(anthropic, true)],
  ])('%s', async (_, loop) => {
    const prompt = ({ messages }) => `${messages[1]?.reasoning_content ?? ''}<|im_start|>assistant\n`
    const proxy = await setUp({ engine: name, prompt }, { mode: 'completions' })
    expect(await loop(proxy)).toEqual(seen)
    const [, second] = proxy.engine.sent()
    expect(String.fromCodePoint(...second.prompt)).toBe(`${thought}<|im_start|>assistant\n`)
    expect(second).not.toHaveProperty('messages')
  })
})
