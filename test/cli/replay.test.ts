import { once } from 'node:events'
import { readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import OpenAI from 'openai'
import { describe, expect, test } from 'vitest'
import { engineFrames } from '../../src/replay/index.ts'
import { lines, saved, scratch, start, unbraid } from './run.ts'

const good = { id: 'good', format: 'qwen3', text: '<think>Hm.</think>Six.', expect: { content: 'Six.' } }
const bad = { id: 'bad', format: 'glm-4.7', text: 'Five <&>\u001b[2J', expect: { content: 'Six.' } }

test('a failure gives status 1, with its id, place, diff and a table', () => {
  const { status, stdout } = unbraid(['replay', saved('cases.jsonl', lines(good, bad))])
  expect(status).toBe(1)
  expect(stdout).toMatch(/FAIL bad \(.*cases\.jsonl:2\).*- "Six\.".*\+ "Five/s)
  expect(stdout).toMatch(/glm-4\.7 +0 +1\nqwen3 +1 +0\n\n1 passed, 1 failed/)
  expect(stdout).not.toContain('\u001b')
})

test('a broken line or a missing file gives status 2, after the other cases have run', () => {
  const { status, stdout, stderr } = unbraid(['replay', 'missing.jsonl', '-'], `{oops\n${lines(good, bad)}`)
  expect(status).toBe(2)
  expect(stderr).toMatch(/^unbraid: missing\.jsonl: no such file.*\nunbraid: standard input:1: not valid JSON.*\n$/)
  expect(stdout).toContain('1 passed, 1 failed')
})

test('filters pick cases, and picking none gives status 2', () => {
  const run = (...flags: string[]) => unbraid(['replay', ...flags], lines(good, bad))
  expect(run('--format', 'Hermes')).toMatchObject({ status: 0, stdout: expect.stringContaining('1 passed') })
  expect(run('--id', 'b*d')).toMatchObject({ status: 1, stdout: expect.stringContaining('0 passed') })
  expect(run('--id', 'other')).toMatchObject({ status: 2, stderr: expect.stringContaining('no case found') })
})

test('reports in JSON and JUnit', () => {
  const junit = join(scratch(), 'report.xml')
  const report = JSON.parse(unbraid(['replay', '--json', '--junit', junit], `${lines(good, bad)}?`).stdout)
  expect(report).toMatchObject({
    passed: 1,
    failed: 1,
    formats: { qwen3: { passed: 1, failed: 0 } },
    failures: [{ id: 'bad', line: 2, kind: 'expectation', differences: [{ field: 'content', actual: bad.text }] }],
    errors: [expect.stringContaining(':3:')],
  })
  const xml = readFileSync(junit, 'utf8')
  expect(xml).toMatch(
    /^<\?xml.*<testsuite .*tests="3" failures="1" errors="1".*Five &#60;&#38;&#62;.*<\/testsuites>\n$/s,
  )
})

describe('--update', () => {
  const call = JSON.stringify('<tool_call>{"name": "f", "arguments": {"n":\n9007199254740993}}</tool_call>')

  test('writes what is missing or unmet, and keeps every other byte', () => {
    const kept = `\uFEFF{ "format": "qwen3", "text": "a", "expect": {"content": " a"} }\r\n\r\n{broken\r\n`
    const missing = `{"ticket": 12345678901234567890, "format": "qwen3", "text": ${call}`
    const unmet = '{"format": "qwen3", "expect": {"why": 1.0, "content": "old"}, "text": "new"}'
    const path = saved('cases.jsonl', `${kept}${missing}}\r\n${unmet}`)
    expect(unbraid(['replay', '--update', path]).stdout).toMatch(/wrote 2 expectations.*3 passed, 0 failed/s)
    expect(readFileSync(path, 'utf8')).toBe(
      `${kept}${missing},"expect":{"reasoning":"","content":"","toolCalls":[{"name":"f","arguments":{"n":9007199254740993}}]}}\r\n` +
        '{"format": "qwen3", "expect": {"why":1.0,"content":"new","reasoning":"","toolCalls":[]}, "text": "new"}',
    )
    expect(readdirSync(dirname(path))).toEqual(['cases.jsonl'])
  })

  test('keeps an array an array, and touches only the picked cases', () => {
    const path = saved('cases.json', JSON.stringify([bad, { ...bad, id: 'other', version: 1 }], null, 2))
    expect(unbraid(['replay', '--update', '--id', 'other', path]).status).toBe(0)
    const updated = { expect: { content: bad.text, finishReason: 'stop' } }
    expect(JSON.parse(readFileSync(path, 'utf8'))).toMatchObject([bad, updated])
  })

  test('gives a capture a transcript beside it', () => {
    const path = saved('turn.sse', engineFrames(good).join(''))
    expect(unbraid(['replay', '--update', '--format', 'qwen3', path]).status).toBe(0)
    expect(JSON.parse(readFileSync(`${path}.jsonl`, 'utf8'))).toMatchObject({ version: 1, expect: good.expect })
  })
})

describe('--command', () => {
  const command = (body: string) => {
    const script = `require('node:readline').createInterface({ input: process.stdin }).on('line', (line) => {
      const { format, chunks } = JSON.parse(line), text = chunks.join('')
      ${body}
    })`
    return `"${process.execPath}" "${saved('parser.cjs', script)}"`
  }
  const plain = (text: string, format = 'qwen3') => ({ id: text, format, text, expect: { content: text } })

  test('scores another program, which may skip, fail, die and hang', () => {
    const parser = command(`
      if (text === 'die') process.exit(3)
      if (text === 'hang') return
      const answer = format === 'harmony' ? { skip: true } : text === 'refuse' ? { error: 'cannot' } : { content: text }
      console.log(JSON.stringify(answer))`)
    const cases = lines(plain('a'), plain('b', 'harmony'), plain('refuse'), plain('die'), plain('hang'), plain('c'))
    const { status, stdout } = unbraid(['replay', '--command', parser, '--timeout', '3'], cases)
    expect(stdout).toMatch(/cannot.*status 3.*no answer in 3 s.*2 passed, 3 failed, 1 skipped/s)
    expect(status).toBe(1)
  })

  test("keeps the digits of the program's numbers", () => {
    const parser = command(`console.log('{"toolCalls": [{"name": "f", "arguments": {"n": 9007199254740993}}]}')`)
    const line = '{"format": "qwen3", "text": "x", "expect": {"toolCalls": [{"arguments": {"n": 9007199254740993}}]}}'
    expect(unbraid(['replay', '--command', parser], line).status).toBe(0)
  })

  test('a command that never answers is bad usage', () => {
    const { status, stderr } = unbraid(['replay', '--command', 'exit 7'], lines(good))
    expect([status, stderr]).toEqual([2, 'unbraid: exit 7: the command ended without an answer (status 7)\n'])
  })
})

test('--serve plays the cases in turn to a real client, or the one that it names', async () => {
  const path = saved('cases.jsonl', lines({ format: 'qwen3', chunks: ['a', 'bc'] }, good, bad))
  const [banner] = await once(start(['replay', '--serve', path, '--engine', 'sglang', '--port', '0']).stdout, 'data')
  const client = new OpenAI({ apiKey: 'none', baseURL: banner.match(/http\S+/)[0] })
  const deltas = async (model: string) => {
    const stream = await client.chat.completions.create({ model, messages: [], stream: true })
    const texts = []
    for await (const { choices } of stream) texts.push(choices[0].delta.content)
    return texts.filter(Boolean)
  }
  expect(await deltas('any')).toEqual(['a', 'bc'])
  expect((await deltas('bad')).join('')).toBe(bad.text)
  expect((await deltas('any')).join('')).toBe(good.text)
})

test.each(['{', '[{"id": 1}]', '['])('a first line of %s spares the cases after it', (first) => {
  const { status, stdout, stderr } = unbraid(['replay'], `${first}\n${lines(good, good)}`)
  expect([status, stderr]).toEqual([2, expect.stringMatching(/^unbraid: standard input:1: .*\n$/)])
  expect(stdout).toContain('2 passed')
})

test("a call expected in OpenAI's shape is refused, since it would judge nothing", () => {
  const toolCalls = [{ type: 'function', function: { name: 'f', arguments: '{}' } }]
  const { status, stderr } = unbraid(['replay'], lines({ ...good, expect: { toolCalls } }))
  expect([status, stderr]).toEqual([2, expect.stringContaining('expect.toolCalls[0].function: write "name"')])
})

test('an empty expectation counts as none, and --update fills it', () => {
  const path = saved('cases.jsonl', lines({ ...good, expect: { note: 'kept' } }))
  unbraid(['replay', '--update', path])
  expect(JSON.parse(readFileSync(path, 'utf8')).expect).toMatchObject({ note: 'kept', content: 'Six.' })
})

test('--format may be repeated, and is named when it leaves no case', () => {
  expect(unbraid(['replay', '-f', 'qwen3', '-f', 'glm-4.7'], lines(good, bad)).stdout).toContain('1 passed, 1 failed')
  expect(unbraid(['replay', '-f', 'harmony'], lines(good)).stderr).toContain('no case found for --format harmony')
})

test('a capture can be updated twice', () => {
  const args = ['replay', '--update', '-f', 'qwen3', saved('turn.sse', engineFrames(good).join(''))]
  expect([unbraid(args).status, unbraid(args).status]).toEqual([0, 0])
})

test.each([
  ['replay', '--junit'],
  ['inspect', '--html'],
])('%s %s never writes over a transcript', (command, flag) => {
  const path = saved('cases.jsonl', lines(good))
  expect(unbraid([command, flag, path], lines(good)).status).toBe(2)
  expect(readFileSync(path, 'utf8')).toBe(lines(good))
})

test.each([
  ['llama-3', '{"name": "say", "parameters": {"text": "hi"}}'],
  ['mistral', '[TOOL_CALLS]say[ARGS]{"text": "hi"}'],
  ['pythonic', '[say(what={"text": "hi"})]'],
  ['qwen3', 'So:\ndata: {}\n{"text": "hi"}\n<tool_call>{"name": "say", "arguments": {}}</tool_call>'],
])('inspect takes %s output that looks like a transcript for raw output', (format, output) => {
  const { status, stdout } = unbraid(['inspect', '-f', format], output)
  expect([status, stdout]).toEqual([0, expect.stringContaining('── call say')])
})

test('a case that cannot even be compared fails alone', () => {
  const text = '<tool_call>{"name": "f", "arguments": {}}</tool_call>'
  const toolCalls = [{ arguments: '['.repeat(50_000) + ']'.repeat(50_000) }]
  const { status, stdout } = unbraid(['replay'], lines({ format: 'qwen3', text, expect: { toolCalls } }, good))
  expect([status, stdout]).toEqual([1, expect.stringContaining('1 passed, 1 failed')])
})
