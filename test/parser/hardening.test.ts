import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { mainFormats } from '../../parsers/index.ts'
import { spellings } from '../../src/catalog/detect.ts'
import * as api from '../../src/index.ts'
import { anyOutput } from './properties.mjs'
import {
  check,
  compact,
  eventsOf,
  except,
  inEach,
  named,
  parserFor,
  ping,
  read,
  run,
  schemaTyped,
  spell,
  spellCalls,
  thinkTagged,
  tool,
  upTo,
} from './support.ts'

const typed = [...schemaTyped, ...named('minimax-m3')]
const codes = ({ diagnostics }) => diagnostics.map(({ code }) => code)

inEach(spellings, 'any output gives one result, with every character accounted for', (format) => {
  fc.assert(anyOutput(api, format), { seed: 9, numRuns: mainFormats.includes(format) ? 60 : 25 })
})

describe('a limit', () => {
  const expectCut = (message, calls = 0) => {
    expect([message.toolCalls.length, message.cutCall?.name, message.finishReason]).toEqual([calls, 'run', 'length'])
    expect([codes(message), message.content]).toEqual([['limit-exceeded'], ''])
  }

  inEach(mainFormats, 'on size admits a call of that size, and cuts a longer one', (format) => {
    for (const call of [run({ text: 'x'.repeat(40) }), run({ tags: ['x'.repeat(40)] })]) {
      const text = spell(format, { toolCalls: [call] })
      const callSize = read(format, text).toolCalls[0].arguments.length
      check(format, text, { toolCalls: [call] }, { limits: { callSize: callSize + 100 } })
      expect(read(format, text, { limits: { callSize } }).toolCalls).toHaveLength(1)
      for (const deltas of [[text], [...text]])
        expectCut(api.collect(eventsOf(format, deltas, { limits: { callSize: callSize - 1 } })))
    }
  })

  inEach(mainFormats, 'on size cuts at once, and spares the next call', (format) => {
    const text = spell(format, { toolCalls: [run({ text: `${'x'.repeat(300)}~` }), ping] })
    const options = { limits: { callSize: 200 } }
    expect(parserFor(format, options).push(upTo(text, '~'))).toContainEqual({
      type: 'call-end',
      index: 0,
      complete: false,
    })
    expectCut(read(format, text, options), 1)
  })

  inEach(mainFormats, 'on depth admits 512 levels, and cuts 513', (format) => {
    const nest = (levels) => (levels === 0 ? 1 : { k: nest(levels - 1) })
    const nested = (levels) => spell(format, { toolCalls: [run({ at: nest(levels - 1) })] })
    expect(compact(read(format, nested(512)).toolCalls[0].arguments)).toBe(JSON.stringify({ at: nest(511) }))
    expectCut(read(format, nested(513)))
  })

  inEach(named('qwen3', 'harmony', 'mistral'), 'on calls admits 4,096, and cuts the next', (format) => {
    const calls = (length) => spell(format, { toolCalls: Array(length).fill(run()) })
    const { toolCalls, finishReason } = read(format, calls(4096))
    expect([new Set(toolCalls.map(({ id }) => id)).size, finishReason]).toEqual([4096, 'tool_calls'])
    expectCut(read(format, calls(4097)), 4096)
  })

  inEach(mainFormats, 'on calls cuts all the rest with one diagnostic', (format) => {
    expectCut(read(format, spell(format, { toolCalls: Array(6).fill(run()) }), { limits: { calls: 2 } }), 2)
  })

  inEach(thinkTagged, 'bounds what a call inside reasoning may hold back', (format) => {
    const parser = parserFor(format, { startsIn: 'reasoning', limits: { callSize: 1000 } })
    parser.push(`Try ${spellCalls(format, run())}`)
    const events = Array.from({ length: 40 }, () => parser.push('and so on '.repeat(5000))).flat()
    expect(api.collect(events).reasoning.length).toBeGreaterThan(1_999_000)
  })
})

describe('a schema', () => {
  const check25 = (format, $defs, expected) => {
    const tools = [tool('run', { v: { $ref: '#/$defs/0' } }, { $defs })]
    check(format, spell(format, { toolCalls: [run({ v: 25 })] }), { toolCalls: [run({ v: expected })] }, { tools })
  }

  inEach(typed, 'may refer to itself', (format) => {
    check25(format, { 0: { $ref: '#/$defs/0' } }, 25)
    check25(
      format,
      { 0: { anyOf: [{ $ref: '#/$defs/1' }, { type: 'string' }] }, 1: { allOf: [{ $ref: '#/$defs/0' }] } },
      '25',
    )
    const cyclic = { anyOf: [{ type: 'string' }] }
    cyclic.anyOf.push(cyclic)
    check25(format, { 0: cyclic }, '25')
  })

  inEach(typed, 'may double at each of 60 references', (format) => {
    for (const keyword of ['anyOf', 'allOf']) {
      const level = (_, at) => ({ [keyword]: [{ $ref: `#/$defs/${at + 1}` }, { $ref: `#/$defs/${at + 1}` }] })
      check25(format, { ...Array.from({ length: 60 }, level), 60: { type: 'string' } }, '25')
    }
  })

  inEach(named('qwen3-coder', 'minimax-m3'), 'may be a chain of 20,000 references', (format) => {
    const $defs = {
      ...Array.from({ length: 20_000 }, (_, at) => ({ $ref: `#/$defs/${at + 1}` })),
      20000: { type: 'string' },
    }
    const tools = [tool('run', { v: { $ref: '#/$defs/0' } }, { $defs })]
    expect(
      compact(read(format, spell(format, { toolCalls: [run({ v: 25 })] }), { tools }).toolCalls[0].arguments),
    ).toBe('{"v":"25"}')
  })
})

inEach(mainFormats, "the names of Object's own members are ordinary names and keys", (format) => {
  for (const name of ['__proto__', 'constructor', 'toString']) {
    const turn = { toolCalls: [{ name, arguments: { [name]: { [name]: 'x' } } }] }
    check(format, spell(format, turn), turn, { tools: [tool(name, { [name]: { type: 'object' } })] })
    check(format, spell(format, turn), turn, { tools: undefined })
  }
  expect(Object.keys(Object.prototype)).toEqual([])
})

inEach(except(mainFormats, 'llama-3'), 'a tool named "constructor" is not declared by inheritance', (format) => {
  expect(
    codes(read(format, spell(format, { toolCalls: [{ name: 'constructor', arguments: { text: 'a' } }] }))),
  ).toEqual(['undeclared-tool'])
})

inEach(mainFormats, 'a lone surrogate is kept, in text and in values', (format) => {
  for (const text of ['a\ud83e', '\udd8ab', '\ud83e\ud83e\udd8a\udd8a']) {
    check(format, spell(format, { content: text }), { content: text })
    for (const deltas of [(output) => [output], (output) => output.split('')]) {
      const { toolCalls } = api.collect(eventsOf(format, deltas(spell(format, { toolCalls: [run({ text })] }))))
      expect(JSON.parse(toolCalls[0].arguments)).toEqual({ text })
    }
  }
})

it.each(['>>><|a', 'i>>> x'])('a plain opener that begins no header stays text at every split: %s', (text) => {
  for (let at = 0; at <= text.length; at++) {
    const parser = api.createParser({ format: 'functionary' })
    const events = [...parser.push(text.slice(0, at)), ...parser.push(text.slice(at)), ...parser.end('stop')]
    expect(api.collect(events).content).toBe(text)
  }
})
