import { describe, expect, test } from 'vitest'
import { createApp } from '../../src/server/index.ts'
import {
  functionTools,
  listen,
  model,
  question,
  respond,
  resultFor,
  secondStep,
  setUp,
  thought,
  withStore,
} from './helpers.ts'

describe('with no store', () => {
  test.each([
    [{ previous_response_id: 'resp_1' }, 'previous_response_not_found', /--store.*use_previous_response_id/],
    [{ input: [question, { type: 'item_reference', id: 'rs_1' }] }, 'invalid-request', /--store.*store: false/],
  ])("the refusal of %j names the flag and the client's setting", async (fields, code, message) => {
    const { openai } = await setUp()
    const refusal = { status: 400, code, message: expect.stringMatching(message) }
    await expect(respond(openai, { model, input: 'Hi', ...fields })).rejects.toMatchObject(refusal)
  })

  test('a response says that it is not kept, and its routes name the flag', async () => {
    const { openai } = await setUp()
    const { id, store } = await respond(openai, { model, input: 'Hi', store: true })
    expect(store).toBe(false)
    await expect(openai.responses.retrieve(id)).rejects.toThrow(/400.*--store/)
    await expect(openai.responses.delete(id)).rejects.toThrow(/400.*--store/)
  })
})

describe('with a store that is down', () => {
  async function down() {
    const { port, close } = await listen(() => {})
    close()
    return withStore({ store: `redis://user:hunter%2F2@127.0.0.1:${port}` })
  }

  test.each([false, true])('a whole conversation is answered, with stream: %s', async (stream) => {
    const { openai, lastSent, log, logged } = await down()
    const one = await respond(openai, { model, input: [question], tools: functionTools }, stream)
    await respond(openai, { model, input: [question, ...one.output, resultFor(one)] }, stream)
    expect(lastSent()).toMatchObject(secondStep(thought))
    expect(logged('store-unavailable')).toEqual([expect.stringContaining('ECONNREFUSED')])
    expect([...logged('not-stored'), ...logged('reasoning-not-restored')]).toHaveLength(2)
    expect(JSON.stringify(log)).not.toContain('hunter')
  })

  test('a part of one is refused, in the form that its client falls back on', async () => {
    const { post, engine } = await down()
    for (const fields of [{ previous_response_id: 'resp_1' }, { input: [{ id: 'rs_1' }] }]) {
      const response = await post('/v1/responses', fields)
      expect([response.status, response.headers.get('retry-after')]).toEqual([503, '1'])
      expect((await response.json()).error.code).toBe('store-unavailable')
    }
    const response = await post('/v1/messages', { thread: { type: 'continue', previous_message_id: 'msg_1' } })
    expect([response.status, (await response.json()).error.details]).toEqual([404, { error_code: 'thread_not_found' }])
    expect(engine.sent()).toEqual([])
  })
})

test.each([
  [{ store: 'disk' }, /memory, or an address/],
  [{ store: 'postgres://:hunter2@127.0.0.1' }, /memory, or an address/],
  [{ store: 'redis://user:123/hunter2@127.0.0.1' }, /percent-encoded/],
  [{ store: 'redis://user:123#hunter2@127.0.0.1' }, /percent-encoded/],
  [{ store: 'redis://:hunter2%@127.0.0.1' }, /percent-encoded/],
  [{ storeTtl: 60 }, /needs a store/],
  [{ store: 'redis://:hunter2@127.0.0.1', storeSize: 1000 }, /maxmemory/],
])('%j throws at once, and quotes no password', (options, message) => {
  const create = () => createApp({ upstream: 'http://127.0.0.1:8000', ...options })
  expect(create).toThrow(message)
  expect(create).not.toThrow('hunter2')
})

test('a mounted app keeps a stream before it ends', async () => {
  const { url } = await setUp()
  const app = createApp({ upstream: url, store: ' Memory ', engine: 'generic', mode: 'passthrough' })
  const body = JSON.stringify({ model, input: 'Hi', stream: true })
  const events = await (await app.request('/v1/responses', { method: 'POST', body })).text()
  const [id] = /resp_\w+/.exec(events)
  expect(await (await app.request(`/v1/responses/${id}`)).json()).toMatchObject({ id, status: 'completed' })
})
