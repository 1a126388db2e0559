import { join } from 'node:path'
import { expect, test } from 'vitest'
import { scratch, unbraid } from './run.ts'

const call = '<tool_call>\n<function=f>\n<parameter=text>\na\nb\n</parameter>\n</function>\n</tool_call>'

test.each([
  ['CRLF', call.replaceAll('\n', '\r\n'), 'a\nb', /every line ends in CRLF/],
  ['CR', call.replaceAll('\n', '\r'), 'a\nb', /every line ends in CR,/],
  ['mixed line ends', call.replace('a\nb', 'a\r\nb'), 'a\r\nb', /more than one way/],
])('a file of raw output with %s is read, with a note', (_, text, value, note) => {
  const file = join(scratch({ 'turn.txt': text }), 'turn.txt')
  const { stdout, stderr } = unbraid(['parse', file, '--format', 'qwen3-coder', '--json'])
  expect(JSON.parse(JSON.parse(stdout).toolCalls[0].arguments)).toEqual({ text: value })
  expect(stderr).toMatch(note)
})
