import { describe, expect, test } from 'vitest'
import { joinChunks } from '../../src/client/index.ts'
import { History } from '../../src/store/reasoning.ts'
import {
  functionTools,
  messagesTools,
  model,
  question,
  respond,
  resultFor,
  secondStep,
  thought,
  tools,
  withStore,
} from './helpers.ts'

const isKept = ({ type }) => type !== 'reasoning' && type !== 'thinking'
const toolMessage = ({ tool_calls }) => ({ role: 'tool', tool_call_id: tool_calls[0].id, content: '3' })
const says = (reasoning, answer) => ({ text: `<think>\n${reasoning}\n</think>\n\n${answer}<|im_end|>` })

describe.each([false, true])('with stream: %s', (stream) => {
  async function chat(openai, messages, more = {}) {
    const reply = await openai.chat.completions.create({ model, tools, messages, stream, ...more })
    const { reasoning_content, reasoning, ...message } = stream ? await joinChunks(reply) : reply.choices[0].message
    return message
  }

  test('chat gets its reasoning back, though the system prompt has changed', async () => {
    const { openai, lastSent } = await withStore()
    const call = await chat(openai, [{ role: 'system', content: 'It is 12:00.' }, question])
    await chat(openai, [{ role: 'system', content: 'It is 12:01.' }, question, call, toolMessage(call)])
    expect(lastSent().slice(1)).toMatchObject(secondStep(thought))
  })

  test('so does a reply that the engine parsed', async () => {
    const { openai, lastSent } = await withStore(
      { mode: 'passthrough' },
      { toolParser: 'hermes', reasoningParser: 'qwen3' },
    )
    const call = await chat(openai, [question])
    await chat(openai, [question, call, toolMessage(call)])
    expect(lastSent()).toMatchObject(secondStep(expect.stringContaining(thought)))
  })

  test('so does Responses', async () => {
    const { openai, lastSent } = await withStore()
    const one = await respond(openai, { model, tools: functionTools, input: [question] }, stream)
    await respond(openai, {
      model,
      tools: functionTools,
      input: [question, ...one.output.filter(isKept), resultFor(one)],
    })
    expect(lastSent()).toMatchObject(secondStep(thought))
  })

  test('so does Messages, and its count of tokens', async () => {
    const { anthropic, lastSent } = await withStore(
      {},
      { prompt: ({ tools, messages }) => JSON.stringify([tools, messages]) },
    )
    const asked = { model, tools: messagesTools, max_tokens: 1000, messages: [question] }
    const { content } = await (stream
      ? anthropic.messages.stream(asked).finalMessage()
      : anthropic.messages.create(asked))
    const result = { role: 'user', content: [{ type: 'tool_result', tool_use_id: content.at(-1).id, content: '3' }] }
    const next = (blocks) => ({ ...asked, messages: [question, { role: 'assistant', content: blocks }, result] })
    await anthropic.messages.create(next(content.filter(isKept)))
    expect(lastSent()).toMatchObject(secondStep(thought))
    const counted = await anthropic.messages.countTokens(next(content.filter(isKept)))
    expect(counted).toEqual(await anthropic.messages.countTokens(next(content)))
  })

  test('the same answer in two conversations gets the reasoning of its own', async () => {
    const { openai, lastSent } = await withStore({}, { turns: [says('Of Ann.', 'Yes.'), says('Of Bob.', 'Yes.')] })
    const [ann, bob] = ['Ann', 'Bob'].map((name) => [{ role: 'system', content: `You serve ${name}.` }, question])
    const answer = await chat(openai, ann)
    await chat(openai, bob)
    await chat(openai, [...ann, answer, question])
    expect(lastSent()[2].reasoning_content).toBe('Of Ann.')
    await chat(openai, [...bob, { role: 'assistant', content: [{ type: 'text', text: 'Yes.\n' }] }, question])
    expect(lastSent()[2].reasoning_content).toBe('Of Bob.')
    await chat(openai, [question, answer, question])
    expect(lastSent()[1]).toEqual(answer)
  })

  test('each of several choices has its own', async () => {
    const turns = [says('Short.', 'Yes.'), says('This one goes on for a good deal longer.', 'No, not at all.')]
    const { openai, lastSent } = await withStore({}, { turns })
    await chat(openai, [question], { n: 2 })
    await chat(openai, [question, { role: 'assistant', content: 'Yes.' }, question])
    expect(lastSent()[1].reasoning_content).toBe('Short.')
    await chat(openai, [question, { role: 'assistant', content: 'No, not at all.' }, question])
    expect(lastSent()[1].reasoning_content).toBe('This one goes on for a good deal longer.')
  })

  test('nothing is kept of a chat with store: false', async () => {
    const { openai, lastSent } = await withStore()
    const call = await chat(openai, [question], { store: false })
    await chat(openai, [question, call, toolMessage(call)])
    expect(JSON.stringify(lastSent())).not.toContain(thought)
  })
})

test.each([
  ['its last piece is made whole', { reasoning_content: 'tool.' }, thought],
  ["the client's own words stand", { reasoning_content: 'Redacted.' }, 'Redacted.'],
  ['what is in the answer is not said twice', { content: `<think>\n${thought}\n</think>` }, undefined],
])('of reasoning that is sent back, %s', async (_, fields, expected) => {
  const { openai, lastSent } = await withStore()
  const { choices } = await openai.chat.completions.create({ model, tools, messages: [question] })
  const call = { role: 'assistant', tool_calls: choices[0].message.tool_calls, ...fields }
  await openai.chat.completions.create({ model, tools, messages: [question, call, toolMessage(call)] })
  expect(lastSent()[1].reasoning_content).toBe(expected)
})

describe("a turn's name", () => {
  const nameOf = (said, id, text = '{"a":1,"b":[2]}') => {
    const turn = { role: 'assistant', reasoning: 'Hm.', tool_calls: [{ id, function: { name: 'f', arguments: text } }] }
    return [...new History([{ role: 'user', content: said }]).listsOf([turn]).keys()][0]
  }

  test.each(['call_0', 'functions.getWeatherForecastForCity:0', 'D681PevKs', undefined])(
    'depends on the conversation where its id is %s',
    (id) => {
      expect(nameOf('One', id)).not.toBe(nameOf('Two', id))
      expect(nameOf('One', id)).toBe(nameOf('One', 'call_1', '{ "b": [2.0], "a": 1 }'))
      expect(nameOf('One', id)).not.toBe(nameOf('One', id, '{"a":2,"b":[2]}'))
    },
  )

  test('depends on pictures too', () => {
    const showing = (url) => nameOf([{ type: 'image_url', image_url: { url } }], 'call_0')
    expect(showing('data:,1')).not.toBe(showing('data:,2'))
  })
})

test('a response carries its reasoning in encrypted_content, unless it is kept and that is not asked for', async () => {
  const { openai } = await withStore()
  const carried = async (fields) =>
    (await respond(openai, { model, input: 'Hi', ...fields })).output[0].encrypted_content
  expect(await carried({ store: false })).toContain(thought)
  expect(await carried({ include: ['reasoning.encrypted_content'] })).toContain(thought)
  expect(await carried({})).toBeUndefined()
})

test('in passthrough mode, a host that refuses the reasoning which was put back is asked without it', async () => {
  const refusal = { error: { message: "property 'reasoning_content' is unsupported" } }
  const intercept = (_, { messages = [] }) =>
    messages.some((message) => message.reasoning_content) ? Response.json(refusal, { status: 400 }) : undefined
  const { openai, lastSent, logged } = await withStore(
    { mode: 'passthrough', engine: 'generic' },
    { toolParser: 'hermes', reasoningParser: 'qwen3', intercept },
  )
  const { choices } = await openai.chat.completions.create({ model, tools, messages: [question] })
  const { reasoning_content, reasoning, ...call } = choices[0].message
  const messages = [question, call, toolMessage(call)]
  await openai.chat.completions.create({ model, tools, messages })
  expect([lastSent(), logged('field-dropped').length]).toEqual([messages, 1])
})
