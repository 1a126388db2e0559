import { describe, expect, test } from 'vitest'
import { compileTemplate } from '../../src/tokens/jinja/interpreter.ts'
import { TEMPLATES } from '../history/templates.ts'
import { answering, question } from '../server/helpers.ts'
import { connect, ways } from './ways.ts'

const SYSTEM = { role: 'system', content: 'Hurry.' }
const call = (id) => ({ id, type: 'function', function: { name: 'weather', arguments: '{}' } })

/** Two calls, their results backwards, and a late system message, as each API spells them. */
const CHAT = [
  question,
  { role: 'assistant', content: '', tool_calls: [call('a'), call('b')] },
  ...['b', 'a'].map((id) => ({ role: 'tool', tool_call_id: id, content: `of ${id}` })),
  SYSTEM,
]
const ASKED = {
  createFetch: { messages: CHAT },
  chat: { messages: CHAT },
  responses: {
    input: [
      question,
      ...['a', 'b'].map((call_id) => ({ type: 'function_call', call_id, name: 'weather', arguments: '{}' })),
      ...['b', 'a'].map((call_id) => ({ type: 'function_call_output', call_id, output: `of ${call_id}` })),
      { ...SYSTEM, role: 'developer' },
    ],
  },
  messages: {
    messages: [
      question,
      { role: 'assistant', content: ['a', 'b'].map((id) => ({ type: 'tool_use', id, name: 'weather', input: {} })) },
      {
        role: 'user',
        content: ['b', 'a'].map((id) => ({ type: 'tool_result', tool_use_id: id, content: `of ${id}` })),
      },
      SYSTEM,
    ],
  },
}

/** An engine that hides its template, and refuses what that refuses. */
async function rendering(way, template, engine = {}, options = {}) {
  const run = compileTemplate(template)
  const prompt = ({ messages, tools = null }) => run({ messages, tools, add_generation_prompt: true })
  function intercept(_, body) {
    try {
      if (body.messages) prompt(body)
    } catch ({ message }) {
      return Response.json({ error: { message } }, { status: 400 })
    }
  }
  return connect(way, { turns: [answering], prompt, intercept, ...engine }, { format: 'qwen3', ...options })
}

const ending = ({ engine }) =>
  engine
    .sent()
    .at(-1)
    .messages.slice(2)
    .map(({ role, content }) => `${role}: ${content}`)
const RESULTS = ['tool: of a', 'tool: of b']
const ALTERNATED = [...RESULTS, 'assistant: Understood.', 'user: Hurry.']

describe.each(ways)('a history that comes by %s', (way) => {
  test.each([
    ['lenient', [...RESULTS, 'system: Hurry.']],
    ['alternating', ALTERNATED],
  ])('is fitted to the hidden template "%s"', async (name, expected) => {
    const link = await rendering(way, TEMPLATES[name])
    await link.ask(ASKED[way])
    expect(ending(link)).toEqual(expected)
    expect(link.warnings.some(({ code }) => code === 'words-added')).toBe(name === 'alternating')
  })

  test.each([
    ['its template', {}, { chatTemplate: TEMPLATES.alternating, format: 'qwen3' }],
    ['its name', { model: 'Ministral-3-8B' }, {}],
    ['its name, on any server', { model: 'Ministral-3-8B' }, { engine: 'generic' }],
  ])('is fitted by %s where the engine renders nothing', async (_, engine, options) => {
    const link = await connect(way, { engine: 'dynamo', turns: [{ text: 'Yes.' }], ...engine }, options)
    await link.ask(ASKED[way])
    expect(ending(link)).toEqual(ALTERNATED)
  })
})

test('a template is tried out once, and only for a history that needs it', async () => {
  const link = await rendering('createFetch', TEMPLATES.needsUser)
  const counts = []
  for (const messages of [[question], [question, SYSTEM], [SYSTEM]]) {
    const before = link.count('/tokenize')
    await link.ask({ messages })
    counts.push(link.count('/tokenize') - before)
  }
  expect(counts).toEqual([1, expect.toSatisfy((count) => count > 10), 0])
})

test.each([{}, { mode: 'passthrough' }])('for an unknown model, only a translation is fitted (%o)', async (options) => {
  for (const way of ['chat', 'responses']) {
    const link = await connect(way, { engine: 'dynamo', model: 'mystery', turns: [answering] }, options)
    await link.ask(ASKED[way])
    expect(ending(link)).toEqual(
      way === 'chat' ? [...RESULTS.toReversed(), 'system: Hurry.'] : [...RESULTS, 'user: Hurry.'],
    )
  }
})

describe.each(ways)("a model's name, by %s,", (way) => {
  const turn = { reasoning: 'That is cold.', content: 'Yes, 3 °C.', calls: [] }

  test.each(['sglang', 'llama.cpp', 'vllm'])('means the one model that %s lists', async (engine) => {
    const link = await connect(way, { engine, turns: [answering], prompt: undefined })
    expect(await link.ask({ model: 'claude-sonnet-4-5' })).toEqual(turn)
  })

  test("is mapped to a served one, and takes that one's settings", async () => {
    const models = { '*': 'other', 'claude-*': 'bot', 'claude-haiku': 'small', bot: { format: 'qwen3' } }
    const link = await connect(way, { model: 'bot', turns: [answering], prompt: undefined }, { models })
    expect(await link.ask({ model: 'claude-sonnet-4-5' })).toEqual(turn)
    for (const name of ['claude-haiku', 'gpt-5', 'bot']) await link.ask({ model: name })
    expect(link.engine.sent().map((body) => body.model)).toEqual(['bot', 'small', 'other', 'bot'])
  })
})
