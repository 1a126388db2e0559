import { expect, test } from 'vitest'
import { lines, unbraid } from '../cli/run.ts'

const bench = (args, ...cases) => unbraid(['bench', '--rounds', '1', ...args], lines(...cases))

test('a built-in workload is shown as a table', () => {
  const { status, stdout } = bench(['--model', 'Qwen/Qwen3-8B', '--workload', 'short', 'calls'])
  expect(status).toBe(0)
  expect(stdout).toMatch(/^format .* x baseline\nqwen3 +calls( +[\d.]+){5}\nqwen3 +short( +[\d.]+){5}\n$/)
})

test('transcripts are summed by format, in their own chunks, and a wrong message fails', () => {
  const { status, stdout, stderr } = bench(
    ['-', '--json'],
    { format: 'qwen3', chunks: ['One', ' two three'], expect: { content: 'One two three' } },
    { format: 'qwen3', text: 'é b c' },
    { format: 'mistral', text: 'Yes', expect: { content: 'No' } },
  )
  expect(JSON.parse(stdout)).toMatchObject([
    { format: 'qwen3', turns: 2, deltas: 5, bytes: 19, wrong: 0 },
    { format: 'mistral', turns: 1, wrong: 1 },
  ])
  expect(stderr).toContain('mistral, transcripts: 1 of 1 turns')
  expect(status).toBe(1)
})

test.each([
  [['--workload', 'nope'], 'english'],
  [['--format', 'qwen9'], 'qwen3'],
  [['missing.jsonl'], 'missing.jsonl'],
  [['-', '--workload', 'short'], 'not both'],
  [['-'], 'no '],
])('%j is refused in one line', (args, words) => {
  const { status, stderr } = bench(args)
  expect(stderr).toMatch(/^unbraid: .*\n$/)
  expect(stderr).toContain(words)
  expect(status).toBe(2)
})
