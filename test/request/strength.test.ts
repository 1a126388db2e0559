/** A constraint is at least as strong as it is when sent straight to the engine, or else there is a warning. */
import { describe, expect, test } from 'vitest'
import { withLength } from '../../src/schema/patterns.ts'
import { adjust, CLOSED, named, OPEN, schemasOf, tool, weather } from './helpers.ts'

const string = { type: 'string' }
const holding = (a) => ({ type: 'object', properties: { a }, required: ['a'] })
const asFormat = (schema) => ({ response_format: { type: 'json_schema', json_schema: { name: 'x', schema } } })
const plainIn = ({ request }) => request.response_format.json_schema?.schema

describe('a length beside a pattern', () => {
  test.each([
    ['^[a-z]+$', undefined, 3, '^[a-z]{1,3}$'],
    ['^[a-z][a-z0-9-]*$', 3, 8, '^[a-z][a-z0-9-]{2,7}$'],
    ['^ID-\\d{2,9}$', 6, undefined, '^ID-\\d{3,9}$'],
    ['^\\w*$', 2, undefined, '^\\w{2,}$'],
    ['^\\d{5}$', 5, 5, '^\\d{5}$'],
    ...['[a-z]+', '^a+b+$', '^(ab)+$', '^a|b+$', '^a+?$', '^\\d{5}$', '^a+\\$'].map((other) => [
      other,
      1,
      3,
      undefined,
    ]),
  ])('%s from %s to %s is %s', (pattern, shortest, longest, counted) => {
    expect(withLength(pattern, shortest, longest)).toBe(counted)
  })

  const code = holding({ ...string, pattern: '^[a-z]+$', maxLength: 3 })
  const counted = holding({ ...string, pattern: '^[a-z]{1,3}$' })

  test('is held by the tag, so the model can think too', () => {
    const { tag, codes } = adjust(asFormat(code), { prompt: OPEN })
    expect([schemasOf(tag), codes]).toEqual([[counted], []])
  })

  test.each(['sglang', 'dynamo'])('is held with no tag on %s', (engine) => {
    const adjusted = adjust(asFormat(code), { prompt: CLOSED, engine })
    expect([plainIn(adjusted), adjusted.codes]).toEqual([counted, []])
  })
})

describe.each([
  { type: 'number', multipleOf: 0.5 },
  { ...string, pattern: '^a+b+$', maxLength: 3 },
  { ...string, format: 'email', maxLength: 20 },
  { allOf: [string, { enum: ['yes', 'no'] }] },
])('what only llguidance holds: %j', (value) => {
  const schema = holding(value)
  const forced = (more) => ({ tools: [tool('f', { a: value }, ['a'], more), weather], tool_choice: named('f') })

  test('vLLM gets a response format as it is, at the cost of the thought', () => {
    const adjusted = adjust(asFormat(schema), { prompt: OPEN })
    expect([plainIn(adjusted), adjusted.codes]).toEqual([schema, ['reasoning-skipped']])
    expect(adjusted.parserOptions.startsIn).toBe('content')
    expect(adjust(asFormat(schema), { prompt: OPEN, engineParsesReasoning: true }).codes).toEqual([])
    expect(plainIn(adjust({ guided_json: schema }, { prompt: CLOSED }))).toEqual(schema)
  })

  test('a forced call is plain JSON if its tool is strict, or no thought is lost', () => {
    expect(plainIn(adjust(forced({ strict: true }), { prompt: OPEN }))).toEqual(schema)
    expect(plainIn(adjust(forced(), { prompt: CLOSED }))).toEqual(schema)
    expect(plainIn(adjust(forced(), { grammarBackend: 'llguidance' }))).toEqual(schema)
    expect(adjust(forced(), { prompt: OPEN }).codes).toEqual(['schema-relaxed'])
  })

  test.each([{ engine: 'sglang' }, { engine: 'dynamo' }, { grammarBackend: 'xgrammar' }])('%j warns', (options) => {
    for (const prompt of [OPEN, CLOSED])
      expect(adjust(asFormat(schema), { ...options, prompt }).codes).toContain('schema-relaxed')
  })

  test.each([{ type: 'array', uniqueItems: true }, { type: 'Boolean' }, { type: 'integer', minimum: 2, maximum: 1 }])(
    'beside %j, which llguidance would refuse, the tag stays and warns',
    (b) => {
      const both = { ...schema, properties: { a: value, b } }
      const { tag, codes } = adjust(asFormat(both), { prompt: OPEN })
      expect([tag.type, codes]).toEqual(['sequence', ['schema-relaxed']])
    },
  )
})

test('an unknown format is warned of, except as a hint in a tool that is not strict', () => {
  const a = { ...string, format: 'path' }
  expect(adjust(asFormat(holding(a))).codes).toEqual(['schema-relaxed'])
  expect(adjust({ tools: [tool('f', { a }, [], { strict: true })] }).codes).toEqual(['schema-relaxed'])
  expect(adjust({ tools: [tool('f', { a })] }).codes).toEqual([])
})

test('a strict tool is warned of where no grammar holds it', () => {
  const tools = [tool('f', { a: string }, [], { strict: true })]
  expect(adjust({ tools }, { engine: 'dynamo' }).codes).toEqual(['schema-relaxed'])
  expect(adjust({ tools, tool_choice: 'none' }, { engine: 'dynamo' }).codes).toEqual([])
  expect(adjust({ tools }).codes).toEqual([])
})

test.each([
  [{ model: 'Qwen3-8B' }, true],
  [{ model: 'Qwen3-8B', prompt: '<|im_start|>assistant\n' }, true],
  [{ format: 'harmony' }, true],
  [{ model: 'Qwen3-8B', thinking: false }, false],
  [{ model: 'Qwen2.5-7B-Instruct', prompt: '<|im_start|>assistant\n' }, false],
])('with %j, whether a grammar with no tag costs a thought: %s', (options, isSkipped) => {
  for (const asked of [asFormat(holding(string)), { tools: [weather], tool_choice: 'required' }])
    expect(adjust(asked, { ...options, engine: 'dynamo' }).codes.includes('reasoning-skipped')).toBe(isSkipped)
})

test("Dynamo's worker may bind a grammar at once, whatever its front end parses", () => {
  const { codes } = adjust(asFormat(holding(string)), { engine: 'dynamo', engineParsesReasoning: true })
  expect(codes).toEqual(['reasoning-skipped'])
})
