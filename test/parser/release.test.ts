// When things are released: a client sees each event only once the parser lets go of it.
import { describe, expect, it } from 'vitest'
import { mainFormats } from '../../parsers/index.ts'
import { collect, createParser } from '../../src/index.ts'
import {
  compact,
  eventsOf,
  except,
  inEach,
  marked,
  named,
  parserFor,
  ping,
  run,
  schemaTyped,
  spell,
  spellCalls,
  thinking,
  thinkTagged,
  tool,
  unwrapped,
  upTo,
} from './support.ts'

/** What a client has after `text`, which must not depend on how it arrived. */
function soFar(format, text, options) {
  const [whole, byCharacter] = [[text], text.split('')].map((deltas) => {
    const parser = parserFor(format, options)
    const { reasoning, content, toolCalls, cutCall } = collect(deltas.flatMap((delta) => parser.push(delta)))
    return { reasoning, content, ended: toolCalls.length, name: cutCall?.name, json: compact(cutCall?.arguments ?? '') }
  })
  expect(byCharacter).toEqual(whole)
  return whole
}

/** The first tag or token of the format's calls. */
const openerOf = ({ section, call }) => /^\S.*?[>\]](?!minimax)/.exec((section ?? call).open.trim())[0]

describe('text', () => {
  inEach(thinking, 'goes out as it comes, from a certain start or a guess', (format) => {
    const text = spell(format, { reasoning: 'One two~', content: '408 ^' })
    for (const options of [{}, { assume: 'content' }, { assume: 'reasoning' }]) {
      expect(soFar(format, upTo(text, '~'), options).reasoning).toBe('One two')
      expect(soFar(format, upTo(text, '08'), options).content).toBe('4')
      expect(soFar(format, upTo(text, '^'), options).content).toBe('408 ')
    }
  })

  inEach(unwrapped, 'goes out as soon as it cannot be a marker', (format) => {
    const texts = [
      'a <q',
      'a < b',
      'a <|x',
      'a [1',
      'a ]x',
      'a {',
      'a\nb',
      'a </x',
      '{"city": ',
      '[1,',
      '[see t',
      'Yes',
      'basic',
      'run',
      'a `',
      'a <｜x',
    ]
    for (const text of texts) expect.soft(soFar(format, text).content).toBe(text)
  })

  inEach(
    marked.filter((format) => unwrapped.includes(format)),
    'goes out once an opener proves to be a mention',
    (format) => {
      const opener = openerOf(format)
      expect(soFar(format, `The ${opener} tag is odd`).content).toMatch(/tag is odd$/)
    },
  )

  inEach(except(thinkTagged, 'pythonic'), 'goes out in reasoning once an opener proves to be a mention', (format) => {
    const opener = openerOf(format)
    expect(soFar(format, `The ${opener} tag is odd`, { startsIn: 'reasoning' }).reasoning).toMatch(/tag is odd$/)
  })

  inEach(named('inkling', 'harmony'), 'where a header belongs goes out once it cannot be one', (format) => {
    for (const text of ['Hello there', '{"a"']) expect(soFar(format, text).content).toBe(text)
  })

  inEach(mainFormats, 'never ends on half a surrogate pair', (format) => {
    const text = spell(format, { reasoning: '🦊🦊', toolCalls: [run({ text: '🦊🦊', tags: ['🦊'] })] })
    for (const event of eventsOf(format, text.split(''))) expect(event.text ?? '').not.toMatch(/[\ud800-\udbff]$/)
  })
})

describe('a call', () => {
  const values = { text: 'abc~', count: 12, tags: ['de', 'fg^'], at: { k: 'hi!' } }

  inEach(mainFormats, 'is named before its first value, and streams strings, arrays and objects', (format) => {
    const text = spell(format, { toolCalls: [run(values)] })
    const json = JSON.stringify(values)
    expect(soFar(format, upTo(text, 'abc')).name).toBe('run')
    for (const mark of '~^!') expect(soFar(format, upTo(text, mark)).json).toBe(upTo(json, mark))
  })

  inEach(mainFormats, 'streams from a guessed start too', (format) => {
    const text = upTo(spell(format, { reasoning: 'Hm.', toolCalls: [run(values)] }), '~')
    for (const assume of ['reasoning', 'content']) expect(soFar(format, text, { assume }).json).toBe('{"text":"abc')
  })

  inEach(mainFormats, 'streams with no list of tools', (format) => {
    const text = upTo(spell(format, { toolCalls: [run({ text: 'abc def~' })] }), '~')
    expect(soFar(format, text, { tools: undefined }).json).toBe('{"text":"abc def')
  })

  inEach(mainFormats, 'is not named by the start of a longer name', (format) => {
    const text = spell(format, { toolCalls: [{ name: 'run_all', arguments: {} }] })
    const tools = [tool('run'), tool('run_all')]
    expect(soFar(format, text.slice(0, text.lastIndexOf('_all')), { tools }).name).toBeUndefined()
  })

  inEach(except(marked, 'harmony', 'inkling'), 'is named as soon as its opener is whole', (format) => {
    const text = spell(format, { toolCalls: [run()] })
    expect(soFar(format, upTo(text, 'text')).name).toBe('run')
  })

  inEach(mainFormats, 'ends before the next one streams', (format) => {
    const text = upTo(spell(format, { toolCalls: [ping, run(values)] }), '~')
    expect(soFar(format, text)).toMatchObject({ ended: 1, name: 'run' })
  })

  inEach(schemaTyped, 'holds a value only while its type is open', (format) => {
    const tools = [tool('run', { v: { type: ['string', 'integer'] } })]
    const after = (v) => soFar(format, upTo(spell(format, { toolCalls: [run({ v: `${v}~` })] }), '~'), { tools }).json
    expect(after('12')).not.toContain('12')
    expect(after('12 cats')).toBe('{"v":"12 cats')
    expect(after('cats')).toBe('{"v":"cats')
  })

  inEach(schemaTyped, 'lets go of a closer that proves to be data', (format) => {
    const text = `a${format.call.body.close} b, c`
    const output = upTo(spell(format, { toolCalls: [run({ text: `${text}~` })] }), '~')
    expect(soFar(format, output).json).toBe(JSON.stringify({ text }).slice(0, -2))
  })

  inEach(thinkTagged, 'inside reasoning is held to the end, and a draft is let go when the answer starts', (format) => {
    const thought = `Try ${spellCalls(format, run())}`
    const options = { startsIn: 'reasoning' }
    expect(soFar(format, thought, options)).toMatchObject({ ended: 0, name: undefined })
    expect(soFar(format, `${thought}${format.reasoning.close}No`, options)).toMatchObject({ ended: 0, content: 'No' })
  })

  it('with no opener starts at a declared name and the start of its arguments', () => {
    expect(soFar('llama-3', '{"name": "run", ').name).toBeUndefined()
    expect(soFar('llama-3', '{"name": "run", "parameters": {').name).toBe('run')
    expect(soFar('llama-3', '{"name": "other"').content).toBe('{"name": "other"')
    expect(soFar('pythonic', '[run').name).toBeUndefined()
    expect(soFar('pythonic', '[run(text=').name).toBe('run')
    expect(soFar('pythonic', '[other(x=').content).toBe('[other(x=')
  })
})

describe('events', () => {
  inEach(mainFormats, 'come in order, are never empty, and are safe to keep', (format) => {
    const text = spell(format, { reasoning: 'Hm so.', toolCalls: [run({ text: 'a b c' }), ping] })
    const parser = parserFor(format)
    const kept = []
    const copies = []
    for (const delta of [...text, '', undefined]) {
      kept.push(delta === undefined ? parser.end() : parser.push(delta))
      copies.push(structuredClone(kept.at(-1)))
    }
    expect(kept).toEqual(copies)
    const events = kept.flat()
    expect(events.filter(({ text }) => text === '')).toEqual([])
    const order = events.map(({ type, index = '' }) => `${type}${index} `).join('')
    expect(order).toMatch(
      /^(reasoning )*call-start0 (call-arguments0 )+call-end0 call-start1 (call-arguments1 )+call-end1 finish $/,
    )
  })

  inEach(mainFormats, 'of two parsers at once do not mix', (format) => {
    const turns = ['first', 'second one'].map((text) => ({
      text: spell(format, { toolCalls: [run({ text })] }),
      parser: parserFor(format),
      events: [],
    }))
    for (let at = 0; at < turns[1].text.length; at++)
      for (const { text, parser, events } of turns) events.push(...parser.push(text.charAt(at)))
    const values = turns.map(({ parser, events }) =>
      JSON.parse(collect([...events, ...parser.end()]).toolCalls[0].arguments),
    )
    expect(values).toEqual([{ text: 'first' }, { text: 'second one' }])
  })

  it('end with a finish that is "stop" by default', () => {
    expect(createParser({ format: 'qwen3' }).end()).toEqual([{ type: 'finish', reason: 'stop' }])
  })
})
