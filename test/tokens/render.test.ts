import { describe, expect, test } from 'vitest'
import { createRenderer, ModelError, PromptError } from '../../src/tokens/index.ts'

const user = { role: 'user', content: 'hi' }
const call = (id, args) => ({ id, type: 'function', function: { name: 'f', arguments: args } })
const calling = (...tool_calls) => ({ role: 'assistant', content: null, tool_calls })
const each = (body) => `{% for m in messages %}${body}{% endfor %}`
const eachCall = (body) => each(`{% for c in m.tool_calls %}${body}{% endfor %}`)
const render = (template, messages, more = {}) => createRenderer(template).renderPrompt({ messages, ...more })

describe('history is spelled as the template reads it', () => {
  const asObject = eachCall('{{ c.function.arguments | tojson }}')
  const asText = eachCall("{{ '' + c.function.arguments }}")

  test.each([
    [asObject, '{"n":1.0}', '{"n": 1.0}'],
    [asObject, '', '{}'],
    [asObject, { n: 2 }, '{"n": 2}'],
    [asText, '{"n":1.0}', '{"n":1.0}'],
    [asText, { n: 2 }, '{"n": 2}'],
    [asText, '{"n": ', '{"n": '],
    [eachCall('{{ c.function.arguments }}'), '{"n":true}', '{"n":true}'],
  ])('arguments for %s, given as %j', (template, given, expected) => {
    expect(render(template, [user, calling(call('a', given))])).toBe(expected)
  })

  test('malformed arguments that the template cannot write are refused by name', () => {
    expect(() => render(asObject, [user, calling(call('a', '{"n": '))])).toThrow(
      /messages\[1\]\.tool_calls\[0\]\.function\.arguments must be a JSON object/,
    )
  })

  test.each([
    '{{ m.reasoning_content }}',
    '{{ m.thinking }}',
    "{{ m['inner_thought'] }}",
    "{{ m.get('tool_plan', '') }}",
    "{% for block in m.content.blocks if block.type == 'thoughts' %}{{ block.text }}{% endfor %}",
    '{% for block in m.content %}{{ block.thinking }}{% endfor %}',
  ])('reasoning reaches %s', (body) => {
    for (const field of ['reasoning_content', 'reasoning']) {
      const text = '{{ m.content if m.content is string else (m.content.blocks or m.content)[-1].text }}'
      expect(render(each(body + text), [user, { role: 'assistant', content: 'a', [field]: 'why' }])).toBe('hiwhya')
    }
  })

  test('a template with no place for reasoning gets plain content', () => {
    expect(render(each('{{ m.content }}'), [user, { role: 'assistant', content: 'a', reasoning: 'why' }])).toBe('hia')
  })

  test('a template that writes one call a turn gets each call with its result', () => {
    const template = each('{{ m.tool_calls[0].function.arguments | tojson if m.tool_calls else m.content }};')
    const results = ['b', 'a'].map((id) => ({ role: 'tool', tool_call_id: id, content: id }))
    const messages = [user, calling(call('a', '{"n":1}'), call('b', '{"n":2}')), ...results]
    expect(render(template, messages)).toBe('hi;{"n": 1};a;{"n": 2};b;')
  })

  test('content that cannot stand beside reasoning and calls joins the reasoning', () => {
    const refuse = "{% if m.tool_calls and m.content and m.thinking %}{{ raise_exception('both') }}{% endif %}"
    const turn = { ...calling(call('a', '{}')), content: 'so', reasoning_content: 'why' }
    expect(render(each(`${refuse}{{ m.thinking }}`), [user, turn])).toBe('why\n\nso')
  })

  const result = { role: 'tool', tool_call_id: 'a', content: 'ok' }
  const calls = '{% for c in m.tool_calls %}{{ c.function.arguments | tojson }}{% endfor %}'

  test.each([
    ['prints it', `{{ m.content }}${calls};`, null, 'hi;{};ok;'],
    ['tells it from empty text', `{{ '-' if m.content is none else m.content }}${calls};`, null, 'hi;-{};ok;'],
    [
      'writes calls only then',
      `{% if m.content is none %}${calls}{% else %}{{ m.content }}{% endif %};`,
      '',
      'hi;{};ok;',
    ],
  ])('null content, for a template that %s', (_, body, content, expected) => {
    expect(render(each(body), [user, { ...calling(call('a', '{}')), content }, result])).toBe(expected)
  })

  test('reasoning never takes the place of an earlier answer', () => {
    const template = each('{{ m.thinking ~ m.content if loop.last else m.thinking or m.content }};')
    const answer = { role: 'assistant', content: 'a', reasoning_content: 'why' }
    expect(render(template, [user, answer, user, answer])).toBe('hi;a;hi;whya;')
  })

  test('a template that demands reasoning, or the name of a result, gets it', () => {
    const template = each(
      `{{ m.thinking + '|' if m.role == 'assistant' }}{{ m.name + '=' if m.role == 'tool' }}{{ m.content }}${calls};`,
    )
    expect(render(template, [user, calling(call('a', '{}')), result])).toBe('hi;|{};f=ok;')
  })

  test('a template that reads only parts gets text as a part', () => {
    expect(render(each('{% for part in m.content %}{{ part.text }}{% endfor %}'), [user])).toBe('hi')
  })

  test('text parts, null content, no calls and the developer role suit a plain template', () => {
    const parts = ['a', 'b'].map((text) => ({ type: 'text', text }))
    const template = each("{{ m.role + ':' + m.content }}{{ '!' if 'tool_calls' in m }};")
    expect(render(template, [{ role: 'developer', content: parts }, calling()])).toBe('system:a\nb;assistant:;')
  })
})

test('the request sets the variables, and its kwargs cannot replace the conversation', () => {
  const template = '{{ messages | length }} {{ tools }} {{ add_generation_prompt }} {{ reasoning_effort }} {{ deep }}'
  const more = { tools: [], reasoning_effort: 'low', chat_template_kwargs: { deep: true, messages: [] } }
  expect(render(template, [user], more)).toBe('1 None True low True')
})

test('what a tool leaves out is filled in only for a template that would refuse it', () => {
  const tools = [{ type: 'function', function: { name: 'f' } }]
  expect(render('{{ tools[0].function | tojson }}', [user], { tools })).toBe('{"name": "f"}')
  expect(render("{{ tools[0].function.name + ':' + tools[0].function.description }}", [user], { tools })).toBe('f:')
})

test('a template that shows tools only in a system message gets one', () => {
  const template = each("{{ tools[0].function.name if m.role == 'system' }}{{ m.content }};")
  expect(render(template, [user], { tools: [{ function: { name: 'f' } }] })).toBe('f;hi;')
  expect(render(template, [user])).toBe('hi;')
})

test('a continued message is left open', () => {
  const messages = [user, { role: 'assistant', content: 'It is ' }]
  expect(render(each('{{ m.content }}<end>'), messages, { continue_final_message: true })).toBe('hi<end>It is ')
})

test('showsTools tells whether the model learns of the tools', () => {
  expect(createRenderer('{{ tools | tojson }}').showsTools).toBe(true)
  expect(createRenderer(each('{{ m.content }}')).showsTools).toBe(false)
})

test.each([
  [[], /messages: /],
  [[{ role: 'user', content: [{ type: 'image_url', image_url: {} }] }], /messages\[0\]\.content\[0\]\.type: only text/],
  [[{ role: 'user|>', content: '' }], /messages\[0\]\.role/],
  [[user], /cannot render this request: not today/],
])('a bad request names its cause: %j', (messages, cause) => {
  const attempt = () => render("{{ raise_exception('not today') }}", messages)
  expect(attempt).toThrow(PromptError)
  expect(attempt).toThrow(cause)
})

test('a template that is not Jinja is refused when it is loaded', () => {
  expect(() => createRenderer('{% if %}')).toThrow(ModelError)
})
