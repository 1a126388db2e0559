import Anthropic from '@anthropic-ai/sdk'
import fc from 'fast-check'
import OpenAI from 'openai'
import { describe, expect, test } from 'vitest'
import { mainFormats } from '../../parsers/index.ts'
import { chatApi, completionsApi, messagesApi, responsesApi } from '../../src/apis/index.ts'
import { parse } from '../../src/catalog/index.ts'
import { engineFrames, engineResponse, fakeEngineNames } from '../../src/fake-engine/index.ts'
import { renderTurn } from '../../src/format/index.ts'
import { eventsOf, joined, qwen, qwenTurn, sseResponse, tools } from '../stream/helpers.ts'

const messages = [{ role: 'user', content: 'Hi' }]
const asMessages = { model: 'm', max_tokens: 100, messages }
const asResponses = { model: 'm', input: 'Hi' }
/** The fake engine counts four characters as a token. */
const written = Math.ceil([...qwenTurn].length / 4)
const cut = 'So.\n<tool_call>\n{"name": "write", "arguments": {"path": "a.t'

/** What a server sends for a turn, with a keep-alive after every frame if asked. */
function answer(api, body, turn, { options = qwen, engine, pings } = {}) {
  const exchange = api.translate(body)
  if (!exchange.stream) return exchange.respond(engineResponse(turn, { engine }), options)
  const relay = exchange.relay(options)
  const frames = engineFrames(turn, { engine, includeUsage: true })
  return frames.map((frame) => (pings ? relay.keepAlive() : '') + relay.push(frame)).join('') + relay.end()
}

function clientOf(Client, api, turn, how) {
  const fetch = async (_, init) => {
    const body = JSON.parse(init.body)
    const text = answer(api, body, turn, how)
    return body.stream ? sseResponse(text) : new Response(text, { headers: { 'content-type': 'application/json' } })
  }
  return new Client({ apiKey: 'none', baseURL: 'http://proxy.test', fetch, maxRetries: 0 })
}

describe('Messages', () => {
  const api = (turn, how) => clientOf(Anthropic, messagesApi, turn, how).messages
  const both = (turn, request, how) =>
    Promise.all([api(turn, how).create(request), api(turn, how).stream(request).finalMessage()])

  test.each(fakeEngineNames)("Anthropic's SDK reads a turn from %s, whole and streamed", async (engine) => {
    for (const message of await both({ text: qwenTurn }, asMessages, { engine, pings: true })) {
      expect(message.content).toEqual([
        { type: 'thinking', thinking: 'Let me see 🤔', signature: expect.stringMatching(/./) },
        { type: 'text', text: 'Here: "é".' },
        { type: 'tool_use', id: expect.any(String), name: 'write', input: { path: 'a.txt' } },
      ])
      expect(message).toMatchObject({
        model: 'm',
        stop_reason: 'tool_use',
        usage: { input_tokens: 12, output_tokens: written },
      })
    }
  })

  test('a cut call ends in max_tokens', async () => {
    for (const message of await both({ text: cut }, asMessages)) expect(message.stop_reason).toBe('max_tokens')
  })

  test('the stop sequence that was met is named', async () => {
    const stop = ['one', 'END']
    for (const message of await both(
      { text: 'a END one' },
      { ...asMessages, stop_sequences: stop },
      { options: { ...qwen, stop } },
    )) {
      expect(message).toMatchObject({ stop_reason: 'stop_sequence', stop_sequence: 'END' })
    }
  })

  test('a whole response keeps the digits of a number', () => {
    const text = '<tool_call>\n{"name": "write", "arguments": {"id": 9007199254740993}}\n</tool_call>'
    expect(answer(messagesApi, asMessages, { text })).toContain('"input":{"id": 9007199254740993}')
  })

  test("an engine that dies in a call gives an error, and the call's block never stops", async () => {
    const turn = { text: cut, failure: { kind: 'error', message: 'Out of memory' } }
    await expect(api(turn).stream(asMessages).finalMessage()).rejects.toThrow('Out of memory')
    const events = eventsOf(answer(messagesApi, { ...asMessages, stream: true }, turn))
    expect(events.filter(({ type }) => type === 'content_block_stop')).toEqual([
      { type: 'content_block_stop', index: 0 },
    ])
  })

  test('an aborted turn is an error', async () => {
    const turn = { text: 'Half an ans', finishReason: 'abort' }
    await expect(api(turn).stream(asMessages).finalMessage()).rejects.toThrow('abort')
    expect(() => answer(messagesApi, asMessages, turn)).toThrow('abort')
  })
})

describe('Responses', () => {
  const api = (turn, how) => clientOf(OpenAI, responsesApi, turn, how).responses
  const both = (turn, request, how) =>
    Promise.all([api(turn, how).create(request), api(turn, how).stream(request).finalResponse()])
  const streamed = (turn, request = asResponses) => eventsOf(answer(responsesApi, { ...request, stream: true }, turn))

  test.each(fakeEngineNames)('the openai SDK reads a turn from %s, whole and streamed', async (engine) => {
    for (const response of await both({ text: qwenTurn }, asResponses, { engine, pings: true })) {
      expect(response).toMatchObject({
        status: 'completed',
        output: [
          { type: 'reasoning', summary: [], content: [{ type: 'reasoning_text', text: 'Let me see 🤔' }] },
          { type: 'message', status: 'completed', content: [{ type: 'output_text', text: 'Here: "é".' }] },
          { type: 'function_call', status: 'completed', name: 'write', arguments: '{"path": "a.txt"}' },
        ],
        usage: { input_tokens: 12, total_tokens: 12 + written, input_tokens_details: { cached_tokens: 0 } },
      })
    }
  })

  test('events are numbered, and come in the order that Codex needs', () => {
    const events = streamed({ chunks: [qwenTurn] })
    const prose = (stem) =>
      `output_item.added content_part.added ${stem}.delta ${stem}.done content_part.done output_item.done`
    const call = 'output_item.added function_call_arguments.delta function_call_arguments.done output_item.done'
    const types = events
      .map(({ type }) => type.replace('response.', ''))
      .filter((type, at, all) => type !== all[at - 1])
    expect(types.join(' ')).toBe(
      `created in_progress ${prose('reasoning_text')} ${prose('output_text')} ${call} completed`,
    )
    expect(events.map((event) => event.sequence_number)).toEqual([...events.keys()])
  })

  test("a custom tool's call has its text as input, and a namespace is given back", async () => {
    const offered = [
      { type: 'custom', name: 'write' },
      { type: 'namespace', name: 'fs', tools: [{ type: 'function', name: 'list' }] },
    ]
    const call = (name, json) => `<tool_call>\n{"name": "${name}", "arguments": ${json}}\n</tool_call>\n`
    const turn = { text: call('write', '{"input": "*** Begin\\n+a"}') + call('fs__list', '{}') }
    const how = { options: { format: 'qwen3', startsIn: 'content' }, pings: true }
    for (const { output } of await both(turn, { ...asResponses, tools: offered }, how)) {
      expect(output).toMatchObject([
        { type: 'custom_tool_call', name: 'write', input: '*** Begin\n+a' },
        { type: 'function_call', namespace: 'fs', name: 'list', arguments: '{}' },
      ])
    }
  })

  test.each([
    [{ text: cut }, 'response.incomplete'],
    [{ text: cut, failure: { kind: 'end' } }, 'response.failed'],
  ])('a cut call is never announced as done', (turn, last) => {
    const events = streamed(turn)
    expect(events.filter(({ type }) => type === 'response.output_item.done').map(({ item }) => item.type)).toEqual([
      'message',
    ])
    expect(events.at(-1)).toMatchObject({ type: last, response: { output: [{}, { status: 'incomplete' }] } })
  })

  test('a whole response leaves a cut call out', async () => {
    const response = await api({ text: cut }).create(asResponses)
    expect(response).toMatchObject({ status: 'incomplete', output: [{ type: 'message' }] })
  })

  test("an engine's error is thrown by the SDK", async () => {
    const turn = { text: 'a', failure: { kind: 'error', message: 'Out of memory' } }
    await expect(api(turn).stream(asResponses).finalResponse()).rejects.toThrow('Out of memory')
  })

  test.each(['content', 'encrypted_content'])('reasoning that is handed back in %s reaches the engine', (kept) => {
    const request = asResponses
    const [reasoning, ...rest] = JSON.parse(answer(responsesApi, request, { text: qwenTurn })).output
    const input = [...messages, { type: 'reasoning', summary: [], [kept]: reasoning[kept] }, ...rest]
    expect(responsesApi.translate({ input }).request.messages[1]).toMatchObject({
      reasoning_content: 'Let me see 🤔',
      content: 'Here: "é".',
      tool_calls: [{ id: rest[1].call_id }],
    })
  })
})

test('Completions pass frame for frame, and a stream that is cut short ends in an error', () => {
  const frames = engineFrames({ text: qwenTurn }, { route: 'completions', includeUsage: true })
  const relayed = (sent) => {
    const relay = completionsApi.translate({ prompt: 'Hi', stream: true }).relay({})
    return relay.push(sent.join('')) + relay.end()
  }
  expect(relayed(frames)).toBe(frames.join(''))
  expect(eventsOf(relayed(frames.slice(0, 3))).at(-1).error.code).toBe('unfinished')
})

describe("from a known start, each api's stream reassembles to parse's message", () => {
  const sum = (events, pick) => events.map(pick).join('')
  const readers = {
    chat: [chatApi, { messages }, joined],
    messages: [
      messagesApi,
      asMessages,
      (events) => ({
        reasoning: sum(events, ({ delta }) => delta?.thinking),
        content: sum(events, ({ delta }) => delta?.text),
        calls: events
          .filter((event) => event.content_block?.type === 'tool_use')
          .map(({ index, content_block }) => ({
            name: content_block.name,
            arguments: sum(events, (event) => (event.index === index ? event.delta?.partial_json : '')),
          })),
      }),
    ],
    responses: [
      responsesApi,
      asResponses,
      (events) => ({
        reasoning: sum(events, ({ type, delta }) => (type === 'response.reasoning_text.delta' ? delta : '')),
        content: sum(events, ({ type, delta }) => (type === 'response.output_text.delta' ? delta : '')),
        calls: events.at(-1).response.output.filter(({ type }) => type === 'function_call'),
      }),
    ],
  }
  const words = fc
    .array(fc.constantFrom('a', ' b', '\n', '"', '<', '🌍', '\\', '{'), { maxLength: 6 })
    .map((all) => all.join(''))
  const call = fc.record({ name: fc.constant('write'), arguments: fc.record({ text: words }) })
  const turns = fc.record({
    format: fc.constantFrom(...mainFormats),
    engine: fc.constantFrom(...fakeEngineNames),
    said: fc.record({ reasoning: words, content: words, toolCalls: fc.array(call, { maxLength: 2 }) }),
    size: fc.integer({ min: 1, max: 40 }),
    cutAt: fc.option(fc.nat(300), { freq: 2 }),
  })

  test.each(Object.keys(readers))('%s', (name) => {
    const [api, request, read] = readers[name]
    const property = fc.property(turns, ({ format, engine, said, size, cutAt }) => {
      const text = renderTurn(format, said).slice(0, cutAt ?? undefined)
      const finishReason = cutAt === null ? 'stop' : 'length'
      const options = { format, tools, startsIn: 'content' }
      const turn = { chunks: text.match(new RegExp(`.{1,${size}}`, 'gs')) ?? [], finishReason }
      const { reasoning, content, toolCalls, cutCall } = parse(text, { ...options, finishReason })
      const calls = toolCalls.concat(cutCall ?? []).map(({ id, ...rest }) => rest)
      const events = eventsOf(answer(api, { ...request, stream: true }, turn, { options, engine }))
      expect(read(events)).toMatchObject({ reasoning, content, calls })
    })
    fc.assert(property, { seed: 5, numRuns: 400 })
  })
})
