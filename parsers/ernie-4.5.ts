import { defineFormat } from '../src/format/index.ts'
import { CHATML_TURNS, ENABLE_THINKING, objectBetween } from './shared.ts'

/** ERNIE 4.5 Thinking: the answer has markers, which the model may leave out.
 *    …\n</think>\n<response>\n…\n</response>\n\n<tool_call>\n{"name": "f", "arguments": {"n": 3}}\n</tool_call> */
export const ernie45 = defineFormat({
  id: 'ernie-4.5',
  turn: [CHATML_TURNS.turn, '\nAssistant: '],
  stops: ['<|im_end|>', '</s>', '<|end_of_sentence|>'],
  newTurn: ['<|im_start|>', '<|begin_of_sentence|>', 'User:'],
  controls: ['<|im_start|>', '<|begin_of_sentence|>'],
  startsIn: 'reasoning',
  reasoning: { open: '<think>\n', close: '\n</think>\n' },
  content: { open: '<response>\n', close: '\n</response>', calls: 'instead', optional: true },
  call: { ...objectBetween('<tool_call>', '</tool_call>'), before: '\n\n' },
  thinking: { ...ENABLE_THINKING, opensAfter: ['user', 'tool'] },
})
