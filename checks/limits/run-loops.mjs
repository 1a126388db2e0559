// Plays every loop from every state of every format, in small deltas and in one, and bounds the work and the memory.
import assert from 'node:assert/strict'
import { MAX_WORK, playLoops } from './loops.mjs'

const api = await import('unbraid')
const { mainFormats } = await import('../../dist/parsers/index.js')

/** Well past the 4,096 characters that the parser may hold while a marker is undecided. */
const length = 24_000
const MAX_RETAINED = 14_000

const faults = []
for (const format of mainFormats) {
  const results = [
    ...playLoops(api, format, { length: 3000, delta: 5, isFull: true }),
    ...playLoops(api, format, { length: 6000, delta: 12_000, isFull: true }),
    ...playLoops(api, format, { length, delta: 16, limits: { callSize: 1000 } }),
    ...playLoops(api, format, { length, delta: 2 * length, limits: { callSize: 1000 } }),
  ]
  const most = (key) => results.reduce((most, result) => Math.max(most, result[key]), 0)
  console.log(
    `${format.id}: ${results.length} loops, at most ${most('work')} looks a character and ${most('retained')} characters retained`,
  )
  faults.push(...results.filter(({ work, retained }) => work > MAX_WORK || retained > MAX_RETAINED))
}
assert.equal(faults.length, 0, faults.map((fault) => JSON.stringify(fault)).join('\n'))
