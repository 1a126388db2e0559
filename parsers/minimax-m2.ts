import { tagged } from '../src/bodies/index.ts'
import { defineFormat } from '../src/format/index.ts'

/** MiniMax-M2: one section of invokes. No line break wraps a value, and the prompt always opens reasoning.
 *    …\n</think>\n\n…\n<minimax:tool_call>\n<invoke name="f">\n<parameter name="n">3</parameter>\n</invoke>\n</minimax:tool_call>[e~[ */
export const minimaxM2 = defineFormat({
  id: 'minimax-m2',
  aliases: ['minimax', 'minimax_m2_append_think', 'minimax-append-think'],
  turn: ']~b]ai',
  stops: ['[e~['],
  newTurn: [']~b]', ']~!b['],
  controls: [']~b]', ']~!b['],
  startsIn: 'reasoning',
  reasoning: { open: '<think>\n', close: '\n</think>\n\n' },
  section: { open: '\n<minimax:tool_call>\n', close: '\n</minimax:tool_call>' },
  call: {
    separator: '\n',
    open: '<invoke name="{name}">\n',
    close: '\n</invoke>',
    body: tagged({ open: '<parameter name="{key}">', close: '</parameter>', separator: '\n', xgrammar: 'minimax_xml' }),
  },
  thinking: {},
})
