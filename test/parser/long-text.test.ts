// Long texts and long deltas are searched in other ways than short ones, which must not change the result.
import fc from 'fast-check'
import { expect, it } from 'vitest'
import { mainFormats } from '../../parsers/index.ts'
import { collect, defineFormat, json } from '../../src/index.ts'
import { output } from './generators.mjs'
import { cut } from './properties.mjs'
import { check, eventsOf, inEach, spell } from './support.ts'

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
