import { expect, test } from 'vitest'
import { customParameters } from '../../src/common/custom-tools.ts'
import { engineNamed } from '../../src/engines/index.ts'
import { keptTools } from '../../src/grammar/kept-tools.ts'
import { writeRequest } from '../../src/request/adjust.ts'
import { factsOf } from '../../src/request/decide.ts'
import { prepareRequest } from '../../src/request/prepare.ts'

const tool = (name, parameters, strict = undefined) => ({ type: 'function', function: { name, parameters, strict } })
const text = { type: 'object', properties: { text: { type: 'string', maxLength: 10 ** 7 } }, required: ['text'] }
const tools = () => structuredClone([tool('a', text), tool('b', text, false), tool('c', { not: text })])
const named = (name) => ({ type: 'function', function: { name } })

function adjusted(request, options) {
  const prepared = prepareRequest(
    { messages: [{ role: 'user', content: 'Hi' }], ...request },
    engineNamed('vllm'),
    options,
  )
  return writeRequest(factsOf(prepared, options), options)
}

const requests = [
  {},
  { tool_choice: 'none' },
  { tool_choice: 'required' },
  { tool_choice: named('a') },
  { tool_choice: named('b') },
  { tool_choice: { type: 'allowed_tools', allowed_tools: { mode: 'auto', tools: [named('c')] } } },
  { parallel_tool_calls: false },
  { response_format: { type: 'json_object' } },
]
const settings = [
  {},
  { startsIn: 'reasoning' },
  { structuralTag: false },
  { structuralTag: { schema: 'strict' } },
  { structuralTag: { toolArgumentsAnyOrder: true } },
  { engineParsesReasoning: true },
]

test('with tools kept, each request gets what it would alone, whatever came before it', () => {
  for (const format of ['qwen3', 'qwen3-coder', 'qwen3', 'gpt-oss'])
    for (const own of settings)
      for (const request of requests) {
        const adjust = (keepsTools) => adjusted({ tools: tools(), ...request }, { format, ...own, keepsTools })
        expect(adjust(true)).toEqual(adjust(false))
      }
})

test('the same tools are one list with one tag, which a caller cannot change', () => {
  const given = tools()
  const [first, second] = [given, tools()].map((each) =>
    adjusted({ tools: each }, { format: 'qwen3', keepsTools: true }),
  )
  expect(second.request.tools).toBe(first.request.tools)
  expect(second.request.response_format).toBe(first.request.response_format)
  given[0].function.name = 'changed'
  expect(keptTools(tools())).toEqual(tools())
  expect(() => second.parserOptions.tools[0].function.parameters.required.push('x')).toThrow(TypeError)
})

test("a text's grammar is kept, and is not given to a tool that only has the same JSON", () => {
  const custom = [tool('a', customParameters({ syntax: 'regex', definition: '[0-9]+' }))]
  for (const each of [custom, JSON.parse(JSON.stringify(custom)), custom]) {
    const adjust = (keepsTools) => adjusted({ tools: each }, { format: 'qwen3-coder', keepsTools })
    expect(adjust(true)).toEqual(adjust(false))
  }
})

test.each([1e17, 1e20, 10n ** 20n, Number.POSITIVE_INFINITY])('keeping a list does not change its %s', (large) => {
  const properties = { a: { type: 'number', const: large }, b: { type: 'integer', maximum: large } }
  const adjust = (keepsTools) => adjusted({ tools: [tool('a', { properties })] }, { format: 'qwen3', keepsTools })
  expect(adjust(true)).toEqual(adjust(false))
})

test('the oldest lists give way, and a huge one is not kept', () => {
  const listOf = (name, size) => [tool(name, { description: 'x'.repeat(size) })]
  const first = keptTools(listOf('first', 10))
  for (let n = 0; n < 20; n++) keptTools(listOf(`tool${n}`, 500_000))
  expect(keptTools(listOf('first', 10))).not.toBe(first)
  const huge = listOf('huge', 2_000_000)
  expect(keptTools(huge)).toBe(huge)
})
