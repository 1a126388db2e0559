import { describe, expect, test } from 'vitest'
import { joinChunks } from '../../src/client/join.ts'
import { engineFrames, engineResponse } from '../../src/fake-engine/index.ts'
import { wrapChunks, wrapResponse } from '../../src/index.ts'

const tools = ['weather', 'clock'].map((name) => ({ type: 'function', function: { name } }))
const parsed = (name, city = 'Bern') => ({ name, arguments: JSON.stringify({ city }) })
const written = (name, city = 'Bern') =>
  `<tool_call>\n{"name": "${name}", "arguments": {"city": "${city}"}}\n</tool_call>`
const both = { parsedCalls: [parsed('weather'), parsed('clock')], finishReason: 'tool_calls' }
const named = { type: 'function', function: { name: 'clock' } }

async function streamed(chunks, options) {
  const sent = []
  for await (const chunk of wrapChunks(chunks, options)) sent.push(chunk)
  return { message: await joinChunks(sent), finish_reason: sent.at(-1).choices[0].finish_reason }
}

const chunksOf = (turn) =>
  engineFrames(turn)
    .slice(0, -1)
    .map((frame) => JSON.parse(frame.slice('data:'.length)))
const callsIn = ({ tool_calls = [] }) =>
  tool_calls.map(({ function: f }) => `${f.name} ${JSON.parse(f.arguments).city}`)

describe.each([
  ['streamed', (turn, options) => streamed(chunksOf(turn), options)],
  ['whole', (turn, options) => wrapResponse(engineResponse(turn), options).choices[0]],
])('what an engine has parsed, %s', (_, read) => {
  test.each([
    ['is passed on', both, {}, ['weather Bern', 'clock Bern'], []],
    ['meets a demand for a call', both, { toolChoice: 'required' }, ['weather Bern', 'clock Bern'], []],
    ['is dropped under none', both, { toolChoice: 'none' }, [], ['dropped-call', 'dropped-call']],
    ['keeps to the named tool', both, { toolChoice: named }, ['clock Bern'], ['dropped-call']],
    ['keeps to the limit', both, { maxCalls: 1 }, ['weather Bern'], ['dropped-call']],
    ['keeps to it with no format', both, { maxCalls: 1, parse: false }, ['weather Bern'], ['dropped-call']],
    [
      'joins a call that leaked',
      { parsedReasoning: ['Hm.'], text: written('clock', 'Oslo'), parsedCalls: [parsed('clock')] },
      {},
      ['clock Oslo', 'clock Bern'],
      [],
    ],
    [
      'shares the limit with it',
      { ...both, parsedReasoning: ['Hm.'], text: written('clock', 'Oslo') },
      { maxCalls: 1 },
      ['clock Oslo'],
      ['dropped-call', 'dropped-call'],
    ],
    ['is not doubled by it', { ...both, text: written('weather') }, {}, ['weather Bern', 'clock Bern'], []],
    ['may end its reasoning with the call', { parsedReasoning: ['So: ', written('clock')] }, {}, ['clock Bern'], []],
    [
      'runs no draft that the model thought past',
      { parsedReasoning: [written('clock'), ' No.'] },
      {},
      [],
      ['empty-turn'],
    ],
    ['runs no draft before an answer', { parsedReasoning: [written('clock')], text: 'No.' }, {}, [], []],
    [
      'runs no call that is only shown',
      { parsedReasoning: ['Hm.'], text: `Not this:\n\`\`\`\n${written('clock')}\n\`\`\`` },
      {},
      [],
      ['quoted-call'],
    ],
  ])('%s', async (_, turn, options, calls, expected) => {
    const codes = []
    const onDiagnostic = ({ code }) => codes.push(code)
    const { message, finish_reason } = await read(turn, { format: 'qwen3', tools, onDiagnostic, ...options })
    expect([callsIn(message), finish_reason, codes]).toEqual([
      calls,
      calls.length > 0 ? 'tool_calls' : 'stop',
      expected,
    ])
  })
})

test.each([
  [written('weather'), {}, ['weather Bern']],
  [written('weather', 'Oslo'), {}, ['weather Bern', 'weather Oslo']],
  [written('clock'), { maxCalls: 1 }, ['weather Bern']],
])("a call that leaks after the engine's own: %j with %j", async (content, options, calls) => {
  const deltas = [{ tool_calls: [{ index: 0, id: 'a', function: parsed('weather') }] }, { content }]
  const chunks = [
    ...deltas.map((delta) => ({ choices: [{ delta }] })),
    { choices: [{ delta: {}, finish_reason: 'stop' }] },
  ]
  expect(callsIn((await streamed(chunks, { format: 'qwen3', tools, ...options })).message)).toEqual(calls)
})
