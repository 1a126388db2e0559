import { spawnSync } from 'node:child_process'
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { wrapStream } from '../../src/index.ts'
import { createRecorder, engineFrames, replay } from '../../src/replay/index.ts'
import { saved, scratch } from '../cli/run.ts'

const call = '<tool_call>\n{"name": "f", "arguments": {"n": 9007199254740993}}\n</tool_call>'
const stream = (turn, options) =>
  new Response(wrapStream(new Response(engineFrames(turn).join('')).body, { format: 'qwen3', ...options })).text()
const fileIn = (folder: string) => join(folder, readdirSync(folder)[0])
const casesIn = (folder: string) =>
  readFileSync(fileIn(folder), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))

test('recorded turns replay to the same message, and fail once altered', async () => {
  const folder = scratch()
  const record = createRecorder(folder)
  await Promise.all([
    stream({ text: `<think>Hm.</think>${call}` }, { record }),
    stream({ text: 'Hm.</think>Six.' }, { record, assume: 'content' }),
    stream({ text: 'One. END Two.' }, { record, stop: ['END'] }),
    stream({ text: call }, { record, toolChoice: 'none' }),
    stream({ text: '[{"name": "f", "parameters": {}}]' }, { record, jsonCalls: true }),
    stream({ text: call.slice(0, 50), finishReason: 'length' }, { record }),
  ])
  await record.flush()
  expect(await replay(folder)).toMatchObject({ passed: 6, failed: 0 })

  writeFileSync(fileIn(folder), readFileSync(fileIn(folder), 'utf8').replace('"content":"Six."', '"content":"Six. "'))
  expect(await replay(folder)).toMatchObject({ passed: 5, failed: 1 })
})

test("a turn is recorded though a tool's schema holds a large integer", async () => {
  const folder = scratch()
  const record = createRecorder(folder)
  const parameters = { properties: { n: { type: 'integer', maximum: 2n ** 63n - 1n } } }
  await stream({ text: call }, { record, tools: [{ type: 'function', function: { name: 'f', parameters } }] })
  await record.flush()
  expect(readFileSync(fileIn(folder), 'utf8')).toContain('"maximum":9223372036854775807')
  expect(await replay(folder)).toMatchObject({ passed: 1, failed: 0 })
})

test('a recording holds the exact deltas, and none of the conversation', async () => {
  const folder = scratch()
  const record = createRecorder(folder)
  const prompt = '<|im_start|>user\nmy secret<|im_end|>\n<|im_start|>assistant\n<think>\n'
  await stream({ chunks: ['H', 'm.</th', 'ink>Six.'] }, { record, prompt })
  await record.flush()
  expect(casesIn(folder)).toMatchObject([
    { version: 1, chunks: ['H', 'm.</th', 'ink>Six.'], expect: { reasoning: 'Hm.' } },
  ])
  expect(readFileSync(fileIn(folder), 'utf8')).not.toContain('secret')
})

test.each([
  ['diagnostics', call.replace('}}', ',}}')],
  [({ message }) => message.content === 'Keep me.', 'Keep me.'],
])('only the wanted turns are kept: %s', async (only, text) => {
  const folder = scratch()
  const record = createRecorder(folder, { only })
  await stream({ text: 'Fine.' }, { record })
  await stream({ text }, { record })
  await record.flush()
  expect(casesIn(folder).map(({ chunks }) => chunks.join(''))).toEqual([text])
})

test('a failed write is reported, spares the stream, and is not the last', async () => {
  const folder = join(scratch(), 'turns')
  const errors: Error[] = []
  const record = createRecorder(folder, { onError: (error) => errors.push(error) })
  rmSync(folder, { recursive: true })
  writeFileSync(folder, 'in the way')
  expect(await stream({ text: 'Lost' }, { record })).toContain('Lost')
  await record.flush()
  expect(errors).toMatchObject([{ message: expect.stringContaining('not recorded') }])
  rmSync(folder)
  await stream({ text: 'Kept' }, { record })
  await record.flush()
  expect(casesIn(folder)).toMatchObject([{ chunks: ['Kept'] }])
})

test.runIf(process.platform !== 'win32')('a write that runs out of room leaves no torn line', async () => {
  const folder = scratch()
  const script = `
    import { parse } from 'unbraid'
    import { createRecorder } from 'unbraid/replay'
    const record = createRecorder(process.argv[1], { onError: () => console.log('dropped') })
    for (const text of ['before', 'x'.repeat(20000), 'after']) {
      const options = { format: 'qwen3' }
      record({ options, chunks: [text], finishReason: 'stop', message: parse(text, options) })
      await record.flush()
    }`
  const limited = ['-c', 'ulimit -f 8; exec "$@"', 'sh', process.execPath, '--input-type=module', '-e', script, folder]
  expect(spawnSync('sh', limited, { encoding: 'utf8' }).stdout).toBe('dropped\n')
  expect(casesIn(folder)).toMatchObject([{ chunks: ['before'] }, { chunks: ['after'] }])
})

test('a folder that cannot be made is refused at once', () => {
  expect(() => createRecorder(join(saved('file', ''), 'turns'))).toThrow(/turns: not a directory/)
})
