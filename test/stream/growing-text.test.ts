import fc from 'fast-check'
import { expect, test } from 'vitest'
import { GrowingText } from '../../src/stream/growing-text.ts'

test('a growing text is its pieces in order, however often it is read on the way', () => {
  const pieces = fc.array(fc.string({ maxLength: 4 }), { maxLength: 400, size: 'max' })
  const property = fc.property(pieces, fc.integer({ min: 1, max: 200 }), (all, every) => {
    const growing = new GrowingText()
    for (const [at, piece] of all.entries()) {
      if (at % every === 0) expect(growing.text).toBe(all.slice(0, at).join(''))
      growing.add(piece)
    }
    expect(growing.text).toBe(all.join(''))
  })
  fc.assert(property, { seed: 1, numRuns: 40 })
})
