import fc from 'fast-check'
import { describe, expect, test, vi } from 'vitest'
import { Allowance } from '../../src/stream/check/allowance.ts'
import { compilePattern } from '../../src/stream/check/pattern.ts'
import { checked } from './checked.ts'
import { chunkOf, finished, joined, wrapped } from './helpers.ts'

const [string, integer, boolean, nothing] = ['string', 'integer', 'boolean', 'null'].map((type) => ({ type }))
const objectOf = (properties, more = {}) => ({ type: 'object', properties, ...more })
const listOf = (items, more = {}) => ({ type: 'array', items, ...more })
const $defs = { Leg: objectOf({ port: string, days: integer }, { required: ['port'], additionalProperties: false }) }
const leg = { $ref: '#/$defs/Leg' }
const tagged = {
  oneOf: [objectOf({ kind: { const: 'a' }, v: string }), objectOf({ kind: { const: 'b' }, v: integer })],
}
const ofValue = (schema, text) => checked(objectOf({ x: schema }, { $defs }), `{"x": ${text}}`)
const codesOf = ({ diagnostics }) => diagnostics.map(({ code }) => code)

describe('a value with one reading takes its declared type', () => {
  test.each([
    [integer, '"3"', '3'],
    [integer, '"12345678901234567890123"', '12345678901234567890123'],
    [{ type: 'number' }, '" 1.50e3 "', '1.50e3'],
    [boolean, '"False"', 'false'],
    [string, '90210.0', '"90210.0"'],
    [{ anyOf: [integer, nothing] }, '"None"', 'null'],
    [{ enum: [1, 2, 'all'] }, '"2"', '2'],
    [listOf(integer), '"[1,2]"', '[1,2]'],
    [listOf(integer), '[ 1.0 , "2" ]', '[ 1.0 , 2 ]'],
    [{ prefixItems: [string, integer], items: boolean }, '[1, "2", "true"]', '["1", 2, true]'],
    [
      { anyOf: [listOf(leg), nothing] },
      JSON.stringify('[{"port": "a,]", "days": "2"}]'),
      '[{"port": "a,]", "days": 2}]',
    ],
    [{ allOf: [leg] }, '{"days": "2", "port": "7"}', '{"days": 2, "port": "7"}'],
    [tagged, '{"kind": "b", "v": "3"}', '{"kind": "b", "v": 3}'],
    [{ additionalProperties: integer }, '{"__proto__": "1", "b\\"": "2"}', '{"__proto__": 1, "b\\"": 2}'],
    [{ patternProperties: { '^n': integer } }, '{"n": "1", "s": "2"}', '{"n": 1, "s": "2"}'],
    [objectOf({ enum: { ...integer, maximum: null } }), '{"enum": "5"}', '{"enum": 5}'],
    [objectOf({ a: { $id: 'Days', ...integer }, b: { $id: 'Days', ...integer } }), '{"b": "2"}', '{"b": 2}'],
    [{ ...integer, default: { type: 5, allOf: 1, pattern: 'a' } }, '"3"', '3'],
    [{ type: 'INT', nullable: true }, '"null"', 'null'],
  ])('%j: %s', (schema, given, expected) => {
    expect(ofValue(schema, given)).toEqual({ text: `{"x": ${expected}}`, diagnostics: [] })
  })

  test.each([
    [{ type: ['string', 'integer'] }, '"3"'],
    [tagged, '{"kind": "a", "v": "3"}'],
    [listOf(integer, { uniqueItems: true }), '[9007199254740992, 9007199254740993]'],
    [{ type: 'string', format: 'url' }, '"not one that is asserted"'],
    [{ type: 'number', minimum: 0, exclusiveMinimum: false, maximum: null, required: true }, '0'],
  ])('%j takes %s as it is', (schema, given) => {
    expect(ofValue(schema, given)).toEqual({ text: `{"x": ${given}}`, diagnostics: [] })
  })
})

describe('a violation names its path, and nothing is guessed', () => {
  const either = { anyOf: [objectOf({ a: string, b: string }), objectOf({ a: integer, b: integer })] }
  test.each([
    [integer, '"3.5"', 'x', 'must be of type integer'],
    [integer, '"007"', 'x', 'must be of type integer'],
    [listOf(string), '"a"', 'x', 'must be of type array'],
    [string, 'null', 'x', 'must be of type string'],
    [either, '{"a": 1, "b": "2"}', 'x.a', 'must be of type string'],
    [{ anyOf: [integer, nothing] }, '"many"', 'x', 'must be of type integer or of type null'],
    [{ enum: ['c', 'f'] }, '"k"', 'x', 'must be one of ["c","f"]'],
    [{ anyOf: [nothing, listOf(leg)] }, '[{"port": "a"}, {}]', 'x[1].port', 'is required'],
    [leg, '{"port": "a", "é/~": 1}', 'x.é/~', 'is not allowed'],
    [{ additionalProperties: integer }, '{"0": true}', 'x.0', 'must be of type integer'],
    [tagged, '{"kind": "b", "v": []}', 'x.v', 'must be of type integer'],
    [tagged, '{"kind": "c"}', 'x.kind', 'must be "a" or "b"'],
    [{ pattern: '^(?=.*\\d)[a-z\\d\\_]+$' }, '"abc"', 'x', 'must match the pattern ^(?=.*\\d)[a-z\\d\\_]+$'],
    [{ format: 'date' }, '"2026-02-30"', 'x', 'must match the format date'],
    [{ uniqueItems: true }, '[{"a": 1, "b": 2}, {"b": 2.0, "a": 1}]', 'x', 'must be "a list with no item twice"'],
    [{ maximum: 14 }, '15', 'x', 'is wrong: 15 is greater than 14'],
    [{ minimum: 0, exclusiveMinimum: true }, '0', 'x', 'is wrong: 0 is less than or equal to 0'],
  ])('%j: %s', (schema, given, argument, problem) => {
    const message = `The call to "f" breaks its schema: ${argument} ${problem}.`
    expect(ofValue(schema, given)).toEqual({
      text: `{"x": ${given}}`,
      diagnostics: [{ code: 'schema-violation', message, at: expect.any(Object), call: 0, argument }],
    })
  })

  test('each is told of, and the other values are still typed', () => {
    const { text, diagnostics } = ofValue({ anyOf: [leg, nothing] }, '{"days": "2", "to": 1}')
    expect(text).toBe('{"x": {"days": 2, "to": 1}}')
    expect(diagnostics.map(({ argument }) => argument)).toEqual(['x.port', 'x.to'])
  })
})

describe('no schema stalls the process', () => {
  const long = JSON.stringify(`${'a'.repeat(5000)}!`)
  const numbers = Array.from({ length: 10_000 }, (_, at) => at)
  const doubling = (keyword) => {
    const level = (at) => (at === 60 ? string : { [keyword]: [0, 1].map(() => ({ $ref: `#/$defs/${at + 1}` })) })
    return objectOf({ x: { $ref: '#/$defs/0' } }, { $defs: { ...Array.from({ length: 61 }, (_, at) => level(at)) } })
  }

  test.each([
    [{ pattern: '^(a+)+$' }, long],
    [{ pattern: '^(a|aa|a?)*(?=b)' }, long],
    [{ patternProperties: { '^(a*)*$': true }, additionalProperties: false }, `{${long}: 1}`],
    [{ uniqueItems: true }, JSON.stringify([...numbers, numbers.length - 1])],
  ])('%j is judged', (schema, given) => {
    expect(codesOf(ofValue(schema, given))).toEqual(['schema-violation'])
  })

  test.each([
    ['a loop', objectOf({ x: { $ref: '#/properties/x' } }), '1'],
    ['anyOf', doubling('anyOf'), '1'],
    ['allOf', doubling('allOf'), '"a"'],
    ['a huge count', objectOf({ x: { pattern: '((a?){99999}){99999}' } }), '"a"'],
    ['a huge enum', objectOf({ x: listOf({ enum: numbers }) }), JSON.stringify(numbers.map(() => 9999))],
    ['a back reference', objectOf({ x: { pattern: '^(a*)*\\1$' } }), long],
    ["another language's pattern", objectOf({ x: { pattern: '\\Aa\\Z' } }), '"a"'],
    ['a bound beyond a double', objectOf({ x: { maximum: 2n ** 63n - 1n } }), String(2n ** 63n)],
    ['a large multiple', objectOf({ x: { multipleOf: 2 } }), '9007199254740993'],
    ['an unknown type', objectOf({ x: { type: 'tuple' } }), '1'],
    ['a malformed keyword', objectOf({ x: { anyOf: 'string' } }), '1'],
  ])('%s is said to be unchecked', (_, schema, given) => {
    const { text, diagnostics } = checked(schema, `{"x": ${given}}`)
    expect(diagnostics).toMatchObject([{ code: 'unchecked-call', call: 0 }])
    expect(text).toBe(`{"x": ${given}}`)
  })

  const exploding = { pattern: '^(a+)+$' }
  test.each([
    ['an $id takes its address', { properties: { 0: exploding, y: { $id: '#/properties/x/properties/0' } } }],
    ['an $anchor does', { properties: { 0: exploding, y: { $anchor: '/properties/x/properties/0' } } }],
    ['properties are a list', { properties: [exploding] }],
    ['dependentSchemas are', { dependentSchemas: [objectOf({ 0: exploding })] }],
    ['dependencies are', { dependencies: [objectOf({ 0: exploding })] }],
  ])('a pattern is still kept from RegExp where %s', (_, schema) => {
    const { diagnostics } = ofValue(schema, '{"0": "aaaa!"}')
    expect(diagnostics.at(-1).message).toContain('x.0 must match the pattern ^(a+)+$')
  })

  test('the clock ends a check whose steps are slow', () => {
    const allowance = new Allowance()
    const slowStep = () => vi.advanceTimersByTime(300) && allowance.step()
    expect(() => allowance.spend(1e9, () => [1, 2, 3, 4].forEach(slowStep))).toThrow('too long')
  })

  test('a deep tree of tagged unions is checked, wherever the tag stands', () => {
    const node = { oneOf: [...'abcde'].map((op) => objectOf({ x: { $ref: '#' }, n: integer, op: { const: op } })) }
    const tree = (leaf) => `${'{"op": "c", "x": '.repeat(20)}{"op": "e", "n": ${leaf}}${'}'.repeat(20)}`
    expect(checked(node, tree('"1"'))).toEqual({ text: tree('1'), diagnostics: [] })
  })

  test('a remote reference is not fetched, and the rest is checked', () => {
    const fetch = vi.spyOn(globalThis, 'fetch').mockRejectedValue(new Error('It was fetched.'))
    const schema = objectOf({ x: { $ref: 'https://schemas.test/x.json' }, y: integer })
    expect(codesOf(checked(schema, '{"x": 1, "y": "z"}'))).toEqual(['schema-violation', 'unchecked-call'])
    expect(codesOf(checked(schema, '{"y": 1}'))).toEqual([])
    expect(fetch).not.toHaveBeenCalled()
    fetch.mockRestore()
  })

  test('a pattern matches what RegExp matches', () => {
    const { pattern } = fc.letrec((tie) => ({
      atom: fc.oneof(
        { depthSize: 'small', maxDepth: 3 },
        fc.constantFrom('a', 'b', '.', '[^a]', '\\w', '🌍'),
        tie('pattern').map((inner) => `(${inner})`),
      ),
      term: fc.oneof(
        { depthSize: 'small', maxDepth: 3 },
        fc.tuple(tie('atom'), fc.constantFrom('', '', '*', '+?', '?', '{2}', '{1,2}')).map((parts) => parts.join('')),
        fc.constantFrom('^', '$', '\\b', '|'),
        fc.tuple(fc.constantFrom('=', '!', '<=', '<!'), tie('atom')).map(([kind, body]) => `(?${kind}${body})`),
      ),
      pattern: fc.array(tie('term'), { maxLength: 4 }).map((terms) => terms.join('')),
    }))
    const text = fc.string({ unit: fc.constantFrom('a', 'b', ' ', 'é'), maxLength: 6 })
    const property = fc.property(pattern, text, fc.boolean(), (inner, given, isAnchored) => {
      const [source, subject] = isAnchored ? [`^(?:${inner})$`, given.replace('é', '🌍')] : [inner, given]
      const allowance = new Allowance()
      expect(allowance.spend(0, () => compilePattern(source, allowance)(subject))).toBe(
        new RegExp(source, 'u').test(subject),
      )
    })
    fc.assert(property, { seed: 1, numRuns: 2000 })
  })
})

test("an engine's own calls are checked too, and the finish chunk says what is wrong", async () => {
  const tools = [{ type: 'function', function: { name: 'f', parameters: objectOf({ x: integer }) } }]
  const calls = [
    ['f', JSON.stringify('{"x": "1"}')],
    ['g', '{}'],
    ['f', '[]'],
    ['f', '{"x": []}'],
  ]
  const tool_calls = calls.map(([name, text], index) => ({ index, function: { name, arguments: text } }))
  const chunks = await wrapped([chunkOf({ tool_calls }), finished()], { parse: false, tools, checkCalls: true })
  expect(joined(chunks).calls[0].arguments).toBe('{"x": 1}')
  expect(chunks.at(-2).choices[0].diagnostics.map(({ code, call }) => [code, call])).toEqual([
    ['undeclared-tool', 1],
    ['invalid-arguments', 2],
    ['schema-violation', 3],
  ])
})
