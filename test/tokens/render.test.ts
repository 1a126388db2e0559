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
    '{% for block in m.content %}{{ block.thinking }}{% endfor %}',
  ])('reasoning reaches %s', (body) => {
    for (const field of ['reasoning_content', 'reasoning']) {
      expect(render(each(body), [user, { role: 'assistant', content: 'a', [field]: 'why' }])).toBe('why')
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
