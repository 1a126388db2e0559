import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import {
  calling,
  functionTools,
  model,
  question,
  respond,
  resultFor,
  secondStep,
  thought,
  withStore,
} from './helpers.ts'

const first = { model, input: question.content, tools: functionTools }
const after = (response, more = {}) => ({
  ...first,
  previous_response_id: response.id,
  input: [resultFor(response)],
  ...more,
})
const GONE = { status: 400, code: 'previous_response_not_found', param: 'previous_response_id' }

describe.each([false, true])('with stream: %s', (stream) => {
  test('previous_response_id stands for the conversation, but not for its instructions', async () => {
    const { openai, lastSent } = await withStore()
    const one = await respond(openai, { ...first, instructions: 'Be brief.' }, stream)
    const two = await respond(openai, after(one), stream)
    expect(lastSent()).toMatchObject(secondStep(thought))
    expect(two).toMatchObject({ store: true, previous_response_id: one.id })

    await respond(openai, { model, previous_response_id: two.id, instructions: 'Be kind.', input: 'Thanks' }, stream)
    expect(lastSent()).toMatchObject([
      { role: 'system', content: 'Be kind.' },
      ...secondStep(thought),
      { role: 'assistant', content: 'Yes, 3 °C.', reasoning_content: 'That is cold.' },
      { role: 'user', content: 'Thanks' },
    ])
  })

  test('a reference stands for its item, with or without its type', async () => {
    const { openai, lastSent } = await withStore()
    const one = await respond(openai, first, stream)
    const [reasoning, call] = one.output
    const input = [question, { type: 'item_reference', id: reasoning.id }, { id: call.id }, resultFor(one)]
    await respond(openai, { ...first, input }, stream)
    expect(lastSent()).toMatchObject(secondStep(thought))
  })

  test('a response is retrieved as it was given, until it is deleted', async () => {
    const { openai, lastSent } = await withStore()
    const one = await respond(openai, first, stream)
    const two = await respond(openai, after(one), stream)
    expect(await openai.responses.retrieve(one.id)).toMatchObject(one)
    await openai.responses.delete(one.id)

    await expect(openai.responses.retrieve(one.id)).rejects.toMatchObject({ status: 404 })
    await expect(openai.responses.delete(one.id)).rejects.toMatchObject({ status: 404 })
    await expect(openai.responses.inputItems.list(one.id)).rejects.toMatchObject({ status: 404 })
    await expect(respond(openai, after(one), stream)).rejects.toMatchObject(GONE)
    const referring = respond(openai, { model, input: [question, { id: one.output[0].id }] }, stream)
    await expect(referring).rejects.toMatchObject({ status: 404, param: 'input[1].id' })
    await respond(openai, { ...first, input: [question, one.output[1], resultFor(one)] })
    expect(JSON.stringify(lastSent())).not.toContain(thought)

    await respond(openai, { model, previous_response_id: two.id, input: 'Thanks' })
    expect(lastSent().slice(0, 3)).toMatchObject(secondStep(thought))
  })

  test('store: false reads the store, and leaves nothing in it', async () => {
    const { openai, lastSent } = await withStore()
    const two = await respond(openai, after(await respond(openai, first), { store: false }), stream)
    expect(lastSent()).toMatchObject(secondStep(thought))
    expect(two.store).toBe(false)
    await expect(respond(openai, after(two))).rejects.toMatchObject(GONE)
  })

  test('a call that was cut is no part of the conversation', async () => {
    const cut = { text: calling.text.slice(0, calling.text.lastIndexOf('rich')), finishReason: 'length' }
    const { openai, lastSent } = await withStore({}, { turns: [cut] })
    const one = await respond(openai, first, stream)
    await respond(openai, { ...first, previous_response_id: one.id, input: 'Go on' })
    expect(lastSent()[1]).toMatchObject({ reasoning_content: thought })
    expect(lastSent()[1]).not.toHaveProperty('tool_calls')
  })
})

test('a stream that fails is not kept', async () => {
  const { openai } = await withStore({}, { turns: [{ ...calling, failure: { kind: 'error', after: 3 } }] })
  let id: string
  const read = async () => {
    for await (const event of await openai.responses.create({ ...first, stream: true })) id ??= event.response.id
  }
  await expect(read()).rejects.toThrow()
  await expect(openai.responses.retrieve(id)).rejects.toMatchObject({ status: 404 })
})

test('two requests may go on from one response, and neither sees the other', async () => {
  const { openai, lastSent } = await withStore()
  const one = await respond(openai, first)
  await respond(openai, after(one, { input: [{ ...resultFor(one), output: '30' }] }))
  await respond(openai, after(one))
  expect(lastSent()).toMatchObject(secondStep(thought))
})

test('the input is listed in pages, the latest first', async () => {
  const { openai } = await withStore()
  const texts = Array.from({ length: 45 }, (_, at) => `Message ${at}`)
  const { id } = await respond(openai, { model, input: texts.map((content) => ({ role: 'user', content })) })
  const listed = async (query) => {
    const all = []
    for await (const item of openai.responses.inputItems.list(id, query)) all.push(item.content[0].text)
    return all
  }
  expect(await listed({ order: 'asc', limit: 7 })).toEqual(texts)
  expect(await listed({})).toEqual(texts.reverse())
  await expect(listed({ limit: 0 })).rejects.toMatchObject({ status: 400, param: 'limit' })
})

test('nothing is seen under another key, or with none', async () => {
  const { openai, post, lastSent } = await withStore()
  const one = await respond(openai, first)
  const other = openai.withOptions({ apiKey: 'another-key' })
  const withSecondKey = openai.withOptions({ defaultHeaders: { 'x-api-key': 'another-key' } })
  for (const client of [other, withSecondKey]) {
    await expect(respond(client, after(one))).rejects.toMatchObject(GONE)
    await expect(respond(client, { model, input: [{ id: one.output[0].id }] })).rejects.toMatchObject({ status: 404 })
    await expect(client.responses.retrieve(one.id)).rejects.toMatchObject({ status: 404 })
    await expect(client.responses.delete(one.id)).rejects.toMatchObject({ status: 404 })
    await respond(client, { ...first, input: [question, one.output[1], resultFor(one)] })
    expect(JSON.stringify(lastSent())).not.toContain(thought)
  }
  expect((await post('/v1/responses', after(one))).status).toBe(400)
  expect((await post('/v1/responses', after(one), { headers: { 'x-api-key': 'client-key' } })).status).toBe(200)
})

test('an entry expires', async () => {
  const { openai } = await withStore({ storeTtl: 0.05 })
  const one = await respond(openai, first)
  await sleep(120)
  await expect(respond(openai, after(one))).rejects.toMatchObject(GONE)
})

test('a full store drops the oldest conversation', async () => {
  const { openai } = await withStore({ storeSize: 300_000 })
  const responses = []
  for (const letter of 'abcde') responses.push(await respond(openai, { ...first, input: letter.repeat(100_000) }))
  await expect(respond(openai, after(responses[0]))).rejects.toMatchObject(GONE)
  expect((await respond(openai, after(responses[4]))).status).toBe('completed')
})

test('what is recalled counts towards the largest body', async () => {
  const { openai } = await withStore({ maxBodySize: 10_000 })
  const one = await respond(openai, { ...first, input: 'a'.repeat(6000) })
  const tooLarge = { status: 413, message: expect.stringContaining('--max-body-size') }
  await expect(respond(openai, after(one, { input: 'b'.repeat(6000) }))).rejects.toMatchObject(tooLarge)
  const input = Array(100).fill({ id: one.output[0].id })
  await expect(respond(openai, { model, input })).rejects.toMatchObject(tooLarge)
})

test('requests that each recall more than may be in flight take turns', async () => {
  const { openai } = await withStore({ maxBytesInFlight: 2 ** 21 })
  const one = await respond(openai, { ...first, input: 'a'.repeat(2 ** 22) })
  const all = await Promise.all([1, 2, 3].map(() => respond(openai, after(one))))
  expect(all.map(({ status }) => status)).toEqual(['completed', 'completed', 'completed'])
})

test.each([
  ['previous_response_id', { previous_response_id: 5 }],
  ['store', { store: 'yes' }],
  ['input', { input: 5 }],
  ['input[0].role', { input: [{ role: 'nobody', content: 'Hi' }] }],
  ['conversation', { conversation: 'conv_1' }],
])('a fault in %s is named', async (param, fields) => {
  const { openai } = await withStore()
  await expect(respond(openai, { ...first, ...fields })).rejects.toMatchObject({ status: 400, param })
})

test('a fault is named by its place in the request, and not in the whole conversation', async () => {
  const { openai } = await withStore()
  const sending = respond(openai, after(await respond(openai, first), { input: [{ type: 'function_call_output' }] }))
  await expect(sending).rejects.toMatchObject({
    param: 'input[0].output',
    message: expect.stringMatching(/^400 input\[0\]\.output: \w+ /),
  })
})

test.each([
  [{ type: 'custom', name: 'note' }, 'note', { input: 'Cold' }, 'custom_tool_call'],
  [{ type: 'namespace', name: 'sky', tools: functionTools }, 'sky__weather', { city: 'Oslo' }, 'function_call'],
])('a call to %j stays in the conversation', async (tool, name, input, type) => {
  const text = `<think>\n${thought}\n</think>\n\n<tool_call>\n${JSON.stringify({ name, arguments: input })}\n</tool_call>`
  const { openai, lastSent } = await withStore({}, { turns: [{ text }] })
  const one = await respond(openai, { ...first, tools: [tool] }, true)
  await respond(openai, after(one, { tools: [tool], input: [{ ...resultFor(one), type: `${type}_output` }] }))
  expect(lastSent().slice(1)).toMatchObject([
    { reasoning_content: thought, tool_calls: [{ function: { name, arguments: JSON.stringify(input) } }] },
    { role: 'tool', content: '3' },
  ])
})
