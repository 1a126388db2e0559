import fc from 'fast-check'
import { expect, test } from 'vitest'
import { messagesApi, responsesApi } from '../../src/apis/index.ts'
import { parse } from '../../src/catalog/index.ts'
import { engineResponse } from '../../src/fake-engine/index.ts'
import { wrapResponse } from '../../src/stream/index.ts'
import { chunkOf, finished, joined, qwenCall, tools, wrapped } from './helpers.ts'

const guessed = { format: 'qwen3', assume: 'content', tools }
const drafted = ['Maybe ', qwenCall, ' not.</think>']

test('a whole response is the message that parse gives, whatever the guess', () => {
  const other = qwenCall.replace('a.txt', 'b.txt')
  const piece = fc.constantFrom('So', ' ', '\n', '<think>', '</think>', qwenCall, other, other.slice(0, 50))
  const turn = fc.record({
    text: fc.array(piece, { maxLength: 7 }).map((pieces) => pieces.join('')),
    assume: fc.constantFrom('content', 'reasoning'),
    holdDrafts: fc.boolean(),
    finishReason: fc.constantFrom('stop', 'length'),
  })
  const property = fc.property(turn, ({ text, assume, holdDrafts, finishReason }) => {
    const codes = []
    const response = { choices: [{ message: { content: text }, finish_reason: finishReason }] }
    const options = { ...guessed, assume, holdDrafts, onDiagnostic: ({ code }) => codes.push(code) }
    const { message, finish_reason } = wrapResponse(response, options).choices[0]
    const expected = parse(text, { ...guessed, assume, holdDrafts, finishReason })
    expect([message.reasoning_content ?? '', message.content ?? '', finish_reason]).toEqual([
      expected.reasoning,
      expected.content,
      expected.finishReason,
    ])
    const calls = (message.tool_calls ?? []).map((call) => call.function.arguments)
    expect(calls).toEqual(expected.toolCalls.map((call) => call.arguments))
    expect(message.cut_call?.function.arguments).toBe(expected.cutCall?.arguments)
    // Only a stream knows of an engine that may have discarded a call.
    expect(codes.filter((code) => code !== 'empty-turn')).toEqual(expected.diagnostics.map(({ code }) => code))
  })
  fc.assert(property, { seed: 5, numRuns: 2000 })
})

test('a whole response has no drafted call in Responses or Messages', () => {
  const response = engineResponse({ text: `${drafted.join('')}Four` })
  const respond = (api, body) => JSON.parse(api.translate({ model: 'm', ...body }).respond(response, guessed))
  expect(respond(responsesApi, { input: 'Hi' }).output).toMatchObject([{ type: 'reasoning' }, { type: 'message' }])
  expect(respond(messagesApi, { max_tokens: 9, messages: [{ role: 'user', content: 'Hi' }] })).toMatchObject({
    content: [{ type: 'thinking' }, { type: 'text' }],
    stop_reason: 'end_turn',
  })
})

test.each([
  [[], [], 'stop'],
  [['Four', '.'], [], 'stop'],
  [['Four', qwenCall], ['write'], 'tool_calls'],
])('a stream holds back a draft under a wrong guess, and with %j after it sends %j', async (rest, names, finish) => {
  const codes = []
  const frames = [...[...drafted, ...rest].map((content) => chunkOf({ content })), finished()]
  const chunks = await wrapped(frames, { ...guessed, onDiagnostic: ({ code }) => codes.push(code) })
  const calls = chunks.flatMap(({ choices }) => choices?.[0]?.delta.tool_calls ?? [])
  expect(calls.flatMap((call) => call.function.name ?? [])).toEqual(names)
  expect(joined(chunks).finish).toBe(finish)
  expect(codes.toSorted()).toEqual(['draft-call', 'resent'])
})

test.each([
  [['Maybe ', qwenCall, '</think>'], 'tool_calls', 0],
  [drafted, 'stop', 1],
  [[...drafted, 'Four', '.'], 'stop', 1],
  [[...drafted, 'Four', qwenCall], 'tool_calls', 1],
])('without holdDrafts, a stream of %j ends in %s', async (deltas, finish, reports) => {
  const codes = []
  const frames = [...deltas.map((content) => chunkOf({ content })), finished()]
  const chunks = await wrapped(frames, { ...guessed, holdDrafts: false, onDiagnostic: ({ code }) => codes.push(code) })
  expect(joined(chunks).finish).toBe(finish)
  expect(codes.filter((code) => code === 'draft-sent')).toHaveLength(reports)
})
