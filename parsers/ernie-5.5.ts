import { tagged } from '../src/bodies/index.ts'
import { defineFormat } from '../src/format/index.ts'
import { ENABLE_THINKING } from './shared.ts'

/** ERNIE 5.5: one section of invokes.
 *    …</ernie:think>…<ernie:tool_call>\n<invoke name="f">\n<parameter name="n">3</parameter>\n</invoke>\n</ernie:tool_call> */
export const ernie55 = defineFormat({
  id: 'ernie-5.5',
  turn: '<|ernie:im_start|>assistant',
  stops: ['<|ernie:im_end|>'],
  newTurn: ['<|ernie:im_start|>'],
  controls: ['<|ernie:im_start|>'],
  startsIn: 'reasoning',
  reasoning: { open: '<ernie:think>', close: '</ernie:think>' },
  section: { open: '\n<ernie:tool_call>\n', close: '\n</ernie:tool_call>' },
  call: {
    separator: '\n',
    open: '<invoke name="{name}">\n',
    close: '\n</invoke>',
    body: tagged({ open: '<parameter name="{key}">', close: '</parameter>', separator: '\n' }),
  },
  thinking: { ...ENABLE_THINKING, opensAfter: ['user', 'tool'] },
})
