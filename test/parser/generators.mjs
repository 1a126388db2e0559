// Random model output for the property tests and for `npm run fuzz`: right turns, damaged turns and marker soup.
import fc from 'fast-check'

const tool = (name, properties) => ({
  type: 'function',
  function: { name, parameters: { type: 'object', properties } },
})

export const TOOLS = [
  tool('run', {
    text: { type: 'string' },
    count: { type: 'integer' },
    tags: { type: 'array', items: { type: 'string' } },
  }),
  tool('get-page', {
    at: { type: 'object', properties: { x: { type: 'number' } } },
    note: { type: ['string', 'null'] },
  }),
  tool('ping', {}),
]

const WORDS = [
  'a',
  'ok',
  'Let me see.',
  'run',
  'ping',
  'text',
  'count',
  'null',
  'True',
  '12',
  '-0.5',
  'é雪',
  '🦊',
  '__proto__',
]
/** Pieces of slips, which no clean turn has. */
const SLIPS = [
  'Run',
  'functions.',
  '"arguments": ',
  '{"name": "run", ',
  '"count": 1',
  '**{',
  '<function=run>',
  '<parameter=text',
  '</parameter>',
  '</x>',
  '\\u0',
]
const PUNCTUATION = [
  ...'\n\n\n  \t\r{}[]()<>"\',:;=\\/|',
  '\n\n',
  '\\"',
  '\\u00e9',
  '</',
  '<|',
  '```',
  '`',
  '\n\t  ```a\n',
  ' ` ',
  '\n```\n',
  '\n~~~\n',
  '\ud83e',
  '\udd8a',
]

const plain = fc
  .array(fc.constantFrom(...WORDS, ' ', '\n', '"', '<b>'), { maxLength: 6 })
  .map((parts) => parts.join(''))

const call = fc.oneof(
  fc
    .record(
      { text: plain, count: fc.integer(), tags: fc.array(plain, { minLength: 1, maxLength: 2 }) },
      { requiredKeys: [] },
    )
    .map((values) => ({ name: 'run', arguments: values })),
  fc
    .record(
      { at: fc.record({ x: fc.integer() }), note: fc.constantFrom(null, 'nullable', 'x y') },
      { requiredKeys: ['at'] },
    )
    .map((values) => ({ name: 'get-page', arguments: values })),
  fc.constant({ name: 'ping', arguments: {} }),
)

/** A turn in no particular format, with calls to `TOOLS`. */
export const turn = fc.record({ reasoning: plain, content: plain, toolCalls: fc.array(call, { maxLength: 3 }) })

/** Any output at all, rich in the format's own markup. */
export function output(format, renderTurn) {
  const pairs = [
    format.reasoning,
    format.content,
    ...[format, ...(format.otherCalls ?? [])].flatMap(({ section, call }) => [section, call, call?.body]),
  ]
  const spellings = pairs
    .flatMap((pair) => [pair?.open, pair?.close, pair?.bare, ...Object.values({ ...pair?.also, ...pair?.bent }).flat()])
    .filter(Boolean)
    .map((spelling) =>
      spelling
        .replace(/\{(name|id)\}/, 'run')
        .replace('{key}', 'text')
        .replace(/\{\w+\}/g, '1'),
    )
  const piece = fc.oneof(
    fc.constantFrom(...format.markers, ...(format.newTurn ?? []), ...spellings),
    fc.constantFrom(...WORDS, ...SLIPS, ...PUNCTUATION),
  )
  const right = turn.map((value) => renderTurn(format, value))
  const edit = fc.tuple(fc.nat(), fc.constantFrom(0, 0, 1, 3, 12, 40, 1000), fc.oneof(piece, fc.constant('')))
  const damage = (text, [at, length, insert]) => {
    const start = at % (text.length + 1)
    return text.slice(0, start) + insert + text.slice(start + length)
  }
  const damaged = fc.tuple(right, fc.array(edit, { maxLength: 3 })).map(([text, edits]) => edits.reduce(damage, text))
  const soup = fc.array(fc.oneof({ weight: 6, arbitrary: piece }, { weight: 1, arbitrary: damaged }), {
    maxLength: 16,
    size: 'max',
  })
  return fc.oneof(
    damaged,
    soup.map((parts) => parts.join('')),
  )
}

const sometimes = (...values) => fc.constantFrom(...Array(6).fill(undefined), ...values)

export const options = fc.record({
  tools: fc.constantFrom(TOOLS, TOOLS, TOOLS, undefined, undefined, []),
  startsIn: fc.constantFrom('content', 'reasoning', undefined),
  assume: sometimes('reasoning'),
  toolChoice: sometimes('none', { type: 'function', function: { name: 'run' } }),
  holdDrafts: sometimes(true, true),
  maxCalls: sometimes(1),
  stop: sometimes(['ok', '\n\n', 'see.!']),
  jsonCalls: sometimes(true),
  separateReasoning: sometimes(false),
  limits: sometimes({ callSize: 20, depth: 1, calls: 2 }),
})

export const finishReason = fc.constantFrom('stop', 'stop', 'length')

/** The lengths of the deltas, used in turn. */
export const cuts = fc
  .array(fc.integer({ min: 0, max: 60 }), { minLength: 1, maxLength: 5 })
  .map((sizes) => [...sizes, 1])
