import fc from 'fast-check'
import { expect, test } from 'vitest'
import { engineFrames, fakeEngineNames } from '../../src/replay/fake-engine.ts'
import { wrapChunks } from '../../src/stream/index.ts'
import { FrameParser } from '../../src/stream/shortcut.ts'
import { eventsOf, qwen, qwenCall, wrapped } from './helpers.ts'

function outcome(parse, data) {
  try {
    return { json: JSON.stringify(parse(data)) }
  } catch (error) {
    return { threw: error.name }
  }
}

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
]
const text = fc.array(fc.constantFrom(...pieces), { maxLength: 3 }).map((parts) => parts.join(''))

test('the shortcut agrees with JSON.parse, on broken frames too', () => {
  const runs = fc.array(fc.tuple(fc.constantFrom(...shapes), fc.array(text, { minLength: 2 })), {
    minLength: 1,
    maxLength: 3,
  })
  const property = fc.property(runs, (all) => {
    const frames = new FrameParser()
    for (const data of all.flatMap(([shape, texts]) => texts.map((each) => shape.replace('@', () => each)))) {
      expect(
        outcome((json) => frames.parse(json), data),
        data,
      ).toEqual(outcome(JSON.parse, data))
    }
  })
  fc.assert(property, { seed: 7, numRuns: 1000 })
})

test.each(shapes.slice(0, 12))('it is taken for %s', (shape) => {
  const frames = new FrameParser()
  expect(frames.parse(shape)).toBe(frames.parse(shape.replace('@', 'two\\nlines')))
})

test('wrapStream, which takes it, gives the chunks of wrapChunks, which does not', async () => {
  const delta = fc.constantFrom(
    'a',
    ' "b"',
    '',
    '\n',
    '$&',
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
    fc.array(delta, { maxLength: 30 }),
    wire,
    field,
    async (chunks, shape, reasoningField) => {
      const frames = engineFrames({ chunks }, { ...shape, includeUsage: true })
      const options = { ...qwen, reasoningField }
      const slow = []
      for await (const chunk of wrapChunks(eventsOf(frames.slice(0, -1).join('')), options)) slow.push(chunk)
      expect(withoutIds(await wrapped(frames, options))).toBe(withoutIds([...slow, '[DONE]']))
    },
  )
  await fc.assert(property, { seed: 7, numRuns: 400 })
})
