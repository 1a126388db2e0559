import { describe, expect, test } from 'vitest'
import { z } from 'zod'
import { mainFormats } from '../../parsers/index.ts'
import { adjustRequest, parse } from '../../src/index.ts'
import { adjust, messages, nodesOf, refusal, thrownBy, tool, weather } from './helpers.ts'

const LIMIT = 16 * 2 ** 20
const times = (length, make) => Array.from({ length }, (_, n) => make(n))
const keyed = (length, make) => Object.fromEntries(times(length, (n) => [`k${n}`, make(n)]))
const ref = (n) => ({ $ref: `#/$defs/k${n}` })
const object = (properties) => ({ type: 'object', properties })
const from = ($defs) => ({ ...object({ a: ref(0), count: { type: 'integer', maximum: 4321 } }), $defs })
const declare = (parameters, name = 'f') => tool(name, {}, [], { parameters })
const sizeOf = (value) => JSON.stringify(value).length

const GROWING = {
  tree: (n) => from({ k0: object(keyed(n, () => ({ type: 'array', items: ref(0) }))) }),
  mutual: (n) => from(keyed(n, (at) => object(keyed(4, (next) => ref((at + next + 1) % n))))),
  laughs: (n) => from(keyed(n, (at) => (at === n - 1 ? { type: 'string' } : object(keyed(9, () => ref(at + 1)))))),
  unions: (n) => from(keyed(n, (at) => ({ anyOf: [ref((at + 1) % n), ref((at + 2) % n), object({ l: ref(at) })] }))),
  intersections: (n) => from(keyed(n, (at) => (at === n - 1 ? object({}) : { allOf: [ref(at + 1), ref(at + 1)] }))),
}

describe.each(mainFormats)('$id', (format) => {
  test("zod's any JSON takes a few KB, and nothing is relaxed", () => {
    const { tag, codes } = adjust({ tools: [declare(z.toJSONSchema(z.object({ value: z.json() })))] }, { format })
    expect(sizeOf(tag)).toBeLessThan(8000)
    expect(codes).not.toContain('schema-relaxed')
  })

  test.each(Object.keys(GROWING))(
    'a schema of %s gives a grammar of linear size, and its plain argument stays',
    (kind) => {
      for (const size of [10, 200]) {
        const parameters = GROWING[kind](size)
        const { tag } = adjust({ tools: [declare(parameters)] }, { format })
        expect(sizeOf(tag)).toBeLessThan(50_000 + 40 * sizeOf(parameters))
        expect(JSON.stringify(tag)).toContain('"maximum":4321')
      }
    },
  )

  test("an agent's 200 tools are enforced whole", () => {
    const text = { type: 'string', description: 'What this argument is for, at some length. '.repeat(3) }
    const row = object({ ...keyed(3, () => text), on: { type: 'boolean' } })
    const tools = times(200, (n) =>
      tool(`f${n}`, { rows: { type: 'array', items: row }, ...keyed(8, () => text) }, ['k0']),
    )
    expect(adjust({ tools }, { format }).codes).not.toContain('schema-relaxed')
  })
})

test('recursion is enforced for some levels, and the rest is warned of', () => {
  const node = { ...object({ id: { type: 'integer' }, next: ref(0) }), required: ['id'] }
  const { tag, codes } = adjust({ tools: [declare(from({ k0: node }))] }, { format: 'gemma-4' })
  expect(nodesOf(tag, 'json_schema').length).toBeGreaterThan(4)
  expect(codes).toEqual(['schema-relaxed'])
})

test('a union of hundreds of constants is enforced, and unions that explode are warned of', () => {
  const asked = (width) => ({ tools: [tool('f', { a: { oneOf: times(width, (n) => ({ const: `zone${n}` })) } })] })
  const { tag, codes } = adjust(asked(600), { format: 'gemma-4' })
  expect([JSON.stringify(tag).includes('zone599'), codes]).toEqual([true, []])
  expect(adjust({ tools: [declare(GROWING.unions(30))] }, { format: 'gemma-4' }).codes).toEqual(['schema-relaxed'])
})

test.each([{ format: 'qwen3' }, { format: 'pythonic' }, { format: 'inkling' }, { format: 'qwen3', engine: 'dynamo' }])(
  'past the limit, tools take any object under %j',
  (options) => {
    const large = object({ a: { enum: times(100, (n) => `${n}`.padEnd(7000, 'x')) } })
    const tools = [weather, ...times(30, (n) => declare(large, `f${n}`))]
    const { request, warnings } = adjustRequest({ messages, tools, tool_choice: 'required' }, options)
    const sent = JSON.stringify(request.response_format)
    expect(sent.length).toBeLessThan(LIMIT)
    expect([sent.includes('f29'), sent.includes('city')]).toEqual([true, true])
    expect(warnings.at(-1)).toMatchObject({ code: 'schema-relaxed', message: expect.stringContaining('too large') })
  },
)

test('a huge tool leaves room for the next', () => {
  const { tag, warnings } = adjust({ tools: [declare(GROWING.laughs(3000)), weather] }, { format: 'gemma-4' })
  expect([JSON.stringify(tag).includes('city'), warnings.length]).toEqual([true, 1])
})

test('a grammar that is too large with no schemas in it is refused', () => {
  const tools = times(2000, (n) => tool(`${n}`.padEnd(10_000, 'x')))
  expect(thrownBy(() => adjust({ tools }))).toMatchObject(refusal('tools'))
})

test.each(Object.keys(GROWING))('the parser reads a call under a schema of %s', (kind) => {
  const tools = [declare(GROWING[kind](2000))]
  const { toolCalls } = parse('[f(a={"k0": {"k1": {}}}, count=3)]', { format: 'pythonic', tools })
  expect(JSON.parse(toolCalls[0].arguments)).toEqual({ a: { k0: { k1: {} } }, count: 3 })
})
