import { expect, test } from 'vitest'
import { collect, parseStream } from '../../src/index.ts'

const options = { format: 'qwen3' }
const TEXTS = ['<thi', 'nk>Easy.</think>', '4', '08']

async function eventsOf(texts, more = {}, events = []) {
  for await (const event of parseStream(texts, { ...options, ...more })) events.push(event)
  return events
}

async function* each(texts, end = () => undefined) {
  yield* texts
  return end()
}

test.each([
  ['an array', () => TEXTS],
  ['an async iterable', () => each(TEXTS)],
  ['a web stream', () => ReadableStream.from(TEXTS)],
  ['one that cannot be iterated', () => ({ getReader: () => ReadableStream.from(TEXTS).getReader() })],
])('parses %s', async (_, source) => {
  expect(collect(await eventsOf(source()))).toMatchObject({ reasoning: 'Easy.', content: '408', finishReason: 'stop' })
})

test('a generator can say that it was cut', async () => {
  expect((await eventsOf(each(TEXTS, () => 'length'))).at(-1)).toEqual({ type: 'finish', reason: 'length' })
})

test('a stop string, or a reader that leaves, lets the source go', async () => {
  let cancels = 0
  const endless = () => new ReadableStream({ pull: (out) => out.enqueue('a.'), cancel: () => void cancels++ })
  expect(collect(await eventsOf(endless(), { stop: ['.'] }))).toMatchObject({ content: 'a', finishReason: 'stop' })
  for await (const _ of parseStream(endless(), options)) break
  expect(cancels).toBe(2)
})

test('a source that fails gives the text so far, and no finish', async () => {
  const events = []
  const failing = each(['a <tool'], () => Promise.reject(new Error('lost')))
  await expect(eventsOf(failing, {}, events)).rejects.toThrow('lost')
  expect(events.map(({ text }) => text).join('')).toBe('a <tool')
  expect(events.map(({ type }) => type)).not.toContain('finish')
})

test('a mistake throws at once, and bytes are refused', async () => {
  expect(() => parseStream(null, options)).toThrow('parseStream needs')
  expect(() => parseStream([], { format: 'qwen-33' })).toThrow('qwen3')
  await expect(eventsOf(new Blob(['a']).stream())).rejects.toThrow(/wrapStream.*TextDecoderStream/)
  await expect(eventsOf([{ choices: [] }])).rejects.toThrow('wrapChunks')
})
