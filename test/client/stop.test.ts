import { describe, expect, test, vi } from 'vitest'
import { fakeEngineNames } from '../../src/fake-engine/index.ts'
import { call, model, question, tools } from '../server/helpers.ts'
import { chatWays, connect } from './ways.ts'

const CHAT = '/v1/chat/completions'
const stop = ['\nObservation:']
const endless = Array(5000).fill(' on')
const acting = {
  chunks: ['<think>', 'No', '\nObservation:', ' yet.', '</think>', 'Act', '\nObserv', 'ation:', ...endless],
}
const request = { model, messages: [question], stop }
const sse = (...chunks) =>
  new Response(`${chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join('')}data: [DONE]\n\n`, {
    headers: { 'content-type': 'text/event-stream' },
  })
const playing = (...chunks) => ({ intercept: (path) => (path === CHAT ? sse(...chunks) : undefined) })
const cancelled = ({ engine }) => vi.waitFor(() => expect(engine.generations().at(-1).cancelled).toBe(true))

describe.each(chatWays)('a whole response with a stop string, through %s,', (way) => {
  test.each(fakeEngineNames)('stops %s, and counts what was written', async (engine) => {
    const link = await connect(way, { engine, turns: [acting], pace: 1 })
    const { data, response } = await link.openai.chat.completions.create(request).withResponse()
    expect(response.headers.get('content-type')).toBe('application/json')
    expect(data).toMatchObject({
      object: 'chat.completion',
      choices: [{ message: { reasoning_content: 'No\nObservation: yet.', content: 'Act' }, finish_reason: 'stop' }],
      usage: { prompt_tokens: 12, completion_tokens: 8, total_tokens: 20 },
    })
    await cancelled(link)
  })

  test.each(fakeEngineNames)('is what %s gives with none, if it is never met', async (engine) => {
    const turns = [{ text: `<think>Hm.</think>${call}` }, { text: 'So far', finishReason: 'length' }]
    const { openai } = await connect(way, { engine, turns })
    const gist = async (extra) => {
      const { id, model, created, choices, usage } = await openai.chat.completions.create({
        ...request,
        tools,
        n: 2,
        ...extra,
      })
      for (const { message } of choices) for (const each of message.tool_calls ?? []) each.id = ''
      return {
        id,
        model,
        created,
        usage,
        choices: choices.map(({ index, message, finish_reason }) => [index, message, finish_reason]),
      }
    }
    expect(await gist({})).toEqual(await gist({ stop: undefined }))
  })

  test.each(fakeEngineNames)('ends each choice of %s at its own stop', async (engine) => {
    const turns = [{ chunks: ['A', stop[0], ...endless] }, { chunks: ['B', 'b', 'b', stop[0], ...endless] }]
    const link = await connect(way, { engine, turns, pace: 1 })
    const { choices, usage } = await link.openai.chat.completions.create({ ...request, n: 2 })
    expect(choices.map(({ index, message }) => [index, message.content])).toEqual([
      [0, 'A'],
      [1, 'Bbb'],
    ])
    expect(usage).toMatchObject({ prompt_tokens: 12, completion_tokens: 8 })
    await cancelled(link)
  })

  test("keeps logprobs and the engine's own fields", async () => {
    const tokens = ['a', 'b', 'c', 'd', 'e', stop[0], 'f']
    const row = (token) => ({ token, logprob: -token.length, top_logprobs: [] })
    const chunks = tokens.map((content, at) => ({
      system_fingerprint: 'fp',
      nvext: at === 0 ? { worker: 7 } : null,
      choices: [{ index: 0, delta: { role: 'assistant', content }, logprobs: { content: [row(content)] }, speed: at }],
    }))
    const { openai } = await connect(way, playing(...chunks))
    const response = await openai.chat.completions.create({ ...request, logprobs: true })
    expect(response).toMatchObject({ system_fingerprint: 'fp', nvext: { worker: 7 }, usage: { completion_tokens: 6 } })
    expect(response.choices).toEqual([
      {
        index: 0,
        message: { role: 'assistant', content: 'abcde' },
        logprobs: { content: tokens.slice(0, -1).map(row) },
        speed: 5,
        finish_reason: 'stop',
      },
    ])
  })

  test('is stopped on the completions route too', async () => {
    const link = await connect(way, { turns: [acting], pace: 1 }, { mode: 'completions' })
    expect(await link.ask({ stop })).toMatchObject({ content: 'Act' })
    expect(link.engine.generations()[0].path).toBe('/v1/completions')
    await cancelled(link)
  })

  test.each([
    ['status', 500],
    ['error', 500],
    ['garbage', 502],
    ['end', 502],
    ['reset', 502],
  ])("fails whole on the engine's %s", async (kind, status) => {
    const { ask } = await connect(way, { turns: [{ text: 'So far', failure: { kind } }], pace: 1 })
    await expect(ask({ stop })).rejects.toMatchObject({ status })
  })

  test('is asked for whole, with a warning, where the engine will not stream it', async () => {
    const refusal = { error: { message: '`prompt_logprobs` are not available when `stream=True`.' } }
    const intercept = (_, body) => (body.stream ? Response.json(refusal, { status: 400 }) : undefined)
    const { ask, warnings } = await connect(way, { turns: [acting], intercept })
    expect(await ask({ stop, prompt_logprobs: 1 })).toMatchObject({ content: 'Act' })
    expect(warnings.map(({ code }) => code)).toEqual(['stop-applied-late'])
  })

  test('is read from an engine that answers whole all the same', async () => {
    const whole = { choices: [{ message: { content: `Act${stop[0]} more` } }] }
    const { ask } = await connect(way, { intercept: (path) => (path === CHAT ? Response.json(whole) : undefined) })
    expect(await ask({ stop })).toMatchObject({ content: 'Act' })
  })

  test('cancels the engine when the client gives up', async () => {
    const link = await connect(way, { turns: [{ chunks: endless }], pace: 1 })
    const hangUp = new AbortController()
    const response = link.openai.chat.completions.create(request, { signal: hangUp.signal }).catch((error) => error)
    await vi.waitFor(() => expect(link.engine.generations()).toHaveLength(1))
    hangUp.abort()
    expect((await response).message).toMatch(/aborted/)
    await cancelled(link)
  })

  test('is recorded once', async () => {
    const record = vi.fn()
    await (await connect(way, { turns: [acting] }, { record })).ask({ stop })
    expect(record.mock.calls).toMatchObject([[{ message: { content: 'Act' } }]])
  })
})

test('a whole Messages response stops the engine, and names its stop sequence', async () => {
  const link = await connect('messages', { turns: [acting], pace: 1 })
  const message = await link.anthropic.messages.create({
    model,
    messages: [question],
    max_tokens: 8000,
    stop_sequences: stop,
  })
  expect(message).toMatchObject({
    content: [{ type: 'thinking' }, { text: 'Act' }],
    stop_reason: 'stop_sequence',
    stop_sequence: stop[0],
    usage: { input_tokens: 12, output_tokens: 8 },
  })
  await cancelled(link)
})

test.each([...chatWays, 'messages'])('%s gathers the reasoning and calls that the engine parsed', async (way) => {
  const delta = (fields, finish_reason = null) => ({ choices: [{ index: 0, delta: fields, finish_reason }] })
  const piece = (index, text, name) => delta({ tool_calls: [{ index, function: { name, arguments: text } }] })
  const calls = [piece(0, '{"city":', 'weather'), piece(1, '{"city":', 'weather'), piece(0, '"A"}'), piece(1, '"B"}')]
  const engine = playing(delta({ reasoning: 'H' }), delta({ reasoning: 'm.' }), ...calls, delta({}, 'tool_calls'))
  const { ask } = await connect(way, engine, { mode: 'chat' })
  expect(await ask({ withTools: true, [way === 'messages' ? 'stop_sequences' : 'stop']: stop })).toEqual({
    reasoning: 'Hm.',
    content: '',
    calls: ['{"city":"A"}', '{"city":"B"}'],
  })
})
