import { expect, test } from 'vitest'
import { parse } from '../../src/index.ts'
import { createModel, explainResponseTemplate } from '../../src/tokens/index.ts'
import { sentencePiece } from './models.ts'
import cases from './response-templates.json' with { type: 'json' }

const [{ template }] = cases
const withFields = (fields) => ({ ...template, fields: { ...template.fields, ...fields } })

test.each(cases)('calls are read from $name', ({ template, text }) => {
  const { format } = explainResponseTemplate(template)
  const { reasoning, content, toolCalls } = parse(text, { format, prompt: '<|open|>bot\n' })
  expect([reasoning, content]).toEqual(['Hm.', 'Wait.'])
  expect(toolCalls.map(({ name, arguments: json }) => [name, JSON.parse(json)])).toEqual([
    ['tide', { port: 'Brest', days: 2 }],
  ])
})

test.each([
  [withFields({ tool_calls: { open_pattern: '<f=(?P<name>\\w+)>', close: '</f>', content: 'kv-lines' } }), /kv-lines/],
  [withFields({ thinking: { open_pattern: '<\\w+>', close: '</mull>' } }), /the pattern <\\w\+> does not say/],
  [{ ...template, version: 2 }, /version/],
  [{ fields: template.fields }, /start_anchor/],
  [{}, /fields/],
])('what no format can express is named: %#', (given, reason) => {
  expect(explainResponseTemplate(given)).toEqual({ reason: expect.stringMatching(reason) })
})

test('a field that a message has no place for is named', () => {
  const { format, reason } = explainResponseTemplate(
    withFields({ score: { open: '<n>', close: '</n>', content: 'int' } }),
  )
  expect(format.call).toBeDefined()
  expect(reason).toContain('its field score is read as content')
})

test('a model uses it where the chat template writes no call', () => {
  const chat_template = '{% for m in messages %}<|open|>{{ m.role }}\n{{ m.content }}<|shut|>{% endfor %}'
  const { format } = createModel({
    tokenizer: sentencePiece(),
    tokenizerConfig: { chat_template, response_template: template },
  })
  expect(format.call.open).toBe('<use>')
})
