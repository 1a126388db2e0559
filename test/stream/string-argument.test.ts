import fc from 'fast-check'
import { expect, test } from 'vitest'
import { StringArgument } from '../../src/stream/string-argument.ts'

function piecesOf(json: string, size: number): string[] {
  const reader = new StringArgument('input')
  return [...(json.match(new RegExp(`.{1,${size}}`, 'gs')) ?? []).map((piece) => reader.push(piece)), reader.end()]
}

test('any text comes back whole, before the end, and never in half a pair', () => {
  const texts = fc.array(fc.constantFrom('a', 'u', '"', '\\', '\n', '\0', 'é', '🌍', '", "input": "'))
  const property = fc.property(texts, fc.boolean(), fc.integer({ min: 1, max: 9 }), (parts, isAscii, size) => {
    const input = parts.join('')
    const json = JSON.stringify({ path: input, inner: { input: 'no' }, input, more: 'x' })
    const escaped = json.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
    const pieces = piecesOf(isAscii ? escaped : json, size)
    expect([pieces.join(''), pieces.at(-1)]).toEqual([input, ''])
    for (const piece of pieces) expect(piece).not.toMatch(/[\ud800-\udbff]$/)
  })
  fc.assert(property, { seed: 3, numRuns: 300 })
})

test.each([
  ['{"patch": "+a\\n"}', '+a\n'],
  ['{"a": "1", "b": "2"}', '{"a": "1", "b": "2"}'],
  ['+a', '+a'],
  ['{"input": "say "hi"\\n now"}', 'say "hi"\n now'],
  ['{"input": "\\d \\u12 \\n"}', '\\d \\u12 \n'],
  [JSON.stringify({ long: 'x'.repeat(5000), input: 'late' }), 'late'],
])('nothing is lost of %s', (json, text) => {
  for (const size of [1, 4, 10_000]) expect(piecesOf(json, size).join('')).toBe(text)
})
