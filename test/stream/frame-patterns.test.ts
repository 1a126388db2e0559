import fc from 'fast-check'
import { expect, test } from 'vitest'
import { parseJson } from '../../src/common/index.ts'
import { engineFrames, fakeEngineNames } from '../../src/fake-engine/index.ts'
import { FrameParser } from '../../src/stream/frame-patterns/frame-parser.ts'
import { wrapChunks } from '../../src/stream/index.ts'
import { eventsOf, frame, qwen, qwenCall, wrapped } from './helpers.ts'

/** Frames with `@` for the text: each engine's, and ones where the first `"content"` is not the one that counts. */
const shapes = [
  ...fakeEngineNames.flatMap((engine) =>
    ['chat', 'completions'].map((route) => {
      const frames = engineFrames({ chunks: ['@', ''] }, { engine, route })
      return frames.find((frame) => frame.includes('"@"')).slice('data: '.length, -2)
    }),
  ),
  '{"choices": [{"delta": {"content" : "@"}}]}',
  '{"choices":[{"delta":{"reasoning":"@","content":""}}]}',
  '{"choices":[{"delta":{"content":"@","content":"a"}}]}',
  '{"choices":[{"delta":{"content":"@","c\\u006fntent":"a"}}]}',
  '{"x":{"content":"@"},"choices":[{"delta":{"content":"a"}}]}',
  '{"x\\"content":"@","choices":[{"delta":{"content":"a"}}]}',
  '{"x":["content","@"],"choices":[{"delta":{"content":"a"}}]}',
  '{"choices":[{"delta":{"content":"a"}},{"delta":{"content":"@"}}]}',
  '{"choices":[{"delta":{"content":"@"}}],"choices":[{"delta":{"\\u0063ontent":"a"}}]}',
  '{"created":@,"choices":[{"delta":{"content":"a"}}]}',
  '{"choices":[{"logprobs":@,"delta":{"content":"@"},"token_ids":[@]}],"usage":{"n":@}}',
  '{"choices":[{"delta":{"content":@},"content":@}],"created":@}',
  '{"choices":[{"delta":{"__proto__":"@"}}]}',
  '"@"',
]
const pieces = [
  'a',
  'a',
  ' b',
  'é',
  '🌍',
  '\ud83c',
  '"',
  '\\',
  '\\"',
  '\\\\',
  '\\n',
  '\\u0041',
  '\\u00',
  '\t',
  '","x":"',
  '"content":"',
  '"}}]}',
  '1',
  '1',
  '2.0',
  'null',
  '[3]',
  '\n',
  ',"delta":{"content":',
  '],"x":[',
]
const text = fc.array(fc.constantFrom(...pieces), { maxLength: 3 }).map((parts) => parts.join(''))

test('FrameParser agrees with JSON.parse, on broken frames too', () => {
  const runs = fc.array(fc.tuple(fc.constantFrom(...shapes), fc.array(text, { minLength: 4 })), {
    minLength: 1,
    maxLength: 3,
  })
  const property = fc.property(runs, (all) => {
    const frames = new FrameParser()
    for (const data of all.flatMap(([shape, texts]) => texts.map((each) => shape.replaceAll('@', () => each)))) {
      expect(JSON.stringify(frames.parse(data)), data).toBe(JSON.stringify(parseJson(data)))
    }
  })
  fc.assert(property, { seed: 7, numRuns: 1000 })
})

test.each(shapes.slice(0, 12))('a pattern is used for %s', (shape) => {
  const frames = new FrameParser()
  frames.parse(shape)
  expect(frames.parse(shape.replace('@', 'one'))).toBe(frames.parse(shape.replace('@', 'two\\nlines')))
})

/** Ways in which engines change a frame beside its text. `n` is any number, and at 0 the field has nothing to say. */
const changes = {
  created: (chunk, n) => Object.assign(chunk, { created: 1798857809 + (n >> 2) }),
  id: (chunk, n) => Object.assign(chunk, { id: `c${n}` }),
  usage: (chunk, n) => Object.assign(chunk, { usage: n ? { prompt_tokens: 1, completion_tokens: n } : null }),
  timings: (chunk, n) => Object.assign(chunk, { timings: { predicted_ms: n / 3 } }),
  obfuscation: (chunk, n) => Object.assign(chunk, { obfuscation: 'x"'.repeat(n) }),
  ids: (chunk, n) => Object.assign(chunk.choices[0] ?? {}, { token_ids: [n, n] }),
  logprobs: (chunk, n) =>
    Object.assign(chunk.choices[0] ?? {}, { logprobs: n ? { content: [{ logprob: -n }] } : null }),
  reasoning: (chunk, n) => Object.assign(chunk.choices[0]?.delta ?? {}, { reasoning_content: n > 9 ? `r${n}` : '' }),
  columns: (chunk, n) => Object.assign(chunk.choices[0] ?? {}, { logprobs: { tokens: ['a'], token_logprobs: [-n] } }),
}

function changed(frames, names, numbers) {
  const chunks = eventsOf(frames.slice(0, -1).join(''))
  for (const [at, chunk] of chunks.entries())
    for (const name of names) changes[name](chunk, numbers[at % numbers.length])
  return [...chunks.map(frame), frames.at(-1)]
}

test.each(Object.keys(changes))('a pattern is used while %s changes too', (name) => {
  const sent = changed(engineFrames({ chunks: [...'abcdefgh'] }, { engine: 'sglang' }), [name], [4, 9, 13])
  const frames = new FrameParser()
  const chunks = sent.slice(0, -2).map((each) => frames.parse(each.slice('data: '.length, -2)))
  expect(new Set(chunks.slice(3)).size).toBe(1)
})

test('wrapStream, which uses patterns, gives the chunks of wrapChunks, which does not', async () => {
  const delta = fc.constantFrom(
    'a',
    ' "b"',
    '',
    '\n',
    '$&',
    'c\\d',
    '<',
    '<think>',
    '</think>',
    '"',
    '}',
    qwenCall.slice(0, 50),
    qwenCall,
  )
  const wire = fc.record({ engine: fc.constantFrom(...fakeEngineNames), route: fc.constantFrom('chat', 'completions') })
  const field = fc.constantFrom('reasoning_content', 'both')
  const withoutIds = (chunks) => JSON.stringify(chunks).replace(/"id":"[^"]*","type"/g, '')
  const property = fc.asyncProperty(
    fc.array(fc.record({ chunks: fc.array(delta, { maxLength: 30, size: 'max' }) }), { minLength: 1, maxLength: 2 }),
    wire,
    field,
    fc.record({ usageOnce: fc.boolean(), stop: fc.constantFrom(undefined, ['a$&']) }),
    fc.subarray(Object.keys(changes)),
    fc.array(fc.nat(12), { minLength: 1 }),
    async (turns, shape, reasoningField, more, names, numbers) => {
      const frames = changed(engineFrames(turns, { ...shape, includeUsage: true }), names, numbers)
      const options = { ...qwen, reasoningField, ...more }
      const slow = []
      for await (const chunk of wrapChunks(eventsOf(frames.slice(0, -1).join('')), options)) slow.push(chunk)
      expect(withoutIds(await wrapped(frames, options))).toBe(withoutIds([...slow, '[DONE]']))
    },
  )
  await fc.assert(property, { seed: 7, numRuns: 400 })
})

test('a value that spans lines stays in one frame', async () => {
  const frames = [1, 2, 3, 4].map(
    (n) => `data: {"choices":[{"delta":{"content":"a"},"token_ids":[${n}${n > 2 ? '\ndata: ' : ''}]}]}\n\n`,
  )
  const chunks = await wrapped(frames)
  expect(chunks.flatMap((chunk) => chunk.choices?.[0].token_ids ?? [])).toEqual([1, 2, 3, 4])
})
