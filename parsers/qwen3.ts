import { envelope } from '../src/bodies/index.ts'
import { defineFormat } from '../src/format/index.ts'

/** Qwen3, Qwen2.5 and Hermes: each call is one JSON object.
 *    <think>\n…\n</think>\n\n…\n<tool_call>\n{"name": "f", "arguments": {"n": 3}}\n</tool_call><|im_end|> */
export const qwen3 = defineFormat({
  id: 'qwen3',
  aliases: ['hermes', 'qwen', 'qwen25', 'qwen3-thinking', 'granite4', 'exaone'],
  turn: '<|im_start|>assistant',
  stops: ['<|im_end|>', '<|endoftext|>'],
  newTurn: ['<|im_start|>', '<tool_response>', 'Human:'],
  controls: ['<|im_start|>', '<|end_of_text|>'],
  reasoning: { open: '<think>\n', close: '\n</think>\n\n' },
  call: { before: '\n', separator: '\n', open: '<tool_call>\n', close: '\n</tool_call>', body: envelope() },
  thinking: { toggles: { enable_thinking: [false, true] } },
})
