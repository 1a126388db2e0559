import { describe, expect, test } from 'vitest'
import { mainFormats } from '../../parsers/index.ts'
import { parse, writeJson } from '../../src/index.ts'
import { adjust, named, schemasOf, tool, weather } from './helpers.ts'

const withValue = (a, more = {}) => ({ tools: [tool('f', { a, n: { type: 'integer' } }, ['a'], more), weather] })
const sentFor = (a, more = {}) => schemasOf(adjust(withValue(a, more)).tag)[0].properties.a
const [string, integer] = [{ type: 'string' }, { type: 'integer' }]

/** An odd schema, what is left of it, and the keyword that the warning names. */
const ODD = [
  [{ type: 'string', enum: [] }, string, 'enum'],
  [{ type: 'any', description: 'd' }, { description: 'd' }, 'type'],
  [{ type: ['string', null] }, { type: ['string', 'null'] }, 'type'],
  [{ type: 'integer', minimum: '0', maximum: 'many' }, { type: 'integer', minimum: 0 }, 'minimum'],
  [{ type: 'integer', minimum: 2, maximum: 1 }, integer, 'minimum'],
  [{ type: 'integer', minimum: 0.2, maximum: 0.8 }, integer, 'maximum'],
  [{ type: 'integer', exclusiveMinimum: 1, exclusiveMaximum: 2 }, integer, 'exclusiveMinimum'],
  [{ type: 'integer', multipleOf: 0 }, integer, 'multipleOf'],
  [{ type: 'number', multipleOf: 0.5 }, { type: 'number' }, 'multipleOf'],
  [{ type: 'integer', maximum: 2n ** 64n - 1n }, integer, 'maximum'],
  [{ enum: [2n ** 64n - 1n] }, integer, 'enum'],
  [{ type: 'string', maxLength: -1 }, string, 'maxLength'],
  ...[{ pattern: '^a+b+$' }, { format: 'email' }]
    .map((rule) => ({ ...string, ...rule, maxLength: 9 }))
    .map((both) => [both, both, 'maxLength']),
  [{ type: 'object', properties: [] }, { type: 'object' }, 'properties'],
  [{ type: 'object', required: 'a' }, { type: 'object' }, 'required'],
  [{ type: 'array', items: 'string' }, { type: 'array', items: string }, 'items'],
  [{ type: 'array', items: false, minItems: 1 }, { type: 'array', items: false }, 'minItems'],
  [
    { type: 'array', items: string, uniqueItems: true },
    { type: 'array', items: string, uniqueItems: true },
    'uniqueItems',
  ],
  [{ anyOf: [7, string] }, { anyOf: [true, string] }, 'anyOf.0'],
  [{ anyOf: [] }, {}, 'anyOf'],
  [
    { properties: { b: string }, oneOf: [{ properties: { c: integer } }] },
    { properties: { b: string, c: integer } },
    'oneOf',
  ],
  ...['#/$defs/gone', '#anchor', '#/__proto__', '#/properties/a', 'other.json'].map(($ref) => [{ $ref }, {}, '$ref']),
  [{ type: 'string', $ref: '#/$defs/gone' }, string, '$ref'],
  ['string', string, ''],
  [null, true, ''],
].map(([odd, left, keyword]) => ({ name: writeJson(odd), odd, left, keyword }))

describe.each(ODD)('the odd schema $name', ({ odd, left, keyword }) => {
  test('loses only what is odd, and the warning says where', () => {
    const { tag, warnings } = adjust(withValue(odd))
    const [own, other] = schemasOf(tag)
    expect(own.properties).toEqual({ a: left, n: integer })
    expect(other).toBe(weather.function.parameters)
    expect(warnings.map(({ code }) => code)).toEqual(['schema-relaxed'])
    expect(warnings[0].message).toMatch(/^tools\[0\]\.function\.parameters: /)
    expect(warnings[0].message).toContain(`properties.a${keyword && `.${keyword}`} (`)
  })

  test('is warned of in every format, strict or forced, and in a response format', () => {
    for (const format of mainFormats) {
      const forced = { ...withValue(odd, { strict: true }), tool_choice: named('f') }
      expect(adjust(forced, { format, engine: 'sglang' }).codes).toContain('schema-relaxed')
    }
    expect(adjust({ ...withValue(odd), tool_choice: 'required' }, { engine: 'dynamo' }).codes).toContain(
      'schema-relaxed',
    )
    const response_format = { type: 'json_schema', json_schema: { name: 'x', schema: { properties: { a: odd } } } }
    expect(adjust({ response_format }, { engine: 'sglang' }).codes).toEqual(['schema-relaxed'])
  })

  test('is nothing to us where no grammar is made from it, and reaches the prompt as it is', () => {
    const asked = withValue(odd)
    const { request, codes } = adjust(asked, { structuralTag: false })
    expect([request.tools, codes]).toEqual([asked.tools, []])
    expect(adjust({ ...asked, tool_choice: named('get_weather') }).codes).toEqual([])
  })
})

test.each([[[]], ['{}'], [true], [{ type: 'array' }]])('the parameters %j allow any object', (parameters) => {
  const { tag, codes } = adjust({ tools: [tool('f', {}, [], { parameters })] })
  expect([schemasOf(tag), codes]).toEqual([[{ type: 'object' }], ['schema-relaxed']])
})

test('a call to an odd tool is still parsed', () => {
  const { parserOptions } = adjust(withValue({ $ref: '#anchor' }), { format: 'qwen3-coder', startsIn: 'content' })
  const text = '<tool_call>\n<function=f>\n<parameter=a>\n12\n</parameter>\n</function>\n</tool_call>'
  expect(parse(text, parserOptions).toolCalls).toMatchObject([{ name: 'f', arguments: '{"a":12}' }])
})

test('an array or object that says nothing of its members may hold any', () => {
  expect(sentFor({ type: 'array', minItems: 1 })).toEqual({ type: 'array', minItems: 1, items: true })
  expect(sentFor({ type: 'object', required: ['b'] })).toMatchObject({ additionalProperties: true })
})

test('a pattern may match anywhere, unless the tool is strict', () => {
  const matches = (pattern, text, more) => RegExp(`^(?:${sentFor({ ...string, pattern }, more).pattern})$`).test(text)
  expect([matches('^https://', 'https://a.b'), matches('^https://', 'see https://a.b')]).toEqual([true, false])
  expect([matches('\\.py$', 'a.py'), matches('\\.py$', 'a.pyc'), matches('\\d', 'a 1 b')]).toEqual([true, false, true])
  expect(matches('\\d{4}', 'in 2024', { strict: true })).toBe(false)
})

test.each(['\\S', '^.*\\S.*$', '[\\s\\S]+'])(
  'the pattern %s would cost a text its escapes, and is left out',
  (pattern) => {
    const { tag, codes } = adjust(withValue({ ...string, pattern }))
    expect([schemasOf(tag)[0].properties.a, codes]).toEqual([string, ['schema-relaxed']])
  },
)

test('a schema nested past 100 levels is enforced that far', () => {
  const deep = Array.from({ length: 500 }).reduce((items) => ({ type: 'array', items }), string)
  expect(adjust(withValue(deep)).warnings).toMatchObject([{ message: expect.stringContaining('deeper than 100') }])
})

test('warnings stay few and short', () => {
  const properties = Object.fromEntries(Array.from({ length: 50 }, (_, n) => ['k'.repeat(999) + n, { enum: [] }]))
  const { warnings } = adjust({ tools: Array.from({ length: 40 }, (_, n) => tool(`f${n}`, properties)) })
  expect(warnings).toHaveLength(33)
  expect(warnings[32].message).toContain('8 more')
  expect(warnings[0].message.length).toBeLessThan(1000)
})
