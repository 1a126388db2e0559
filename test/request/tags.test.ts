import { describe, expect, test } from 'vitest'
import { defineFormat, formats, parse, structuralTag, tagged } from '../../src/index.ts'
import { adjust, CLOSED, clock, named, nodesOf, OPEN, schemasOf, tool, tools, weather } from './helpers.ts'

// What the tags accept and reject is checked under the real xgrammar, in checks/request.
const tagOf = (fields, settings, options) =>
  adjust({ tools, ...fields }, { prompt: CLOSED, structuralTag: settings, ...options }).tag
const withStrict = (strict) => ({ ...weather, function: { ...weather.function, strict } })

describe('tool choice', () => {
  test.each([
    ['auto', true, { at_least_one: false, stop_after_first: false }],
    ['auto', false, { at_least_one: false, stop_after_first: true }],
    ['required', true, { at_least_one: true, stop_after_first: false }],
    ['required', false, { at_least_one: true, stop_after_first: true }],
  ])('%s, with parallel calls %s', (tool_choice, parallel_tool_calls, flags) => {
    const { tag, parserOptions, tagIsOptional } = adjust(
      { tools, tool_choice, parallel_tool_calls },
      { prompt: CLOSED },
    )
    expect(tag).toMatchObject({ type: 'triggered_tags', triggers: ['<tool_call>'], ...flags })
    expect(parserOptions.maxCalls).toBe(parallel_tool_calls ? undefined : 1)
    expect([parserOptions.constrained, tagIsOptional]).toEqual([true, tool_choice === 'auto'])
  })

  test('a named choice is one tag', () => {
    expect(tagOf({ tool_choice: named('get_weather') })).toEqual({
      type: 'tag',
      begin: '<tool_call>\n{"name": "get_weather", "arguments": ',
      content: { type: 'json_schema', json_schema: weather.function.parameters },
      end: '}\n</tool_call>',
    })
  })

  test('none bans what opens a call, if there are tools', () => {
    const content = { type: 'any_text', excludes: ['<tool_call>', '<function='] }
    expect(tagOf({ tool_choice: 'none' }, true, { format: 'qwen3-coder' })).toEqual({
      type: 'tag',
      begin: '',
      content,
      end: '',
    })
    expect(tagOf({ tool_choice: 'none', tools: [] })).toBeUndefined()
  })

  test('allowed_tools narrows the tag, and leaves the prompt alone', () => {
    const tool_choice = { type: 'allowed_tools', allowed_tools: { mode: 'required', tools: [named('now')] } }
    const { tag, request } = adjust({ tools, tool_choice }, { prompt: CLOSED })
    expect(tag.tags.map(({ begin }) => begin)).toEqual([expect.stringContaining('"now"')])
    expect(request.tools).toBe(tools)
  })

  test.each(formats)('the tags of $id never demand a stop token', (format) => {
    const text = JSON.stringify(adjust({ tools, tool_choice: 'required' }, { format }).tag)
    expect(text).toContain('get_weather')
    expect(format.stops.filter((stop) => text.includes(stop))).toEqual([])
  })

  test('the builder alone tells of a dropped format, and refuses an xgrammar that is too old', () => {
    const codes: string[] = []
    const forced = { format: 'qwen3', tools, toolChoice: 'required' } as const
    structuralTag({ ...forced, responseFormat: { type: 'json_object' }, onWarning: ({ code }) => codes.push(code) })
    expect(codes).toEqual(['constraint-dropped'])
    expect(() => structuralTag({ ...forced, xgrammarVersion: '0.1.32' })).toThrow(/need xgrammar 0.1.34/)
  })

  test('the builder alone gives the tag that adjustRequest sends', () => {
    const alone = structuralTag({ format: 'qwen3', tools, toolChoice: 'required', prompt: OPEN })
    expect(alone).toEqual(adjust({ tools, tool_choice: 'required' }, { prompt: OPEN }).request.response_format)
  })
})

describe('settings', () => {
  test('scope auto tags only a strict tool, a call limit or a forced choice', () => {
    const isTagged = (fields) => tagOf(fields, { scope: 'auto' }) !== undefined
    const asks = [{}, { tools: [withStrict(true)] }, { parallel_tool_calls: false }, { tool_choice: 'required' }]
    expect(asks.map(isTagged)).toEqual([false, true, true, true])
  })

  test('schema auto spares strict: false alone, and schema strict spares none', () => {
    const enforced = (strict, schema) => schemasOf(tagOf({ tools: [withStrict(strict)] }, { schema }))[0]
    expect(enforced(undefined, 'auto')).toBe(weather.function.parameters)
    expect(enforced(false, 'auto')).toEqual({ type: 'object' })
    expect(enforced(false, 'strict')).toBe(weather.function.parameters)
  })

  test.each([
    ['auto', false, true],
    ['auto', true, false],
    ['structural_tag', false, true],
    ['backend', false, false],
    ['backend', true, false],
  ])(
    'boundary %s, with engineParsesReasoning %s: the tag holds reasoning is %s',
    (reasoningBoundary, engineParsesReasoning, holds) => {
      const tag = tagOf({ tool_choice: 'required' }, { reasoningBoundary }, { prompt: OPEN, engineParsesReasoning })
      expect(nodesOf(tag, 'tag').some(({ end }) => end === '</think>')).toBe(holds)
    },
  )

  test('excludeSpecialTokens bars think markers from the answer, and call openers from reasoning', () => {
    const [thought, calls] = tagOf({}, { excludeSpecialTokens: null }, { prompt: OPEN }).elements
    expect(thought.content.excludes).toContain('<tool_call>')
    expect(calls.excludes).toEqual(expect.arrayContaining(['<think>', '</think>']))
    expect(tagOf({}, { excludeSpecialTokens: false }).excludes).toEqual([])
  })

  test('any order applies to arguments, never to the answer', () => {
    const tag = tagOf({ tools: [weather], response_format: { type: 'json_object' } }, { toolArgumentsAnyOrder: true })
    expect(nodesOf(tag, 'json_schema').map((node) => node.any_order)).toEqual([true, undefined])
  })
})

describe('the JSON fallback', () => {
  test.each([
    { engine: 'trtllm', grammarBackend: 'llguidance' },
    { engine: 'dynamo' },
    { grammarBackend: 'llguidance' },
    { structuralTag: false },
    { xgrammarVersion: '0.1.32' },
  ])('under %j, auto runs free and a forced call is JSON', (options) => {
    expect(adjust({ tools }, options).request).not.toHaveProperty('response_format')
    const { request, codes } = adjust({ tools, tool_choice: 'required', parallel_tool_calls: false }, options)
    expect(request.response_format.json_schema.schema).toMatchObject({ type: 'array', minItems: 1, maxItems: 1 })
    expect(codes).toEqual(['json-fallback', 'reasoning-skipped'])
  })

  test('Kimi keeps its own tags when tags are off', () => {
    const isTagged = (format, tool_choice) => tagOf({ tool_choice }, false, { format }) !== undefined
    expect([isTagged('kimi-k2', 'auto'), isTagged('kimi-k2', 'required'), isTagged('kimi-k2', named('now'))]).toEqual([
      false,
      true,
      true,
    ])
    expect([isTagged('kimi-k3', 'required'), isTagged('kimi-k3', named('now'))]).toEqual([false, true])
  })

  test('a named tool with no arguments is forced by a regex', () => {
    const { request, parserOptions } = adjust({ tools, tool_choice: named('now') }, { engine: 'dynamo' })
    expect(request.guided_regex).toBe('\\{\\}')
    expect(parse('{}', parserOptions).toolCalls).toMatchObject([{ name: 'now', arguments: '{}' }])
  })

  test("each tool's references still point at its own definitions", () => {
    const referring = (name, type) =>
      tool(name, {}, [], { parameters: { properties: { a: { $ref: '#/$defs/x' } }, $defs: { x: { type } } } })
    const fields = { tools: [referring('f', 'string'), referring('g', 'integer')], tool_choice: 'required' }
    const { items, $defs } = adjust(fields, { engine: 'dynamo' }).request.response_format.json_schema.schema
    const targets = items.anyOf.map(({ properties }) => $defs[properties.parameters.properties.a.$ref.split('/').pop()])
    expect(targets).toEqual([{ type: 'string' }, { type: 'integer' }])
  })

  test.each([['raw values that no closer ends', { close: '', body: tagged({ open: '<p {key}>', close: '</p>' }) }]])(
    'a format with %s falls back with a warning',
    (_, spelling) => {
      const call = { open: '<f {name}>', ...spelling }
      const format = defineFormat({ id: 'a', turn: '<a>', stops: [], call })
      expect(adjust({ tools, tool_choice: 'required' }, { format }).codes).toEqual(['json-fallback'])
      expect(() => structuralTag({ format, tools })).toThrow(/no grammar/)
    },
  )
})

describe('schemas', () => {
  const withProperty = (a, more) => ({ tools: [tool('f', { a }, ['a'], more)] })

  test('a tool with no arguments has no schema to fill with whitespace', () => {
    expect(schemasOf(tagOf({ tools: [clock] }, true, { format: 'qwen3-coder' }))).toEqual([])
  })

  test("xgrammar's own style is used only where it is exact", () => {
    const styles = (a) =>
      nodesOf(tagOf(withProperty(a), true, { format: 'qwen3-coder' }), 'json_schema').map(({ style }) => style)
    expect(styles({ type: 'string' })).toEqual(['qwen_xml'])
    expect(styles({ enum: ['km', 'mi'] })).toEqual([])
  })

  test.each(['(?=a)', '(?<!a)b', '(a)\\1', '\\ba', '\\p{L}', '(?i)a'])(
    'the pattern %s is dropped, from a strict tool too',
    (pattern) => {
      for (const strict of [undefined, true]) {
        const { tag, codes } = adjust(withProperty({ type: 'string', pattern }, { strict }))
        expect([schemasOf(tag)[0].properties.a, codes]).toEqual([{ type: 'string' }, ['schema-relaxed']])
      }
    },
  )

  test.each(['^[a-z]{2,}$', '\\\\b', '[(?=]', '(?:a|b)+'])('the pattern %s stays', (pattern) => {
    expect(adjust(withProperty({ type: 'string', pattern })).codes).toEqual([])
  })

  test('a schema that no grammar is made from is not said to be relaxed', () => {
    expect(adjust(withProperty({ type: 'string', pattern: '(?=a)' }), { structuralTag: false }).codes).toEqual([])
  })

  test('a length that would bar escapes from a long text is left out, unless the tool is strict', () => {
    const sent = (a, more) => schemasOf(tagOf(withProperty({ type: 'string', ...a }, more)))[0].properties.a
    expect(sent({ minLength: 1, maxLength: 5000 })).toEqual({ type: 'string' })
    expect(sent({ minLength: 1 }, { strict: true }).minLength).toBe(1)
    expect(sent({ maxLength: 40 }).maxLength).toBe(40)
  })

  test('a value with no declared keys may hold any', () => {
    expect(schemasOf(tagOf(withProperty({ type: 'object', properties: {} })))[0].properties.a).toEqual({
      type: 'object',
    })
  })

  test('a property called "pattern", or data that looks like a schema, is left alone', () => {
    const asked = { tools: [tool('f', { pattern: { type: 'string', default: { type: 5, pattern: '(?=a)' } } })] }
    expect(schemasOf(tagOf(asked))[0]).toBe(asked.tools[0].function.parameters)
  })

  test('a schema of endless depth is refused', () => {
    const endless = { type: 'array' }
    endless.items = endless
    expect(() => adjust(withProperty(endless))).toThrow(/nests deeper/)
  })

  test('__proto__ is a key like any other', () => {
    const properties = JSON.parse('{"__proto__": {"type": "str"}}')
    const [sent] = schemasOf(tagOf({ tools: [tool('__proto__', properties, ['__proto__'])] }))
    expect(JSON.stringify(sent.properties)).toBe('{"__proto__":{"type":"string"}}')
    expect({}.type).toBeUndefined()
  })
})
