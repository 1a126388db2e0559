import { expect, test } from 'vitest'
import { parse, renderTurn, resolveFormat } from '../../src/index.ts'

const turn = { reasoning: 'Hm.', content: 'Wait.', toolCalls: [{ name: 'run', arguments: { text: 'a' } }] }

test.each([
  ['deepseek-v3.2', /｜DSML｜/g],
  ['deepseek-v4', /｜DSML｜/g],
  ['deepseek-v4.1', /｜DSML｜/g],
  ['gemma-4', /<\|[\w"]+\|?>|<\w+\|>/g],
  ['kimi-k3', /<\|\w+\|>/g],
])('%s output without its special tokens is kept, and the cure is named once', (id, special) => {
  const format = resolveFormat({ format: id })
  const message = parse(renderTurn(format, turn).replace(special, ''), { format, startsIn: 'content' })

  expect(message.content).toMatch(/Wait\..*run/s)
  expect(message.diagnostics).toEqual([
    { code: 'stripped-tokens', message: expect.stringContaining('skip_special_tokens'), at: expect.any(Object) },
  ])
})
