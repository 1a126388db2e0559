// A short run of checks/limits/run-loops.mjs.
import { expect, it } from 'vitest'
import { MAX_WORK, playLoops } from '../../checks/limits/loops.mjs'
import { workOf } from '../../checks/limits/work.mjs'

// The counters must be in place before the parser loads.
const api = await import('../../src/index.ts')
const { mainFormats } = await import('../../parsers/index.ts')

it.each(mainFormats)('a model that loops costs linear work ($id)', (format) => {
  const results = [...playLoops(api, format, { length: 1200, delta: 4 })]
  expect(results.filter(({ work }) => work > MAX_WORK)).toEqual([])
})

it.each(mainFormats)('so does a whole text in which the loop follows long prose ($id)', (format) => {
  for (const marker of format.markers) {
    const text = 'word '.repeat(400 * marker.length) + marker.repeat(1000)
    const read = () => api.parse(text, { format, startsIn: 'content' })
    read()
    expect(workOf(read) / text.length, marker).toBeLessThan(MAX_WORK)
  }
})

it('the count sees the parser read, and would catch the search of a growing buffer', () => {
  const length = 1200
  const parser = api.createParser({ format: 'qwen3' })
  expect(workOf(() => parser.push('a'.repeat(length)))).toBeGreaterThanOrEqual(length)
  const growing = () => {
    for (let buffer = ''; buffer.length < length; buffer += 'aaaa') buffer.indexOf('</think>')
  }
  expect(workOf(growing) / length).toBeGreaterThan(MAX_WORK)
})
