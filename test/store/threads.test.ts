import { describe, expect, test } from 'vitest'
import { messagesTools, model, question, secondStep, setUp, thought, withStore } from './helpers.ts'

const asked = { model, max_tokens: 1000 }
const create = { ...asked, system: 'Be brief.', tools: messagesTools, messages: [question], thread: { type: 'create' } }
const after = ({ id, content }) => ({
  ...asked,
  thread: { type: 'continue', previous_message_id: id },
  messages: [{ role: 'user', content: [{ type: 'tool_result', tool_use_id: content.at(-1).id, content: '3' }] }],
})
const withCode = (status, error_code) => ({ status, error: { error: { details: { error_code } } } })

/** Runs the SDK's own loop, which uses a thread where it can. */
async function runTools({ anthropic, engine }, stream) {
  const tools = [{ ...messagesTools[0], parse: (input) => input, run: () => '3' }]
  await anthropic.beta.messages.toolRunner({ ...asked, messages: [question], tools, stream })
  expect(engine.sent().at(-1).messages).toMatchObject(secondStep(thought))
}

describe.each([false, true])('with stream: %s', (stream) => {
  const send = ({ beta }, body) => (stream ? beta.messages.stream(body).finalMessage() : beta.messages.create(body))

  test('a thread keeps its system prompt, tools and messages', async () => {
    const { anthropic, engine, lastSent } = await withStore()
    const two = await send(anthropic, after(await send(anthropic, create)))
    await send(anthropic, { ...after(two), messages: [{ role: 'user', content: 'Thanks' }] })
    expect(lastSent()).toMatchObject([
      { role: 'system', content: 'Be brief.' },
      ...secondStep(thought),
      { role: 'assistant', content: 'Yes, 3 °C.', reasoning_content: 'That is cold.' },
      { role: 'user', content: 'Thanks' },
    ])
    expect(lastSent()[2].tool_calls[0].function.arguments).toBe('{"city":"Zürich"}')
    expect(engine.sent().at(-1).tools).toMatchObject([{ function: { name: 'weather' } }])
  })

  test('a large integer in a call keeps its digits', async () => {
    const text = '<tool_call>\n{"name": "weather", "arguments": {"id": 1234567890123456789}}\n</tool_call>'
    const { anthropic, lastSent } = await withStore({}, { turns: [{ text }] })
    await send(anthropic, after(await send(anthropic, create)))
    expect(lastSent()[2].tool_calls[0].function.arguments).toBe('{"id":1234567890123456789}')
  })

  test('only a message of a thread, under the same key, can be continued', async () => {
    const { anthropic } = await withStore()
    const unthreaded = await send(anthropic, { ...create, thread: undefined })
    await expect(send(anthropic, after(unthreaded))).rejects.toMatchObject(withCode(404, 'thread_not_found'))
    const other = send(anthropic.withOptions({ apiKey: 'another-key' }), after(await send(anthropic, create)))
    await expect(other).rejects.toMatchObject(withCode(404, 'thread_not_found'))
  })

  test('the tool runner keeps its conversation with a store', async () => runTools(await withStore(), stream))

  test('and with one too small to hold it', async () => runTools(await withStore({ storeSize: 1 }), stream))

  test('and with none', async () => runTools(await setUp(), stream))
})

test('with no store, a thread is refused in the form that the SDKs fall back on', async () => {
  const { anthropic, engine } = await setUp()
  const message = expect.stringMatching(/--store.*unsupported_request_behavior/)
  for (const body of [create, after({ id: 'msg_1', content: [{ id: 'call_1' }] })]) {
    const refusal = { ...withCode(400, 'thread_unsupported_request'), message }
    await expect(anthropic.beta.messages.create(body)).rejects.toMatchObject(refusal)
  }
  expect(engine.sent()).toEqual([])
})

test('a thread that is malformed is named', async () => {
  const { anthropic } = await withStore()
  const sending = anthropic.beta.messages.create({ ...create, thread: { type: 'continue' } })
  await expect(sending).rejects.toThrow(/400.*thread\.previous_message_id/)
})
