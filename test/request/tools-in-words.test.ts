import { describe, expect, test } from 'vitest'
import { adjustRequest, defineFormat, parse, promptRequest } from '../../src/index.ts'
import { createRenderer } from '../../src/tokens/index.ts'
import { adjust, named, nodesOf, tools } from './helpers.ts'

const turns = (body) => `{% for m in messages %}${body}{% endfor %}{{ '<|assistant|>' if add_generation_prompt }}`
const TURN = '<|{{ m.role }}|>{{ m.content }}<|end|>'
const ALTERNATES = "{% if (m.role == 'user') != (loop.index0 % 2 == 0) %}{{ raise_exception('alternate') }}{% endif %}"
const TEMPLATES = {
  'prints any role': turns(TURN),
  'refuses a system message': turns(
    `{% if m.role == 'system' %}{{ raise_exception('no') }}{% endif %}${ALTERNATES}${TURN}`,
  ),
  'drops other roles': turns(
    "{% if m.role == 'user' %}<|user|>{{ m.content }}<|end|>{% elif m.role == 'assistant' %}<|assistant|>{{ m.content }}<|end|>{% endif %}",
  ),
}

const user = (content) => ({ role: 'user', content })
const call = (id, name, args) => ({ id, type: 'function', function: { name, arguments: args } })
const calling = {
  role: 'assistant',
  content: 'Looking.',
  tool_calls: [call('a', 'get_weather', '{"city":"Oslo","id":12345678901234567890}'), call('b', 'now', '')],
}
const results = [
  { role: 'tool', tool_call_id: 'b', content: [{ type: 'text', text: 'noon' }] },
  { role: 'tool', tool_call_id: 'a', content: 'rain $&' },
]
const opening = [{ role: 'system', content: 'Be brief.' }, user('Weather?')]
const CALLS =
  'Looking.\n<tool_call>\n{"name": "get_weather", "arguments": {"city": "Oslo", "id": 12345678901234567890}}\n</tool_call>\n' +
  '<tool_call>\n{"name": "now", "arguments": {}}\n</tool_call>'
const RESULTS =
  '<tool_response name="get_weather">\nrain $&\n</tool_response>\n\n<tool_response name="now">\nnoon\n</tool_response>'

describe.each(Object.entries(TEMPLATES))('a template that %s', (_, chatTemplate) => {
  const { renderPrompt, templateLacks } = createRenderer(chatTemplate)

  test.each([{ chatTemplate }, { templateLacks }])(
    'shows the whole conversation, with a stable prefix (%#)',
    (options) => {
      const promptOf = (...messages) => renderPrompt(promptRequest({ model: 'unheard-of', messages, tools }, options))
      const first = promptOf(...opening)
      expect(first).toMatch(/Be brief\..*"name":"get_weather".*"city".*"name":"now".*Weather\?/s)
      const second = promptOf(...opening, calling, ...results)
      expect(second).toBe(`${first}${CALLS}<|end|><|user|>${RESULTS}<|end|><|assistant|>`)
      expect(promptOf(...opening, calling, ...results, user('And?'))).toContain(`${RESULTS}\n\nAnd?<|end|>`)
    },
  )

  test('has its calls constrained and parsed', () => {
    const fields = { tools, tool_choice: named('get_weather') }
    const { request, tag, codes, parserOptions } = adjust(fields, { format: undefined, chatTemplate })
    expect(codes).toEqual(['words-added'])
    expect(request).not.toHaveProperty('tools')
    expect(request).not.toHaveProperty('tool_choice')
    expect(nodesOf(tag, 'tag').map(({ begin }) => begin)).toEqual([expect.stringMatching(/<tool_call>.*get_weather/s)])
    const reply = '<tool_call>\n{"name": "get_weather", "arguments": {"city": "Oslo"}}\n</tool_call><|end|>'
    const message = parse(reply, JSON.parse(JSON.stringify(parserOptions)))
    expect(message).toMatchObject({ content: '', toolCalls: [{ name: 'get_weather' }] })
  })
})

test("a format with no calls keeps its reasoning and stop tokens, and a template's own words for tools give way", () => {
  const format = defineFormat({
    id: 'acme',
    turn: '<bot>',
    stops: ['<fin>'],
    reasoning: { open: '<hm>', close: '</hm>' },
  })
  const { request, parserOptions } = adjust({ tools }, { format, templateLacks: ['calls'] })
  expect(request).not.toHaveProperty('tools')
  expect(
    parse('<hm>So.</hm><tool_call>{"name": "now", "arguments": {}}</tool_call><fin>', parserOptions),
  ).toMatchObject({
    reasoning: 'So.',
    content: '',
    toolCalls: [{ name: 'now' }],
  })
})

test('a template that lacks only tools keeps its history, and the model is shown its own calls', () => {
  const messages = [user('Hi'), { ...calling, tool_calls: [call('a', 'now', '{}')] }, results[1]]
  const { request, parserOptions } = adjust({ messages, tools }, { format: 'deepseek-v3.1', templateLacks: ['tools'] })
  expect(request.messages[0].content).toContain('<｜tool▁call▁begin｜>tool_name<｜tool▁sep｜>')
  expect(request.messages.slice(1)).toEqual(messages.slice(1))
  expect(parserOptions).toMatchObject({ format: 'deepseek-v3.1', tools })
})

test('a template that lacks only calls keeps its tools and results', () => {
  const { request } = adjust({ messages: [user('Hi'), calling, ...results], tools }, { templateLacks: ['calls'] })
  expect(request).toMatchObject({
    tools,
    messages: [user('Hi'), { role: 'assistant', content: CALLS }, ...results.toReversed()],
  })
  expect(request.messages[1]).not.toHaveProperty('tool_calls')
})

test('images stay, and a greeting does not come first', () => {
  const image = { type: 'image_url', image_url: { url: 'data:,' } }
  const sent = (...messages) => adjust({ messages, tools }, { templateLacks: ['tools'] }).request.messages
  expect(sent(user([image]))).toEqual([user([{ type: 'text', text: expect.stringContaining('get_weather') }, image])])
  expect(sent({ role: 'assistant', content: 'Hello' }, user('Hi')).map(({ role }) => role)).toEqual([
    'user',
    'assistant',
    'user',
  ])
})

test('nothing is added where nothing is missing', () => {
  const chatTemplate = TEMPLATES['prints any role']
  expect(adjust({ messages: opening }, { chatTemplate })).toMatchObject({ request: { messages: opening }, codes: [] })
  expect(adjust({ tools }, { chatTemplate, templateLacks: [] })).toMatchObject({ request: { tools }, codes: [] })
  const whole = `{{ tools | tojson }}${turns('{{ m.role }}{{ m.tool_calls }}')}`
  expect(adjust({ tools }, { chatTemplate: whole })).toMatchObject({ request: { tools }, codes: [] })
  expect(() => adjustRequest({ model: 'unheard-of', messages: opening }, { chatTemplate: whole })).toThrow(/not known/)
})
