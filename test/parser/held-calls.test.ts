import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { renderTurn } from '../../src/format/index.ts'
import { collect, createParser, formats, parse } from '../../src/index.ts'

const toolCalls = [
  { name: 'tide', arguments: { port: 'Brest', days: 2 } },
  { name: 'wind', arguments: { at: 'Ushant "light"' } },
]
const plain = ({ name, arguments: text }) => [name, text]
const call = (text) => `<tool_call>\n{"name": "tide", "arguments": ${text}}\n</tool_call>`

describe('holdCalls', () => {
  test.each(formats.map((format) => [format.id, format]))(
    '%s gives only whole calls, wherever it is cut',
    (_, format) => {
      const turn = renderTurn(format, { toolCalls })
      const options = { format, startsIn: 'content' }
      const property = fc.property(fc.nat(turn.length + 20), fc.integer({ min: 1, max: 9 }), (length, size) => {
        const text = turn.slice(0, length)
        const finishReason = length < turn.length ? 'length' : 'stop'
        const parser = createParser({ ...options, holdCalls: true })
        const deltas = text.match(new RegExp(`[^]{1,${size}}`, 'g')) ?? []
        const batches = [...deltas.map((delta) => parser.push(delta)), parser.end(finishReason)]
        for (const events of batches) {
          const steps = events.filter(({ type }) => type.startsWith('call-')).map(({ type }) => `${type} `)
          expect(steps.join('')).toMatch(/^(call-start call-arguments call-end )*$/)
        }
        const held = collect(batches.flat())
        const unheld = parse(text, { ...options, finishReason })
        expect(held.cutCall).toBeUndefined()
        expect(held.toolCalls.map(plain)).toEqual(unheld.toolCalls.map(plain))
        expect([held.content, held.finishReason]).toEqual([unheld.content, unheld.finishReason])
        expect(held.diagnostics.map(({ code }) => code)).toEqual(unheld.diagnostics.map(({ code }) => code))
        if (unheld.cutCall) expect(held.diagnostics.at(-1).message).toContain(unheld.cutCall.arguments)
      })
      fc.assert(property, { seed: 1, numRuns: 40 })
    },
  )

  test('a call goes out with its closer, before the turn ends', () => {
    const parser = createParser({ format: 'qwen3', startsIn: 'content', holdCalls: true })
    expect(parser.push('<tool_call>\n{"name": "tide", "arguments": {"port": ')).toEqual([])
    expect(parser.push('"Brest"}}\n</tool_call>')).toMatchObject([
      { type: 'call-start', index: 0, name: 'tide' },
      { type: 'call-arguments', index: 0, text: '{"port": "Brest"}' },
      { type: 'call-end', index: 0, complete: true },
    ])
  })

  test('a call that a limit cuts leaves no gap in the indices', () => {
    const parser = createParser({ format: 'qwen3', startsIn: 'content', holdCalls: true, limits: { callSize: 12 } })
    const events = [...parser.push(call('{"port": "Saint-Malo"}') + call('{"a": 1}')), ...parser.end()]
    expect(events.filter((event) => 'index' in event).map(({ index }) => index)).toEqual([0, 0, 0])
    expect(events[0]).toMatchObject({ code: 'limit-exceeded', message: expect.stringContaining('{"port": "Sa') })
    expect(events[0].call).toBeUndefined()
  })
})
