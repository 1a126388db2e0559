// Long texts and long deltas are searched in other ways than short ones, which must not change the result.
import fc from 'fast-check'
import { expect, it } from 'vitest'
import { mainFormats } from '../../parsers/index.ts'
import { collect, defineFormat, json, parse } from '../../src/index.ts'
import { output } from './generators.mjs'
import { cut } from './properties.mjs'
import { check, eventsOf, inEach, spell, tools } from './support.ts'

const fillers = ['plain words, ', '<li><a href="x">y</a></li>\n', 'max_count | k>p> func {[]}\n', '雪🦊 <']

const messageOf = (format, deltas) =>
  JSON.stringify(collect(eventsOf(format, deltas)), (key, value) => (key === 'id' ? undefined : value))

/** Lengths round the edges of the windows that are searched, among others. */
const lengths = fc.oneof(
  fc.integer({ min: 0, max: 6000 }),
  fc
    .tuple(fc.constantFrom(32, 160, 672, 1024, 2720), fc.integer({ min: -20, max: 40 }))
    .map(([edge, off]) => edge + off),
)
const padding = fc.tuple(fc.nat(), fc.constantFrom(...fillers), lengths)

inEach(mainFormats, 'markers are found at any distance', (format) => {
  const pad = (text, [place, filler, length]) => {
    const at = place % (text.length + 1)
    return text.slice(0, at) + ''.padEnd(length, filler) + text.slice(at)
  }
  fc.assert(
    fc.property(
      output(format, spell),
      padding,
      padding,
      fc.integer({ min: 17, max: 1500 }),
      (short, one, two, size) => {
        const text = pad(pad(short, one), two)
        const inTokens = messageOf(format, cut(text, [5]))
        expect(messageOf(format, [text])).toBe(inTokens)
        expect(messageOf(format, cut(text, [size]))).toBe(inTokens)
      },
    ),
    { seed: 7, numRuns: 60 },
  )
})

it('prose flows where no marker at all is live', () => {
  const format = defineFormat({
    id: 'bare',
    turn: 'Bot:',
    stops: [],
    call: { open: '<use {name}>', close: '</use>', body: json() },
  })
  const content = 'a <use f> '.repeat(200)
  check(format, content, { content }, { tools: [] })
})

const snippets = [
  ...['`', '```\n', '\n```\n', '\n    ```\n', '\n~~~\n', '`</think>`', '</think>', '\n\n', ' ', '\n   ', '雪ⱠⱾ'],
  ...['{"name": "run", "arguments": {"text": "a"}}', '<function=run>\n<parameter=text>', '\nrun(text="a")', '{', '<'],
  ...['<tool_call>\n{"name": "ping", "arguments": {}}\n</tool_call>', 'Observation', '\nObservation:', 'the very en'],
]

it('gives one result however little of a long text its followers are shown', () => {
  const stretch = fc.tuple(fc.constantFrom(0, 1, 40, 700, 2100, 4200), fc.constantFrom(...snippets))
  const settings = fc.record(
    { startsIn: fc.constant('reasoning'), stop: fc.constant(['\nObservation:', 'the very end']) },
    { requiredKeys: [] },
  )
  const plain = (message) => JSON.stringify(message, (key, value) => (key === 'id' ? undefined : value))
  fc.assert(
    fc.property(fc.array(stretch, { maxLength: 8 }), settings, (stretches, given) => {
      const text = stretches.map(([length, snippet]) => ''.padEnd(length, 'words and more words.\n') + snippet).join('')
      const options = { startsIn: 'content', ...given }
      const whole = plain(parse(text, { format: 'qwen3', tools, ...options }))
      for (const size of [1, 4, 30, 70, 5000])
        expect(plain(collect(eventsOf('qwen3', cut(text, [size]), options)))).toBe(whole)
    }),
    { seed: 1, numRuns: 300 },
  )
})

it('sees a call that is written as text, however deep in the answer', () => {
  const before = 'words and more words.\n'.repeat(400)
  for (const size of [4, 70]) {
    const text = `${before}<function=run>\n<parameter=text>${before}`
    expect(collect(eventsOf('qwen3', cut(text, [size]))).diagnostics).toMatchObject([
      { code: 'call-as-text', at: { start: before.length + 10, end: before.length + 13 } },
    ])
  }
})
