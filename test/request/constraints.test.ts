import { describe, expect, test } from 'vitest'
import { parse } from '../../src/index.ts'
import {
  adjust,
  CLOSED,
  named,
  nodesOf,
  OPEN,
  refusal,
  response_format,
  schema,
  schemasOf,
  thrownBy,
  tools,
  weather,
} from './helpers.ts'

const own = { type: 'structural_tag', format: { type: 'const_string', value: 'yes' } }
const apart = { structuralTag: { allowToolCallsWithStructuredOutput: false } }

describe("a caller's constraint against the tools", () => {
  test('auto with a format allows a call or the answer', () => {
    const { tag, codes, tagIsOptional } = adjust({ tools: [weather], response_format }, { prompt: CLOSED })
    expect([tag.type, schemasOf(tag), codes, tagIsOptional]).toEqual([
      'or',
      [weather.function.parameters, schema],
      [],
      false,
    ])
  })

  test('with that turned off, the format wins, and the loss is reported', () => {
    const { request, codes } = adjust({ tools, response_format }, { prompt: CLOSED, ...apart })
    expect([request.response_format, codes]).toEqual([response_format, ['constraint-dropped']])
  })

  test.each(['auto', 'none'])('under %s, an explicit constraint wins: no tag and no ban', (tool_choice) => {
    const { request } = adjust({ tools, tool_choice, regex: 'a+' }, { engine: 'sglang' })
    expect([request.regex, request.response_format]).toEqual(['a+', undefined])
  })

  test('an explicit constraint beside a format is a conflict, unless calls and formats are kept apart', () => {
    const fields = { tools, response_format, guided_regex: 'a+' }
    expect(thrownBy(() => adjust(fields))).toMatchObject(refusal('guided_regex'))
    expect(adjust(fields, apart).warnings).toContainEqual({
      code: 'constraint-dropped',
      message: expect.stringMatching(/^response_format/),
    })
    expect(thrownBy(() => adjust({ regex: 'a', ebnf: 'root ::= "a"' }))).toMatchObject(refusal('ebnf'))
  })

  test.each([
    { guided_json: schema },
    { guided_choice: ['a'] },
    { structured_outputs: { regex: 'a' } },
    { response_format: own },
  ])('a forced call with %j is a 400', (fields) => {
    expect(thrownBy(() => adjust({ tools, tool_choice: 'required', ...fields }))).toMatchObject(
      refusal(Object.keys(fields)[0]),
    )
  })

  test('a forced call wins over a format', () => {
    const { tag, codes } = adjust({ tools, tool_choice: named('get_weather'), response_format })
    expect([schemasOf(tag), codes]).toEqual([[weather.function.parameters], ['constraint-dropped']])
  })

  test('a text format and an empty choice are no constraints', () => {
    const fields = { tools, tool_choice: 'required' }
    expect(adjust({ ...fields, response_format: { type: 'text' }, guided_choice: [] })).toEqual(adjust(fields))
  })

  test("a caller's own tag is never overwritten, and the start follows from it", () => {
    const { request, parserOptions } = adjust({ tools, response_format: own }, { prompt: OPEN })
    expect([request.response_format, parse('yes', parserOptions).content]).toEqual([own, 'yes'])
    const thinking = { ...own, format: { type: 'tag', begin: '', content: { type: 'any_text' }, end: '</think>yes' } }
    expect(parse('hm', adjust({ response_format: thinking }, { prompt: OPEN }).parserOptions).reasoning).toBe('hm')
  })

  test.each([
    ['vllm', { structured_outputs: { regex: 'a+' } }],
    ['sglang', { regex: 'a+' }],
    ['trtllm', { response_format: { type: 'regex', regex: 'a+' } }],
  ])("another engine's field is respelled for %s", (engine, fields) => {
    const { request } = adjust({ guided_regex: 'a+' }, { engine })
    expect(request).toMatchObject(fields)
    expect(request).not.toHaveProperty('guided_regex')
  })
})

describe('a format binds after reasoning', () => {
  test.each([
    [response_format, { type: 'json_schema', json_schema: schema }],
    [{ type: 'json_object' }, { type: 'json_schema', json_schema: { type: 'object' } }],
    [
      { type: 'regex', regex: 'a+' },
      { type: 'regex', pattern: 'a+' },
    ],
    [
      { type: 'ebnf', ebnf: 'root ::= "a"' },
      { type: 'grammar', grammar: 'root ::= "a"' },
    ],
  ])('%j follows the closer and its line breaks, with no second opener', (asked, content) => {
    const { tag } = adjust({ response_format: asked }, { prompt: OPEN })
    expect(tag.elements).toMatchObject([{ begin: '', end: '</think>' }, { pattern: '\\n{0,2}' }, content])
  })

  test.each([
    ['harmony', '<|channel|>final<|message|>'],
    ['kimi-k3', '<|open|>response<|sep|>'],
    ['inkling', '<|content_text|>'],
  ])('in %s it stands after %s', (format, opener) => {
    const { tag } = adjust({ response_format }, { format })
    expect(schemasOf(tag)).toEqual([schema])
    expect(nodesOf(tag, 'const_string').map(({ value }) => value)).toContain(opener)
  })

  test.each([
    [{}, { prompt: CLOSED }],
    [{}, { format: 'llama-3' }],
    [{}, { prompt: OPEN, engineParsesReasoning: true }],
    [{ chat_template_kwargs: { thinking: false } }, { format: 'kimi-k3' }],
  ])('with no reasoning for a tag to allow, it goes as it is (%j, %j)', (fields, options) => {
    expect(adjust({ response_format, ...fields }, options).request.response_format).toBe(response_format)
  })
})

describe('what nothing will enforce', () => {
  const none = { grammarBackend: 'none', prompt: OPEN }

  test('a format is passed on unchanged, with a warning that recommends xgrammar alone', () => {
    const { request, warnings, parserOptions } = adjust({ response_format }, none)
    expect(request.response_format).toBe(response_format)
    expect(warnings).toEqual([
      {
        code: 'format-not-enforced',
        message: expect.stringMatching(/^response_format is accepted but not enforced.*xgrammar/),
      },
    ])
    expect(warnings[0].message).not.toContain('llguidance')
    expect(parse('hm', parserOptions).reasoning).toBe('hm')
  })

  test.each([
    [{}, []],
    [{ response_format: { type: 'text' } }, []],
    [{ tools: [{ ...weather, function: { ...weather.function, strict: true } }] }, ['schema-relaxed']],
    [{ tools, tool_choice: 'required' }, ['choice-not-enforced']],
    [{ tools, tool_choice: named('now'), response_format }, ['constraint-dropped', 'choice-not-enforced']],
    [{ tools, parallel_tool_calls: false }, ['call-limit-not-enforced']],
  ])('%j warns of %j', (fields, codes) => {
    expect(adjust(fields, none).codes).toEqual(codes)
    expect(adjust(fields, { engine: 'trtllm' }).codes).toEqual(codes)
  })

  test('TensorRT-LLM warns until its backend is stated', () => {
    expect(adjust({ response_format }, { engine: 'trtllm' }).codes).toEqual(['format-not-enforced'])
    expect(adjust({ response_format }, { engine: 'trtllm', grammarBackend: 'xgrammar' }).codes).toEqual([])
  })

  test('llama.cpp has no regex, and no tag for a call limit', () => {
    expect(adjust({ guided_regex: 'a' }, { engine: 'llama.cpp' }).codes).toEqual(['format-not-enforced'])
    expect(adjust({ tools, parallel_tool_calls: false }, { engine: 'llama.cpp' }).codes).toEqual([
      'call-limit-not-enforced',
    ])
  })
})
