import { describe, expect, test } from 'vitest'
import { defineFormat, parse, resolveFormat } from '../../src/index.ts'
import { checkFormat } from '../../src/replay/index.ts'
import { createModel, createRenderer, explainTemplate, learnByRendering, learnFormat } from '../../src/tokens/index.ts'
import { sentencePiece } from './models.ts'
import { JSON_CALL, TAGGED_CALL, templateWith } from './templates.ts'

const tools = [
  {
    type: 'function',
    function: { name: 'tide', parameters: { properties: { port: { type: 'string' }, days: { type: 'integer' } } } },
  },
]
const call = { name: 'tide', arguments: { port: '29200', days: 2 } }

/** What a format makes of a text, with arguments as values. */
function read(format, text, prompt = '<|open|>bot\n') {
  const { reasoning, content, toolCalls } = parse(text, { format, tools, prompt })
  return {
    reasoning,
    content,
    calls: toolCalls.map(({ name, arguments: json }) => ({ name, arguments: JSON.parse(json) })),
  }
}

describe('calls', () => {
  const each = (call, join = '') =>
    `{% for c in m.tool_calls %}${call}{% if not loop.last %}${join}{% endif %}{% endfor %}`
  const pairs = (pair, join = '') =>
    `{% for k, v in c.function.arguments.items() %}${pair}{% if not loop.last %}${join}{% endif %}{% endfor %}`
  const name = '{{ c.function.name }}'
  const json = '{{ c.function.arguments | tojson }}'
  const raw = '{{ v if v is string else v | tojson }}'

  test.each([
    ['a name and JSON', JSON_CALL, '<use>tide<with>{"port": "29200", "days": 2}</use>'],
    ['tags', TAGGED_CALL, '<do it="tide"><set key="port">29200</set><set key="days">2</set></do>'],
    [
      'envelopes in a list',
      `⟦go⟧[${each(`{"ref": "{{ c.id }}", "op": "${name}", "input": ${json}}`, ', ')}]⟦done⟧`,
      '⟦go⟧[{"ref": "7", "op": "tide", "input": {"port": "29200", "days": 2}}]⟦done⟧',
    ],
    [
      'the name as a key',
      `@@act@@[${each(`{"${name}": ${json}}`, ', ')}]@@end@@`,
      '@@act@@[{"tide": {"port": "29200", "days": 2}}]@@end@@',
    ],
    [
      'keywords',
      `<py>${each(`${name}(${pairs('{{ k }}={{ v | tojson }}', ', ')})`, '; ')}</py>`,
      '<py>tide(port="29200", days=2)</py>',
    ],
    [
      'stated types',
      each(`<f n="${name}">${pairs(`<p k="{{ k }}" t="{{ 'raw' if v is string else 'json' }}">${raw}</p>`)}</f>`),
      '<f n="tide"><p k="port" t="raw">29200</p><p k="days" t="json">2</p></f>',
    ],
    [
      'numbered calls with ids',
      each(`<|fn|>{{ loop.index }}<|id|>{{ c.id }}<|is|>${name}<|of|>${json}<|nf|>`),
      '<|fn|>1<|id|>abc<|is|>tide<|of|>{"port": "29200", "days": 2}<|nf|>',
    ],
  ])('are learned as %s', async (_, calls, text) => {
    const format = learnFormat(templateWith({ calls }))
    expect(format.id).toBe('learned')
    expect(read(format, `<mull>Hm.</mull>Wait.${text}<|shut|>`)).toEqual({
      reasoning: 'Hm.',
      content: 'Wait.',
      calls: [call],
    })
    await checkFormat(format)
  })

  test('that cannot be read back give no format, and the reason quotes the turn', () => {
    const escaped = each(`<f n="${name}">${pairs('<p k="{{ k }}">{{ v | string | replace("<", "&lt;") }}</p>')}</f>`)
    expect(explainTemplate(templateWith({ calls: escaped }))).toMatchObject({
      reason: expect.stringContaining('&lt;'),
      misread: expect.stringContaining('&lt;'),
    })
    expect(learnFormat(templateWith({ calls: escaped }))).toBeUndefined()
    expect(learnFormat(templateWith({ calls: each(`<f>${name}</f>`) }))).toBeUndefined()
  })

  test('keep the shape of id and the order of keys that the template demands', () => {
    const strict = `{% if c.id | length != 9 %}{{ raise_exception('bad id') }}{% endif %}<f>${name}{{ c.function.arguments | tojson(sort_keys=true) }}</f>`
    expect(learnFormat(templateWith({ calls: each(strict) }))).toMatchObject({
      callId: '{unique:9}',
      request: { sortsKeys: 'by-code' },
    })
  })
})

describe('reasoning', () => {
  test('is found in the prompts where history omits it, with its switch', () => {
    const prompt = '{% if quiet %}<|a|><|z|>{% else %}<|a|>{% endif %}'.replace('quiet', 'disable_thoughts')
    const format = learnFormat(templateWith({ reasoning: '', prompt }))
    expect(format).toMatchObject({
      startsIn: 'reasoning',
      thinking: { toggles: { disable_thoughts: [true, false] }, opensAfter: ['user', 'tool'] },
    })
    expect(read(format, 'Hm.<|z|>Six.', '<|open|>bot\n<|a|>')).toMatchObject({ reasoning: 'Hm.', content: 'Six.' })
  })

  test('is found where the template only strips it', () => {
    const format = learnFormat(templateWith({ reasoning: '', content: "{{ m.content.split('</muse>')[-1] }}" }))
    expect(read(format, '<muse>Hm.</muse>Six.')).toMatchObject({ reasoning: 'Hm.', content: 'Six.' })
  })

  test('is not made up', () => {
    expect(learnFormat(templateWith({ reasoning: '' })).reasoning).toBeUndefined()
  })

  test('is off by default where the template says so', () => {
    const format = learnFormat(templateWith({ prompt: '{% if ponder %}<mull>{% endif %}' }))
    expect(format.thinking).toMatchObject({ toggles: { ponder: [false, true] }, byDefault: 'off' })
  })
})

describe('turns', () => {
  test("an answer's wrapper is markup", () => {
    const format = learnFormat(templateWith({ content: '{% if m.content %}<|say|>{{ m.content }}<|said|>{% endif %}' }))
    expect(read(format, '<|say|>Six.<|said|><|shut|>').content).toBe('Six.')
  })

  test('a header that follows every conversation is told from the stop token', () => {
    const wrapped = templateWith({ content: '{% if m.content %}<|say|>{{ m.content }}<|said|>{% endif %}' })
    const format = learnFormat(wrapped.replace('if add_generation_prompt', 'if true'))
    expect(format).toMatchObject({ turn: '<|open|>bot', stops: ['<|shut|>'], content: { close: '<|said|>' } })
  })

  test('messages are routed by their headers', () => {
    const next = '<|more|><|open|>bot'
    const format = learnFormat(
      templateWith({
        header: '<|open|>bot',
        reasoning: `{% if m.reasoning_content %} for=me<|is|>{{ m.reasoning_content }}${next}{% endif %}`,
        content: `{% if not m.tool_calls %} for=you<|is|>{{ m.content }}{% endif %}`,
        calls: `{% for c in m.tool_calls %} for={{ c.function.name }}<|is|>{{ c.function.arguments | tojson }}{% if not loop.last %}${next}{% endif %}{% endfor %}`,
      }),
    )
    expect(format.messages.header.recipient).toBe('for=')
    const text = ` for=me<|is|>Hm.${next} for=tide<|is|>{"port": "29200", "days": 2}<|shut|>`
    expect(read(format, text, '<|open|>bot')).toEqual({ reasoning: 'Hm.', content: '', calls: [call] })
  })

  test("with no stop token, the next speaker's header ends the turn", () => {
    const format = learnFormat(templateWith({ header: '<|bot|>', other: '<|{{ m.role }}|>', stop: '' }))
    expect(format.request.stops).toEqual(['<|user|>', '<|tool|>'])
    expect(read(format, 'Six.<|user|>And?', '<|bot|>').content).toBe('Six.')
  })
})

describe('a built-in format', () => {
  const calls = `{% for c in m.tool_calls %}<tool_call>\n{"name": "{{ c.function.name }}", "arguments": {{ c.function.arguments | tojson }}}\n</tool_call>{% endfor %}`

  test('is given as it is where it says all', () => {
    const own = { calls, reasoning: '', header: '<|im_start|>assistant\n', other: '<|im_start|>{{ m.role }}\n' }
    expect(learnFormat(templateWith({ ...own, stop: '<|im_end|>' }))).toBe(resolveFormat({ format: 'qwen3' }))
  })

  test("gets the template's turns and reasoning, whatever the name says", () => {
    const format = learnFormat(templateWith({ calls }), { model: 'gpt-oss-20b' })
    expect(format).toMatchObject({ id: 'qwen3', turn: '<|open|>bot', stops: ['<|shut|>'] })
    expect(read(format, '<mull>Hm.</mull>Six.<|shut|>')).toMatchObject({ reasoning: 'Hm.', content: 'Six.' })
    expect(learnFormat(templateWith({ calls }), { builtIn: false }).id).toBe('learned')
  })
})

test('a learned format is plain data, and the same every time', () => {
  const format = learnFormat(templateWith({}))
  expect(defineFormat(JSON.parse(JSON.stringify(format)))).toEqual(format)
  expect(learnFormat(templateWith({}))).toEqual(format)
})

test.each([
  ['', /does not render/],
  ['{% if %}', /cannot be read as Jinja/],
  ['{{ raise_exception("no") }}', /does not render/],
  ['{% for m in messages %}{{ m.content }}{% endfor %}', /where the model's turn begins/],
  ['{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}', /too long/],
])('%j gives no format', (template, reason) => {
  expect(explainTemplate(template)).toEqual({ reason: expect.stringMatching(reason) })
})

test('a mistake in the arguments is named', () => {
  expect(() => learnFormat(undefined)).toThrow(/chatTemplate/)
  expect(() => learnFormat('', { eos: '</s>' })).toThrow(/eos/)
})

test('an engine that hides its template is asked for few renderings', async () => {
  const template = templateWith({ prompt: '{% if enable_thinking %}<mull>{% endif %}' })
  const renderer = createRenderer(template)
  const asked = []
  const { format } = await learnByRendering(async (request) => {
    asked.push(JSON.stringify(request))
    return renderer.renderPrompt(request)
  })
  expect(format).toEqual(learnFormat(template))
  expect(new Set(asked).size).toBe(asked.length)
  expect(asked.length).toBeLessThan(25)
  expect((await learnByRendering(async () => undefined)).format).toBeUndefined()
  await expect(learnByRendering(() => Promise.reject(new Error('down')))).rejects.toThrow('down')
})

test("a model learns its format, with the config's stop token", () => {
  const tokenizerConfig = { chat_template: templateWith({ stop: '{{ eos_token }}' }), eos_token: { content: '</s>' } }
  const { format } = createModel({ tokenizer: sentencePiece(), tokenizerConfig })
  expect(format).toMatchObject({ id: 'learned', stops: ['</s>'] })
})

test('a template that ends every question with the header and the switch has only the header for its turn', () => {
  const template = `{%- for m in messages %}
    {%- if m.role == 'assistant' %}{{ m.reasoning_content + '</mull>' if thinking and m.reasoning_content }}{{ m.content }}
      {%- for call in m.tool_calls or [] %}<use>{{ call.function.name }}<with>{{ call.function.arguments | tojson }}</use>{% endfor %}<|done|>
    {%- else %}<|guest|>{{ m.content }}<|bot|>{{ '<mull>' if thinking else '</mull>' }}{% endif %}
  {%- endfor %}`
  const format = learnFormat(template)
  expect(format.turn).toBe('<|bot|>')
  const { reasoning, content } = parse('Hm.</mull>Yes.', { format, prompt: '<|guest|>Is it?<|bot|><mull>' })
  expect([reasoning, content]).toEqual(['Hm.', 'Yes.'])
})
