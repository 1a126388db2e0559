import fc from 'fast-check'
import { expect, test } from 'vitest'
import { z } from 'zod'
import { checked } from './checked.ts'

const tree = z.strictObject({
  size: z.int(),
  get branches() {
    return z.array(tree).optional()
  },
})

/** Each schema comes with values that it takes, and with some that it nearly does. */
const leaves = [
  [z.string(), 'a', '3', '', '[1]'],
  [z.string().min(2).max(3), 'ab', 'a', 'abcd'],
  [z.string().regex(/^(?=.*\d)[a-z\d]+$/), 'a1', 'ab', '7'],
  [z.string().startsWith('a.').endsWith('z'), 'a.z', 'abz', 'a.'],
  [z.email(), 'kim@example.com', 'kim..lee@example.com', 'kim'],
  [z.uuid(), '0b9f6c1e-8d3a-4f5b-9c7d-2e1a3b4c5d6e', '0b9f6c1e'],
  [z.url(), 'https://example.com/a?b=1', 'example'],
  [z.iso.date(), '2028-02-29', '2027-02-29'],
  [z.iso.datetime(), '2027-01-02T03:04:05Z', '2027-01-02 03:04'],
  [z.iso.duration(), 'P1DT2H', 'PT', '1D'],
  [z.ipv4(), '192.0.2.1', '192.0.2.256'],
  [z.int(), 3, -0, 1.5, 2 ** 53],
  [z.int().gt(0).lte(10).multipleOf(2), 2, 10, 0, 3],
  [z.number().min(0).lt(1), 0.5, 0, 1],
  [z.boolean(), true, false, 1],
  [z.null(), null],
  [z.enum(['c', 'f', '1']), 'c', '1', 'C'],
  [z.literal([1, true, 'all']), 1, true, 'all', 2],
  [tree, { size: 1, branches: [{ size: 2 }] }, { size: 1, branches: [{ size: '2' }, {}] }],
].map(([schema, ...values]) => ({ schema, values: fc.constantFrom(values[0], values[0], ...values) }))

/** Mostly the value; else its JSON in a string, or anything at all. */
const slipping = (values) =>
  fc.oneof(
    { weight: 12, arbitrary: values },
    { weight: 3, arbitrary: values.map((value) => JSON.stringify(value)) },
    { weight: 1, arbitrary: fc.constantFrom(null, 7, 'x', true, [], {}, [1], { extra: 1 }) },
  )
const fieldsOf = (a, b, tag = {}) =>
  fc.record({ ...tag, a: slipping(a.values), b: slipping(b.values) }, { requiredKeys: [...Object.keys(tag), 'a'] })
const listOf = ({ values }) => fc.array(slipping(values), { maxLength: 3 })

const compounds = [
  (a) => [z.array(a.schema).min(1), listOf(a)],
  (a) => [a.schema.nullable(), fc.option(a.values)],
  (a) => [
    z.record(z.string().regex(/^k/), a.schema),
    fc.dictionary(fc.constantFrom('k', 'k2', 'x'), slipping(a.values)),
  ],
  (a, b) => [z.tuple([a.schema], b.schema), fc.tuple(slipping(a.values), listOf(b)).map(([x, rest]) => [x, ...rest])],
  (a, b) => [z.union([a.schema, b.schema]), fc.oneof(a.values, b.values)],
  (a, b) => [z.strictObject({ a: a.schema, b: b.schema.optional() }), fieldsOf(a, b)],
  (a, b) => [z.looseObject({ a: a.schema }).and(z.looseObject({ b: b.schema })), fieldsOf(a, b)],
  (a, b) => [
    z.discriminatedUnion('kind', [
      z.strictObject({ kind: z.literal('x'), a: a.schema, b: b.schema }),
      z.strictObject({ kind: z.literal('y'), a: b.schema, b: a.schema }),
    ]),
    fc.oneof(fieldsOf(a, b, { kind: fc.constant('x') }), fieldsOf(b, a, { kind: fc.constantFrom('y', 'y', 'x') })),
  ],
]

const { typed } = fc.letrec((tie) => ({
  typed: fc.oneof(
    { maxDepth: 3, depthSize: 'xlarge' },
    fc.constantFrom(...leaves),
    fc.tuple(fc.constantFrom(...compounds), tie('typed'), tie('typed')).map(([compound, a, b]) => {
      const [schema, values] = compound(a, b)
      return { schema, values }
    }),
  ),
}))

test('under any schema of zod, a call has a diagnostic exactly if zod refuses it, and a valid one is not changed', () => {
  const counts = { valid: 0, typed: 0, refused: 0 }
  const settings = fc.record({
    target: fc.constantFrom('draft-2020-12', 'draft-7'),
    reused: fc.constantFrom('inline', 'ref'),
  })
  const cases = fc.tuple(typed, typed).chain(([a, b]) =>
    fc.record({
      schema: fc.constant(z.strictObject({ a: a.schema, b: b.schema.optional() })),
      values: fc.array(fieldsOf(a, b), { minLength: 5, maxLength: 5 }),
    }),
  )
  const property = fc.property(cases, settings, ({ schema, values }, settings) => {
    const parameters = z.toJSONSchema(schema, settings)
    for (const given of values.map((value) => JSON.stringify(value))) {
      const takes = (text) => schema.safeParse(JSON.parse(text)).success
      const { text, diagnostics } = checked(parameters, given)
      const story = `${JSON.stringify(parameters)}\n${given}\n${text}\n${JSON.stringify(diagnostics)}`
      expect([...new Set(diagnostics.map(({ code }) => code))], story).toEqual(takes(text) ? [] : ['schema-violation'])
      for (const { argument } of diagnostics) expect(argument, story).toMatch(/^[ab]\b/)
      if (takes(given)) expect(text, story).toBe(given)
      counts[takes(given) ? 'valid' : takes(text) ? 'typed' : 'refused']++
    }
  })
  fc.assert(property, { seed: 1, numRuns: 300, endOnFailure: true })
  expect(Math.min(...Object.values(counts))).toBeGreaterThan(50)
})
