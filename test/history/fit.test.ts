import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { adjustRequest, promptRequest } from '../../src/index.ts'
import { createRenderer } from '../../src/tokens/index.ts'
import { compileTemplate } from '../../src/tokens/jinja/interpreter.ts'
import { faultIn, histories, TOOLS } from './properties.mjs'
import { TEMPLATES } from './templates.ts'

const say = (role) => (content) => ({ role, content })
const [system, developer, user, assistant] = ['system', 'developer', 'user', 'assistant'].map(say)
const call = (id) => ({ id, type: 'function', function: { name: `tool_${id}`, arguments: '{}' } })
const calling = (...ids) => ({ role: 'assistant', content: '', tool_calls: ids.map(call) })
const result = (id, content = `of ${id}`) => ({ role: 'tool', tool_call_id: id, content })
const ask = user('Go.')

function fit(messages, options = {}) {
  const { request, warnings } = adjustRequest({ messages }, { format: 'qwen3', engine: 'sglang', ...options })
  return { messages: request.messages, codes: warnings.map(({ code }) => code) }
}
const unwarned = (...messages) => ({ messages, codes: [] })
const warned = (...messages) => ({ messages, codes: ['words-added'] })

describe.each(Object.entries(TEMPLATES))('random histories reach the template "%s" whole', (name, chatTemplate) => {
  const { renderPrompt, templateLacks } = createRenderer(chatTemplate)
  const run = compileTemplate(chatTemplate)
  const asText = ({ content, ...message }) => ({ ...message, content: content?.[0]?.text ?? content })
  const render = (messages) => run({ messages: messages.map(asText), tools: TOOLS, add_generation_prompt: true })
  const holds = (means) =>
    fc.assert(
      fc.property(histories, (history) => void expect(faultIn(history, means)).toBeUndefined()),
      { seed: 18, numRuns: 60 },
    )

  test.each([{ templateLacks }, { chatTemplate }])('by a request (%#)', (options) => {
    const once = (messages) => promptRequest({ messages, tools: TOOLS }, { format: 'qwen3', ...options }).messages
    holds({ fit: once, render, keeps: { prefix: true, asides: true } })
    for (const { messages } of fc.sample(histories, { seed: 18, numRuns: 30 }))
      expect(once(once(messages))).toEqual(once(messages))
  })

  test('by the renderer', () => {
    const keeps = { prefix: true, asides: name !== 'silent' }
    holds({ fit: (messages) => messages, render: (messages) => renderPrompt({ messages, tools: TOOLS }), keeps })
  })
})

test('a template is found to lack only what it does', () => {
  const lacks = Object.values(TEMPLATES).map((source) => createRenderer(source).templateLacks.join(' '))
  expect(lacks).toEqual([
    'developer',
    'developer second-system late-system no-user',
    'developer second-system late-system assistant-first repeated-role user-after-result empty-answer orphaned-result',
    'developer late-system',
    'developer second-system late-system text-beside-calls',
    'developer parallel-calls',
  ])
})

test.each([{}, { model: 'GLM-4.7', format: undefined }, { chatTemplate: TEMPLATES.lenient }])(
  'what a template takes is not even copied (%#)',
  (options) => {
    const given = [system('A'), system('B'), assistant('Hi'), ask, ask, calling('a', 'b'), result('a'), result('b')]
    given.push(user('Also'), system('C'), assistant(''), assistant('So'), result('gone'))
    const { messages, codes } = fit(given, options)
    expect([messages.map((message) => given.includes(message)), codes]).toEqual([given.map(() => true), []])
  },
)

describe('results', () => {
  const both = [ask, calling('a', 'b'), result('a'), result('b')]

  test.each([
    ['in another order', [ask, calling('a', 'b'), result('b'), result('a')]],
    ['for calls in a message each', [ask, calling('a'), calling('b'), result('b'), result('a')]],
    ['with no ids', [ask, calling('a', 'b'), result(undefined, 'of a'), result('', 'of b')]],
    ["with ids that are no call's", [ask, calling('a', 'b'), result('x', 'of a'), result('y', 'of b')]],
  ])('%s come to their calls', (_, messages) => {
    expect(fit(messages)).toEqual(unwarned(...both))
  })

  test('come before a user who spoke between them', () => {
    expect(fit([ask, calling('a', 'b'), result('b'), user('Wait'), result('a')])).toEqual(
      unwarned(...both, user('Wait')),
    )
  })

  test('that are missing keep their place', () => {
    const filled = [ask, calling('a', 'b'), result('a', 'No result was given.'), result('b')]
    expect(fit([ask, calling('a', 'b'), result('b')])).toEqual(warned(...filled))
  })

  test("that come after the model's next turn leave the earlier prompt as it was", () => {
    const earlier = [ask, calling('a'), user('Well?')]
    const later = fit([...earlier, calling('b'), result('a'), result('b')]).messages
    const late = user('<tool_response name="tool_a">\nof a\n</tool_response>')
    expect(later).toEqual([...fit(earlier).messages, calling('b'), result('b'), late])
  })

  test('are not made up for calls that end the history', () => {
    expect(fit([ask, calling('a')])).toEqual(unwarned(ask, calling('a')))
  })
})

describe.each([{ model: 'Qwen/Qwen3.8-27B', format: undefined }, { format: 'qwen3-coder' }])(
  'Qwen3.8 (%o)',
  (known) => {
    test('has one system message, and a later one stays in its place', () => {
      const messages = [system('A'), developer('B'), ask, assistant('So'), developer('C'), ask]
      expect(fit(messages, known)).toEqual(unwarned(system('A\n\nB'), ask, assistant('So'), user('C'), ask))
    })

    test('always has a user, but may greet one', () => {
      expect(fit([system('A')], known)).toEqual(warned(system('A'), user('Continue.')))
      expect(fit([assistant('Hi'), ask], known)).toEqual(unwarned(assistant('Hi'), ask))
    })
  },
)

describe('Mistral', () => {
  const known = { model: 'Ministral-3-14B-Reasoning-2512', format: undefined }
  const loop = [ask, calling('abcdefgh1'), result('abcdefgh1')]

  test("has a user's messages joined, with their images", () => {
    const image = { type: 'image_url', image_url: { url: 'data:,' } }
    expect(fit([ask, system('A'), assistant(''), ask], known)).toEqual(unwarned(user('Go.\n\nA\n\nGo.')))
    expect(fit([ask, user([image])], known)).toEqual(unwarned(user([{ type: 'text', text: 'Go.\n\n' }, image])))
  })

  test('has an answer between a result and a user', () => {
    expect(fit([...loop, ask], known)).toEqual(warned(...loop, assistant('Understood.'), ask))
  })

  test('goes on with a prefill that follows another answer', () => {
    const request = { messages: [ask, assistant('Well.'), assistant('It is')], continue_final_message: true }
    expect(adjustRequest(request, { ...known, engine: 'sglang' }).request.messages).toEqual([
      ask,
      assistant('Well.\n\nIt is'),
    ])
  })
})

describe('a result that comes after more messages of the model', () => {
  const notice = system('Approved.')
  const lenient = { templateLacks: [] }

  test('takes its place at its call, however often the turn was split', () => {
    const split = [calling('a'), notice, calling('b'), notice, calling('c'), ...['c', 'a', 'b'].map((id) => result(id))]
    expect(fit([ask, ...split], lenient)).toEqual(
      unwarned(ask, calling('a', 'b', 'c'), result('a'), result('b'), result('c'), notice, notice),
    )
  })

  test('still ends the history', () => {
    expect(fit([ask, calling('a', 'b'), result('b'), assistant('Found.'), result('a')], lenient)).toEqual(
      unwarned(ask, { ...calling('a', 'b'), content: 'Found.' }, result('a'), result('b')),
    )
  })

  test('is not taken for that of an earlier call with the same id', () => {
    const loop = [ask, calling('a'), result('a', '1'), calling('a'), result('a', '2')]
    expect(fit(loop, lenient)).toEqual(unwarned(...loop))
  })

  test('stays where it is once the user has spoken', () => {
    const later = [user('Well?'), assistant('Wait.'), result('a')]
    expect(fit([ask, calling('a'), ...later], lenient)).toEqual(
      warned(ask, calling('a'), result('a', 'No result was given.'), ...later),
    )
  })
})

test('results with no ids are paired by the names of their tools', () => {
  const named = (id) => ({ role: 'tool', name: `tool_${id}`, content: `of ${id}` })
  const { messages } = fit([ask, calling('a', 'b'), named('b'), named('a')])
  expect(messages.slice(2)).toMatchObject([result('a'), result('b')])
})

test('a call and a result in their old form, and a refusal, are put where templates read them', () => {
  const old = [
    { role: 'assistant', content: null, function_call: call('a').function },
    { role: 'function', name: 'tool_a', content: '3' },
    { role: 'assistant', content: null, refusal: 'No.' },
  ]
  expect(fit([ask, ...old, ask]).messages.slice(1, -1)).toEqual([
    { role: 'assistant', content: null, tool_calls: [{ ...call('a'), id: 'call_1' }] },
    { ...result('call_1', '3'), name: 'tool_a' },
    assistant('No.'),
  ])
})

test("a template's own role before the user's message calls for no other user", () => {
  const messages = [say('document')('Tides.'), ask]
  expect(fit(messages, { templateLacks: ['no-user', 'assistant-first'] })).toEqual(unwarned(...messages))
})
