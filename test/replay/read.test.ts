import { expect, test } from 'vitest'
import { engineFrames, fakeEngineNames, type ReadOptions, readCases } from '../../src/replay/index.ts'
import { lines, saved, scratch } from '../cli/run.ts'

async function read(path: string, options: ReadOptions = {}) {
  const cases = []
  const errors: string[] = []
  const onError = ({ message }) => errors.push(message.slice(path.length))
  for await (const turn of readCases(path, { ...options, onError })) cases.push(turn)
  return { cases, errors, found: cases.map(({ text, line }) => `${text}@${line}`) }
}

const [a, b] = ['a', 'b'].map((text) => ({ format: 'qwen3', text }))

test.each([
  ['JSON Lines', lines(a, b), ['a@1', 'b@2']],
  ['no last line feed', lines(a, b).trim(), ['a@1', 'b@2']],
  [
    'a byte-order mark, CRLF and blank lines',
    `\uFEFF\n${lines(a)} \n${lines(b)}\n`.replaceAll('\n', '\r\n'),
    ['a@2', 'b@4'],
  ],
  ['another letter case', lines({ ...a, format: 'QWEN3' }), ['a@1']],
  ['null for what is absent', lines({ ...a, tools: null, chunks: null, expect: null }), ['a@1']],
  ['an array on one line', JSON.stringify([a, b]), ['a@1', 'b@1']],
  ['an indented array', `\uFEFF${JSON.stringify([a, b], null, 2)}`, ['a@2', 'b@6']],
  ['one indented case', JSON.stringify(a, null, 2), ['a@1']],
])('reads %s', async (_, content, found) => {
  expect(await read(saved('cases.txt', content))).toMatchObject({ found, errors: [] })
})

test.each([
  ['{"format": "qwen3", "te', /^:2: not valid JSON/],
  [Buffer.from([0x7b, 0x22, 0xe2, 0x82]), /^:2: not UTF-8/],
  ['[1, 2]', /^:2: a case is a JSON object/],
  ['{"format": "qwen3"}', /needs "text" or "chunks"/],
  ['{"text": "x"}', /give --format or --model/],
  ['{"format": "qwen9", "text": "x"}', /qwen9.*qwen3/],
  ['{"format": "qwen3", "text": "x", "chunks": ["y"]}', /"chunks", joined/],
  ['{"format": "qwen3", "text": "x", "version": 2}', /only version 1/],
  ['{"format": "qwen3", "text": "x", "startsIn": "thought"}', /startsIn/],
  ['{"format": "qwen3", "text": "x", "expect": {"tool_calls": []}}', /write "toolCalls"/],
])('a broken line is named, and spares its neighbours: %s', async (line, message) => {
  const content = Buffer.concat([lines(a), line, `\n${lines(b)}`].map((part) => Buffer.from(part)))
  expect(await read(saved('cases.jsonl', content))).toMatchObject({
    found: ['a@1', 'b@3'],
    errors: [expect.stringMatching(message)],
  })
})

test('a broken array gives the cases before the fault, and its line', async () => {
  const { found, errors } = await read(saved('cases.json', `[\n${JSON.stringify(a)},\n{"text": oops}\n]`))
  expect(found).toEqual(['a@2'])
  expect(errors).toEqual([expect.stringMatching(/^:3: not valid JSON/)])
})

test('a UTF-16 file gets one message that names the cause', async () => {
  const { errors } = await read(saved('cases.jsonl', Buffer.from(`\uFEFF${lines(a, b)}`, 'utf16le')))
  expect(errors).toEqual([':1: not UTF-8 text; save it as UTF-8'])
})

test('a folder is read in order of name, at any depth, without its other files', async () => {
  const folder = scratch({ 'z.JSONL': lines(b), 'deep/er/x.json': lines(a), 'README.md': '#', '.hidden.jsonl': '?' })
  expect(await read(folder)).toMatchObject({ found: ['a@1', 'b@1'], errors: [] })
})

test('a hand-written case starts in content, and a recording keeps its guess', async () => {
  const { cases } = await read(saved('cases.jsonl', lines(a, { ...a, version: 1 }, { ...a, assume: 'reasoning' })))
  expect(cases.map(({ options }) => options.startsIn)).toEqual(['content', undefined, undefined])
})

test.each(fakeEngineNames)("a capture of %s's stream gives its deltas and finish reason", async (engine) => {
  const turn = { chunks: ['<think>', 'Hm', '</think>', 'Yes'], finishReason: 'length' }
  const path = saved('out.txt', `HTTP/1.1 200 OK\r\n\r\n${engineFrames(turn, { engine }).join('')}`)
  expect(await read(path, { model: 'Qwen/Qwen3-8B' })).toMatchObject({ cases: [turn], errors: [] })
})

test('captures appended to one file are a case each', async () => {
  const content = ['one', 'two'].flatMap((text) => engineFrames({ text })).join('')
  const { cases } = await read(saved('out.sse', content), { format: 'qwen3' })
  expect(cases.map(({ text }) => text)).toEqual(['one', 'two'])
})

test('a capture that breaks gives its text so far, and the line', async () => {
  const content = engineFrames({ chunks: ['a', 'b'], failure: { kind: 'garbage', after: 1 } }).join('')
  const { cases, errors } = await read(saved('out.sse', content), { format: 'qwen3' })
  expect(cases).toMatchObject([{ text: 'a', finishReason: 'length' }])
  expect(errors).toEqual([expect.stringMatching(/^:5: .*broken frame/)])
})
