// Awkward schemas and every setting give tags that the real xgrammar compiles, and that accept a right call.
// Usage: node checks/request/schemas.mjs [ENVIRONMENT]
import { renderTurn, structuralTag } from 'unbraid'
import { z } from 'zod'
import { mainFormats } from '../../dist/parsers/index.js'
import { combinations, report, run, tool } from './common.mjs'

const one = (schema, more) => tool('f', { a: schema }, ['a'], more).function
const relaxed = { name: 'f', strict: false, parameters: { type: 'object', properties: { a: { type: 'integer' } } } }
const doubling = Array.from({ length: 30 }, (_, n) => {
  const next = n < 29 ? { $ref: `#/$defs/d${n + 1}` } : { type: 'integer' }
  return [`d${n}`, { type: 'object', properties: { l: next, r: next } }]
})
const anyJson = z.toJSONSchema(z.object({ a: z.json() }))
const PATTERNS = [
  '^a',
  'a$',
  '\\S',
  '[a-\\d]+',
  '[[:alpha:]]+',
  'a{1,4294967296}',
  '(?=a)\\w+',
  '(a)\\1',
  '\\ba+',
  '\\p{L}+',
  '(?i)AA',
  '(?<!b)aa',
  'aa|{',
  '[',
  '\\Aaa\\Z',
  '^[a-z(?=]+$',
]

/** A tool, and arguments that it must accept. */
const CASES = [
  ...PATTERNS.map((pattern) => [one({ type: 'string', pattern }), { a: 'aa' }]),
  [one({ type: 'object', patternProperties: { '^(?!x)': { type: 'integer' } } }), { a: { b: 1 } }],
  [one({ type: 'string', pattern: '^https://' }), { a: 'https://example.com/a' }],
  [one({ type: 'string', pattern: '\\S' }), { a: 'two\n"lines"' }],
  [one({ type: 'integer', enum: [1234567890123456789n] }), { a: 1234567890123456789n }],
  [one({ type: 'integer', minimum: 0, maximum: 2n ** 64n - 1n }), { a: 2n ** 64n - 1n }],
  [one({ const: 2n ** 64n - 1n }), { a: 2n ** 64n - 1n }],
  [one({ type: 'string', enum: [] }), { a: 'x' }],
  [one({ type: 'any' }), { a: 'x' }],
  [one({ $ref: '#/$defs/gone' }), { a: 'x' }],
  [one({ type: 'integer', minimum: '0' }), { a: 1 }],
  [one('string'), { a: 'x' }],
  [one({ type: 'array', minItems: 1 }), { a: ['x'] }],
  [one({ type: 'array', description: 'Anything.', uniqueItems: true }), { a: ['x'] }],
  [one({ type: ['object', 'null'] }), { a: { b: 'x' } }],
  [one({ type: 'object', required: ['b'] }), { a: { b: 'x', c: 'y' } }],
  [one({ type: 'string' }, { oneOf: [{ properties: { b: { type: 'string' } } }] }), { a: 'x', b: 'y' }],
  [{ name: 'f', parameters: { description: 'Anything.' } }, { a: 'x' }],
  [{ name: 'f', parameters: { type: 'array' } }, { a: 'x' }],
  [{ name: 'f', parameters: anyJson }, { a: { b: [1, { c: [[[[[[[[[[true]]]]]]]]]] }] } }],
  [{ name: 'f', parameters: anyJson }, { a: 'x' }],
  [relaxed, { a: 'text', 'file-path': 'x' }],
  [{ name: 'f' }, {}],
  [{ name: 'f', parameters: {} }, { a: [1, { b: 'c' }] }],
  [tool('f', {}).function, {}],
  [tool('f', { a: { type: 'string' }, b: { type: 'string' }, c: { type: 'string' } }).function, { b: 'x', c: 'y' }],
  [tool('f', { a: { type: 'string' } }).function, {}],
  [tool('f', {}, ['a']).function, { a: 'x' }],
  [tool('f', { a: false, b: true }).function, { b: 'x' }],
  [
    tool('f', JSON.parse('{"__proto__": {"type": "string"}}'), ['__proto__']).function,
    JSON.parse('{"__proto__": "x"}'),
  ],
  [one({ type: 'str', required: true, enum: null }), { a: 'x' }],
  [one({ type: 'integer', nullable: true }), { a: null }],
  [one({ type: 'integer', minimum: 0.5, maximum: 1e30 }), { a: 1 }],
  [one({ type: 'number', minimum: 0, exclusiveMinimum: true }), { a: 1.5 }],
  [one({ type: 'string', minLength: 1, maxLength: 5000 }), { a: '<b>"x"</b>\n' }],
  [{ ...one({ type: 'string', minLength: 1, maxLength: 5000 }), strict: true }, { a: '<b>x</b>' }],
  [one({ enum: ['', 'x'] }), { a: '' }],
  [one({ type: 'object', properties: {} }), { a: { x: 'y' } }],
  [one({ const: 3 }), { a: 3 }],
  [one({ type: 'array' }), { a: [] }],
  [one({ type: 'array', items: [{ type: 'integer' }, { type: 'string' }] }), { a: [1, 'x'] }],
  [one({ type: 'array', items: { type: 'integer' }, minItems: 2, maxItems: 3 }), { a: [1, 2] }],
  [one({ type: 'object', additionalProperties: { type: 'integer' } }), { a: { x: 1, y: 2 } }],
  [one({ anyOf: [{ type: 'integer' }, { type: 'array', items: { type: 'string' } }] }), { a: ['x'] }],
  [one({ allOf: [{ $ref: '#/definitions/n' }] }, { definitions: { n: { type: 'integer' } } }), { a: 1 }],
  [one({ $ref: '#/$defs/a~1b' }, { $defs: { 'a/b': { type: 'integer' } } }), { a: 1 }],
  [one({ $ref: '#/components/n' }, { components: { n: { type: 'int' } } }), { a: 1 }],
  [one({ $ref: 'other.json' }), { a: 'x' }],
  [one({ type: 'array', items: { $ref: '#' } }), { a: [{ a: [{ a: [] }] }] }],
  [one({ $ref: '#/$defs/d0' }, { $defs: Object.fromEntries(doubling) }), { a: { l: { r: {} } } }],
  [{ name: 'f', parameters: { $ref: '#/$defs/p', $defs: { p: one({ type: 'integer' }).parameters } } }, { a: 1 }],
  [
    { name: 'f', parameters: { anyOf: [one({ type: 'integer' }).parameters, tool('f', {}).function.parameters] } },
    { a: 1 },
  ],
].map(([declared, values]) => ({ declared, values }))

const pair = tool('f', { a: { type: 'integer' }, b: { type: 'string' } }, ['a', 'b']).function
const environment = process.argv[2] ?? 'xgrammar'
const xgrammarVersion = /[\d.]+$/.exec(environment)?.[0]
CASES.push({ declared: pair, values: { a: 1, b: 'x' }, settings: { excludeSpecialTokens: false } })
if (!xgrammarVersion)
  CASES.push({ declared: pair, values: { b: 'x', a: 1 }, settings: { toolArgumentsAnyOrder: true } })

const cases = combinations({ format: mainFormats, each: CASES })
const jobs = cases.map(({ format, each: { declared, values, settings } }) => {
  const tools = [{ type: 'function', function: declared }]
  return {
    tag: structuralTag({ format, tools, toolChoice: 'required', structuralTag: settings, xgrammarVersion }),
    texts: [renderTurn(format, { toolCalls: [{ name: 'f', arguments: values }] }).replace(/<\|call\|>$/, '')],
  }
})
const results = run(environment, 'grammars.py', { jobs }).map(({ accepted, error }, n) => ({
  group: cases[n].format.id,
  fault: accepted?.[0] ? undefined : { error, text: jobs[n].texts[0], tool: cases[n].each.declared },
}))
report(results, 'schemas compiled and accepted their call')
