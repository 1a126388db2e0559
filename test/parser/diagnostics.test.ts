import { readFileSync } from 'node:fs'
import { expect, it } from 'vitest'
import { codesOf, read } from './support.ts'

const json = (text) => `<tool_call>\n${text}\n</tool_call>`
const xml = (text) => `<tool_call>\n<function=run>\n${text}\n</function>\n</tool_call>`
const call = json('{"name": "ping", "arguments": {}}')
const cut = { finishReason: 'length' }

/** For each code, outputs that give it and no other. */
const CAUSES = {
  'bent-markup': [
    ['qwen3', call.replace('\n</tool_call>', '')],
    ['qwen3', json('{"name": "run", "arguments": {"text": "a\nb"}}')],
    ['qwen3', `${call}\n</tool_call>`],
    ['qwen3-coder', '<function=ping>\n</function>'],
    ['qwen3-coder', xml('<parameter=text>\na\n<parameter=count>\n1\n</parameter>')],
    ['kimi-k3', 'a<|open|>response<|sep|>b<|close|>response<|sep|>', { startsIn: 'reasoning' }],
    ['pythonic', '<|tool_call_start|>[run(text=a)]<|tool_call_end|>'],
  ],
  'call-as-text': [['qwen3', '{"name": "ping", "arguments": {}}']],
  'call-in-reasoning': [
    ['qwen3', `<think>So ${call}`],
    ['qwen3', `So ${call}</think>`, { assume: 'content' }],
  ],
  'cut-call': [
    ['qwen3', '<tool_call>\n{"name": "run", "arguments": {"text": "a', cut],
    ['qwen3-coder', '<tool_call>\n<function=ru', cut],
  ],
  'draft-call': [['qwen3', `<think>So ${call}</think>No.`]],
  'dropped-call': [
    ['qwen3', call, { toolChoice: 'none' }],
    ['qwen3', call + call, { maxCalls: 1 }],
    ['mistral', '[TOOL_CALLS]ping[ARGS]{}', { tools: [] }],
  ],
  'invalid-arguments': [
    ['qwen3', json('{"name": "run", "arguments": {"count": 1 2}}')],
    ['qwen3-coder', xml('<parameter=tags>\n["a" "b"]\n</parameter>')],
  ],
  'limit-exceeded': [
    ['qwen3', json('{"name": "run", "arguments": {"at": {}}}'), { limits: { depth: 1 } }],
    ['qwen3', call + call, { limits: { calls: 1 } }],
  ],
  'missing-call': [['qwen3', 'No.', { toolChoice: 'required' }]],
  'quoted-call': [['qwen3', `Write \`${call}\`.`]],
  'run-on': [['qwen3', `Hi<|im_end|>\n<|im_start|>assistant\n${call}`]],
  'skipped-text': [
    ['qwen3', json('{"name": "ping", "arguments": {}} done')],
    ['qwen3-coder', xml('well\n<parameter=text>\na\n</parameter>')],
  ],
  'stripped-tokens': [['harmony', 'analysisSo.assistantfinalHi']],
  'type-mismatch': [['qwen3-coder', xml('<parameter=count>\ntwo\n</parameter>')]],
  'undeclared-tool': [['qwen3', json('{"name": "wipe", "arguments": {}}')]],
}

for (const [code, causes] of Object.entries(CAUSES))
  it.each(causes)(`reports ${code} in %s for %j`, (format, text, options) => {
    expect(codesOf(read(format, text, options))).toEqual([code])
  })

it('has a cause for every code that the docs give the parser', () => {
  const page = readFileSync(new URL('../../docs/diagnostics.md', import.meta.url), 'utf8')
  const table = page.split('\n\n').find((block) => block.startsWith('| Code |'))
  expect(table.match(/(?<=^\| `)[\w-]+/gm)).toEqual(Object.keys(CAUSES))
})
