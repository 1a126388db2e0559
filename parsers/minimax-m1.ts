import { envelope } from '../src/bodies/index.ts'
import { defineFormat } from '../src/format/index.ts'
import { THINK } from './shared.ts'

/** MiniMax-M1: a JSON object on each line.
 *    <think>\n…\n</think>\n\n…<tool_calls>\n{"name": "f", "arguments": {"n": 3}}\n</tool_calls><end_of_sentence> */
export const minimaxM1 = defineFormat({
  id: 'minimax-m1',
  turn: '<beginning_of_sentence>ai name=assistant',
  stops: ['<end_of_sentence>'],
  newTurn: ['<beginning_of_sentence>'],
  controls: ['<beginning_of_sentence>', '<begin_of_document>'],
  reasoning: THINK,
  section: { open: '<tool_calls>\n', close: '\n</tool_calls>' },
  call: { separator: '\n', open: '', close: '', body: envelope() },
  thinking: {},
})
