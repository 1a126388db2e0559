import { tagged } from '../src/bodies/index.ts'
import { defineFormat } from '../src/format/index.ts'

/** Seed-OSS: tags like Qwen3-Coder's, but no line break wraps a value, and non-strings are written as Python prints them.
 *    <seed:think>…</seed:think>\n…\n\n<seed:tool_call>\n<function=f>\n<parameter=o>{'k': True}</parameter>\n</function>\n</seed:tool_call> */
export const seedOss = defineFormat({
  id: 'seed-oss',
  turn: '<seed:bos>assistant',
  stops: ['<seed:eos>'],
  newTurn: ['<seed:bos>'],
  controls: ['<seed:bos>', '<seed:pad>'],
  reasoning: { open: '<seed:think>', close: '</seed:think>\n' },
  call: {
    before: '\n\n',
    separator: '\n',
    open: '<seed:tool_call>\n<function={name}>\n',
    close: '\n</function>\n</seed:tool_call>',
    bare: '<function={name}>\n',
    body: tagged({
      open: '<parameter={key}>',
      close: '</parameter>',
      separator: '\n',
      bent: { close: ['</para{any}>'] },
      values: 'python',
    }),
  },
  thinking: { toggles: { thinking_budget: [0, -1] } },
})
