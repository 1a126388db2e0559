import { describe, expect, test } from 'vitest'
import { adjust, messages, named, nodesOf, refusal, thrownBy, tool, weather } from './helpers.ts'

const vllm = { engine: 'vllm' }
const custom = (definition?: string, syntax = 'lark') => ({
  type: 'custom',
  custom: { name: 'patch', format: definition && { type: 'grammar', grammar: { syntax, definition } } },
})

describe('tools', () => {
  test("a host's own are left out with a warning", () => {
    const { request, codes } = adjust({ tools: [{ type: 'web_search' }, weather], web_search_options: {} }, vllm)
    expect([request.tools, request.web_search_options, codes]).toEqual([[weather], undefined, ['tool-dropped']])
  })

  test('of two with one name, the last is offered', () => {
    const { request, codes } = adjust({ tools: [tool('get_weather'), weather] }, vllm)
    expect([request.tools, codes]).toEqual([[weather], ['tool-dropped']])
  })

  test.each([
    [{ type: 'none', function: null }, 'none'],
    [{ type: 'any' }, 'required'],
    [{ type: 'tool', name: 'get_weather' }, named('get_weather')],
    [{ type: 'custom', custom: { name: 'patch' } }, named('patch')],
  ])('the choice %j', (tool_choice, meant) => {
    expect(adjust({ tools: [weather, custom()], tool_choice }, vllm).parserOptions.toolChoice).toEqual(meant)
  })

  test('functions, which no engine reads, are refused', () => {
    expect(thrownBy(() => adjust({ functions: [weather.function] }, vllm))).toMatchObject(refusal('functions'))
  })
})

describe("a custom tool's grammar", () => {
  const grammarsOf = (adjusted) => nodesOf(adjusted.tag, 'grammar').map(({ grammar }) => grammar)

  test('is in the tag, with the escapes that the call has', () => {
    const tools = [custom('start: "a" LF\n%import common.LF')]
    expect(grammarsOf(adjust({ tools }, vllm))).toEqual([expect.stringContaining('"\\u005cn"')])
    expect(grammarsOf(adjust({ tools }, { ...vllm, format: 'qwen3-coder' }))).toEqual([
      expect.stringContaining('"\\u000a"'),
    ])
  })

  test.each([
    ['start: missing', 'lark', /lacks the rule missing/],
    ['start: ("a"', 'lark', /not expected/],
    ['start: %json {}', 'lark', /not expected/],
    [`start: ${'('.repeat(30_000)}`, 'lark', /grammar of its text/],
    ['(?=a)b', 'regex', /it has \(\?=a\)/],
    ['\\p{L}+', 'regex', /it has \\p/],
    ['a{99999999}', 'regex', /out of range/],
    ['a', 'gbnf', /neither lark nor regex/],
  ])('that cannot be read leaves the text free, with a warning (%#)', (definition, syntax, why) => {
    const adjusted = adjust({ tools: [custom(definition, syntax)] }, vllm)
    expect(grammarsOf(adjusted)).toEqual([])
    expect(adjusted.warnings).toEqual([{ code: 'schema-relaxed', message: expect.stringMatching(why) }])
  })

  test('is warned of where the engine takes no tag', () => {
    expect(adjust({ tools: [custom('a+', 'regex')] }, { engine: 'llama.cpp' }).codes).toContain('schema-relaxed')
  })
})

describe('a history', () => {
  const sent = (message) => adjust({ messages: [...messages, message, ...messages] }, { engine: 'sglang' })

  test('has thoughts in their field, and no part that an engine would refuse', () => {
    const content = [
      { type: 'thinking', thinking: [{ type: 'text', text: 'Hm.' }] },
      { type: 'output_text', text: 'So.' },
      { type: 'hologram' },
    ]
    const { request, codes } = sent({ role: 'assistant', content })
    expect(request.messages[1]).toEqual({
      role: 'assistant',
      reasoning_content: 'Hm.',
      content: [{ type: 'text', text: 'So.' }],
    })
    expect(codes).toEqual(['item-dropped'])
    const details = [{ type: 'reasoning.text', text: 'Hm.' }]
    expect(sent({ role: 'assistant', content: 'So.', reasoning_details: details }).request.messages[1]).toEqual({
      role: 'assistant',
      reasoning_content: 'Hm.',
      content: 'So.',
    })
  })

  test("has a note for a PDF, and the engine's own parts as they came", () => {
    const video = { type: 'video_url', video_url: { url: 'data:,' } }
    const pdf = { type: 'file', file: { filename: 'a.pdf', file_data: 'data:application/pdf;base64,AAAA' } }
    const { request, codes } = adjust({ messages: [{ role: 'user', content: [video, pdf] }] }, vllm)
    expect(request.messages[0].content).toEqual([video, { type: 'text', text: expect.stringContaining('a.pdf') }])
    expect(codes).toEqual(['item-dropped'])
  })
})

describe('thinking', () => {
  test.each([
    [{ reasoning: { effort: 'none' } }, false],
    [{ reasoning: { enabled: false } }, false],
    [{ reasoning: { max_tokens: 500 } }, true],
    [{ thinking: { type: 'disabled' } }, false],
    [{ enable_thinking: false }, false],
    [{ reasoning_effort: 'ultra' }, true],
    [{ reasoning_effort: 'auto' }, undefined],
  ])("%j becomes the model's own switch", (fields, isOn) => {
    const { request } = adjust(fields, { ...vllm, model: 'Qwen/Qwen3-8B' })
    expect(request.chat_template_kwargs?.enable_thinking).toBe(isOn)
    for (const field of ['reasoning', 'thinking', 'enable_thinking']) expect(request).not.toHaveProperty(field)
  })

  test.each([{ reasoning: { max_tokens: 512 } }, { thinking: { type: 'enabled', budget_tokens: 512 } }])(
    '%j is a budget',
    (fields) => {
      const { request } = adjust(fields, { ...vllm, format: 'seed-oss' })
      expect(request.chat_template_kwargs).toEqual({ thinking_budget: 512 })
    },
  )
})
