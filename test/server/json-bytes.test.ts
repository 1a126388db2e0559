import fc from 'fast-check'
import { expect, test } from 'vitest'
import { outlineOf, readJson, writeJson } from '../../src/common/index.ts'
import { readBytes } from '../../src/server/read-bytes.ts'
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

/** A character that was cut in two is spelled with escapes. */
const respelled = (json) => writeJson(readJson(json))

test('a value that is written in pieces has the JSON of one that is written whole', async () => {
  await fc.assert(
    fc.asyncProperty(object, async (value) => respelled(await written(value)) === writeJson(value)),
    RUNS,
  )
})

test.each([
  ['long', { ids: Array.from({ length: 300_000 }, (_, at) => at) }],
  ['deep', nested(30, '😀'.repeat(20_000))],
  ['very deep', JSON.parse(`${'{"a":'.repeat(2500)}1${'}'.repeat(2500)}`)],
  ['cut within a character', { text: `a${'😀'.repeat(20_000)}` }],
  ['written by its own toJSON', { own: { text: 'a'.repeat(20_000), toJSON: () => 1 } }],
])('so has one that is %s', async (_, value) => {
  expect(respelled(await written(value)) === JSON.stringify(value)).toBe(true)
})

const read = (bytes) => readBytes(bytes, outlineOf(bytes))
const withLists = fc.dictionary(text, fc.oneof(fc.array(fc.oneof(object, scalar), { maxLength: 4 }), object), {
  maxKeys: 3,
})
const item = `{"text":"${'a\\"'.repeat(10_000)}"}`

test('a text that is read in pieces gives what it does whole, and is written back the same', async () => {
  const inPieces = []
  const check = async (given) => {
    const json = writeJson(given)
    const { value, sources } = await read(Buffer.from(json))
    inPieces.push(Boolean(sources))
    const sent = Buffer.concat(await writeBytes(value, sources)).toString()
    return writeJson(value) === json && respelled(sent) === json
  }
  await fc.assert(fc.asyncProperty(withLists, check), RUNS)
  expect(inPieces.filter(Boolean).length).toBeGreaterThan(20)
})

test.each([
  `{"a":[${item}],"a":[1,${item}],"__proto__":[${item}]}`,
  `\ufeff{"a":[${item}]}`,
  item.slice('{"text":'.length, -1),
  `{"${'k'.repeat(2000)}"\n :${item},"__proto__":"${'p'.repeat(2000)}"}`,
])('so does an odd one (%#)', async (json) => {
  expect((await read(Buffer.from(json))).value).toEqual(readJson(json.trim()))
})

test.each([
  `{"a":[${item} ${item}]}`,
  `{"a":[${item}:1]}`,
  `{"a":{${item}:1}}`,
  `{"a":[${item.replace(':', '')}],"a":1}`,
  `{"a":[${item}`,
])('a fault is named by its place in the whole text (%#)', async (json) => {
  const fault = await Promise.resolve(json)
    .then(JSON.parse)
    .catch((error) => error)
  await expect(read(Buffer.from(json))).rejects.toThrow(fault.message)
})

test('bytes that are not UTF-8 are replaced, and not passed on', async () => {
  const { value, sources } = await read(Buffer.from(`{"a":[{"b":"\xff${'b'.repeat(20_000)}"}]}`, 'latin1'))
  expect(Buffer.concat(await writeBytes(value, sources)).includes(0xff)).toBe(false)
})

test('only the values outside strings are counted', () => {
  const inside = ['[{,'.repeat(20), '\\'.repeat(41), `${'x'.repeat(15)}",`, `${'x'.repeat(30)}\\",[`]
  expect(outlineOf(Buffer.from(JSON.stringify(inside))).values).toBe(inside.length)
})

test('a long text is sent as it came, and one that only looks like it is not', async () => {
  const { value, sources } = await read(Buffer.from(`["\\u0061${'b'.repeat(20_000)}"]`))
  const sent = Buffer.concat(await writeBytes([value[0], value[0].replace('a', 'c')], sources)).toString()
  expect(sent.replace(/b+/g, 'b')).toBe('["\\u0061b","cb"]')
})
