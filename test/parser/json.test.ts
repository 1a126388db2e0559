import fc from 'fast-check'
import { expect, it } from 'vitest'
import { collect, resolveFormat } from '../../src/index.ts'
import { cuts } from './generators.mjs'
import { cut } from './properties.mjs'
import { eventsOf, run, spell, swap } from './support.ts'

const seeded = { seed: 7, numRuns: 1500 }
const callIn = (deltas, format) => collect(eventsOf(format, deltas))

function isJson(text) {
  try {
    return JSON.parse(text) !== undefined
  } catch {
    return false
  }
}

/** Valid JSON, or the same with one character changed. None is a control character, which would be mended. */
const nearlyJson = fc
  .tuple(
    fc.json({ maxDepth: 3 }),
    fc.nat(),
    fc.constantFrom('', ...'",:[]{}\\ 0-.eEtu'),
    fc.integer({ min: 0, max: 1 }),
  )
  .map(([json, at, character, dropped]) => {
    const place = at % json.length
    return `{"v": ${json.slice(0, place)}${character}${json.slice(place + dropped)}}`
  })

it('JSON arguments pass unflagged exactly when JSON.parse takes them', () => {
  const format = resolveFormat({ format: 'deepseek-v3.1' })
  const frame = spell(format, { toolCalls: [run({})] })
  fc.assert(
    fc.property(nearlyJson, cuts, (json, sizes) => {
      const { toolCalls, diagnostics } = callIn(cut(swap(frame, '{}', json), sizes), format)
      expect(diagnostics.length === 0).toBe(isJson(json))
      if (isJson(json)) expect(toolCalls[0].arguments).toBe(json)
    }),
    seeded,
  )
})

it('a raw string is escaped as JSON.stringify would, at any length and in any deltas', () => {
  const format = resolveFormat({ format: 'deepseek-v4' })
  const text = fc.string({ unit: fc.constantFrom(...'abcdefgh "\\\n\t\0é雪🦊'), maxLength: 400, size: 'max' })
  fc.assert(
    fc.property(text, fc.integer({ min: 1, max: 500 }), (value, size) => {
      const { toolCalls } = callIn(cut(spell(format, { toolCalls: [run({ text: value })] }), [size]), format)
      expect(toolCalls[0].arguments).toBe(JSON.stringify({ text: value }))
    }),
    seeded,
  )
})
