import fc from 'fast-check'
import { expect, test } from 'vitest'
import { writeJson } from '../../src/common/index.ts'
import { writeBytes } from '../../src/server/write-bytes.ts'

const RUNS = { seed: 1, numRuns: 100 }

const text = fc.string({ unit: fc.constantFrom(...'a"\\\n,:[]{}é€😀', '\ud83d'), minLength: 1 })
const longText = fc.tuple(text, fc.constantFrom(30, 3000, 9000)).map(([unit, count]) => unit.repeat(count))
const scalar = fc.oneof(text, longText, fc.integer(), fc.constantFrom(null, true, 0.5, 2n ** 63n, undefined))
const { object } = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 4 }, scalar, fc.array(tie('value'), { maxLength: 5 }), tie('object')),
  object: fc.dictionary(fc.oneof(text, longText, fc.constant('__proto__')), tie('value'), { maxKeys: 4 }),
}))

const written = async (value) => Buffer.concat(await writeBytes(value)).toString()
const nested = (depth, leaf) => (depth === 0 ? leaf : { a: [nested(depth - 1, leaf), undefined, 1] })

test('a value that is written in pieces has the bytes of one that is written whole', async () => {
  await fc.assert(
    fc.asyncProperty(object, async (value) => (await written(value)) === writeJson(value)),
    RUNS,
  )
})

test.each([
  ['long', { ids: Array.from({ length: 300_000 }, (_, at) => at) }],
  ['deep', nested(30, '😀'.repeat(20_000))],
  ['cut within a character', { text: `a${'😀'.repeat(20_000)}` }],
  ['written by its own toJSON', { own: { text: 'a'.repeat(20_000), toJSON: () => 1 } }],
])('so has one that is %s', async (_, value) => {
  expect((await written(value)) === JSON.stringify(value)).toBe(true)
})
