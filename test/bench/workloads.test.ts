import { describe, expect, test } from 'vitest'
import { realDeltas } from '../../bench/tokenizer.mjs'
import { mainFormats } from '../../parsers/index.ts'
import { textSets } from '../../src/cli/bench/texts.ts'
import { cellsOf, consume, isRight, messageOf } from '../../src/cli/bench/time.ts'
import { cutIntoTokens, splitAtMarkers } from '../../src/cli/bench/tokens.ts'
import { prepare, spell, workloads } from '../../src/cli/bench/workloads.ts'

const small = workloads.filter((workload) => !workload.tenTimes)
const named = (name) => workloads.find((workload) => workload.name === name)
const formatOf = (id) => mainFormats.find((format) => format.id === id)

describe.each(Object.entries(textSets))('the %s texts', (_, texts) => {
  const known = new Map()
  const realCut = (text) => known.get(text) ?? known.set(text, realDeltas(text)).get(text)

  test.each(mainFormats)('are cut for $id as the real tokenizer cuts them (if not, run bench/cuts.mjs)', (format) => {
    for (const workload of small) {
      const text = spell(format, workload, texts).text
      // The rest only repeats these lines.
      const sample = text.length > 3000 ? text.slice(0, text.indexOf(' ', 2500)) : text
      const real = splitAtMarkers(format, sample).flatMap((part, place) => (place % 2 ? part : realCut(part)))
      expect(cutIntoTokens(format, sample), workload.name).toEqual(real)
    }
  })
})

test.each(mainFormats)('the workloads parse as expected in $id', (format) => {
  for (const { workload, size, turns } of cellsOf(format, small, ['token', 'whole'], textSets.tuning)) {
    const message = messageOf(turns[0])
    expect(isRight(turns[0], message), `${workload}, ${size}`).toBe(true)
    expect(message.diagnostics).toEqual([])
  }
})

test('the held-out texts share no line with the tuning texts', () => {
  const linesOf = ({ short, ...lists }) => [...Object.values(short), ...Object.values(lists).flat()]
  const tuning = new Set(linesOf(textSets.tuning))
  expect(linesOf(textSets['held-out']).filter((line) => tuning.has(line))).toEqual([])
})

test('a timed run reads all of the output', () => {
  const delivery = prepare(formatOf('qwen3'), named('english'), textSets.tuning)
  for (const size of ['token', 'whole']) {
    const { reasoning, content } = delivery(size).expect
    expect(consume(delivery(size))).toBe(reasoning.length + content.length)
  }
})

test('a message that differs is not right', () => {
  const turn = prepare(formatOf('qwen3'), named('calls'), textSets.tuning)('token')
  const message = messageOf(turn)
  expect(isRight(turn, { ...message, content: '</think>' })).toBe(false)
  expect(isRight(turn, { ...message, toolCalls: message.toolCalls.slice(1) })).toBe(false)
  expect(
    isRight(turn, { ...message, toolCalls: message.toolCalls.map((call) => ({ ...call, arguments: '{}' })) }),
  ).toBe(false)
})

test.each([
  ['qwen3-coder', ['<think>', '<tool_call>', '</tool_call>'], ['<function=', '</parameter>', '</function>']],
  ['glm-4.7', ['<arg_key>', '</arg_value>'], []],
  ['deepseek-v3.2', ['｜DSML｜', '</think>'], ['</｜DSML｜invoke>']],
  ['kimi-k3', ['<|open|>', '<|sep|>'], ['<|open|>think<|sep|>']],
  ['gemma-4', ['<|"|>', '<|channel>', '<tool_call|>'], []],
  ['minimax-m2', ['<minimax:tool_call>'], ['</invoke>']],
  ['minimax-m3', [']<]minimax[>[', '<tool_call>', '</mm:think>'], ['</invoke>']],
  ['mistral', ['[THINK]', '[TOOL_CALLS]', '[ARGS]'], []],
])('markers of %s are single deltas only where its vocabulary has them', (id, single, spelledOut) => {
  const { deltas } = prepare(formatOf(id), named('calls'), textSets.tuning)('token')
  expect(deltas).toEqual(expect.arrayContaining(single))
  for (const marker of spelledOut) {
    expect(deltas.join('')).toContain(marker)
    expect(deltas).not.toContain(marker)
  }
})
