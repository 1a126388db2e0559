import { envelope } from '../src/bodies/index.ts'
import { defineFormat } from '../src/format/index.ts'

/** For a model that was taught no calls, and is told of these in its prompt. They are the ones most often seen in
 *  training text. The turns and stop tokens are the common ones, for a model of which nothing else is known.
 *    …\n<tool_call>\n{"name": "f", "arguments": {"n": 3}}\n</tool_call> */
export const plain = defineFormat({
  id: 'plain',
  turn: [
    '<|im_start|>assistant',
    '<start_of_turn>model',
    '<|start_header_id|>assistant<|end_header_id|>',
    '<|assistant|>',
    '[/INST]',
  ],
  stops: ['<|im_end|>', '<end_of_turn>', '<|eot_id|>', '<|end|>', '<|endoftext|>', '<|end_of_text|>', '<eos>'],
  newTurn: ['<tool_response'],
  reasoning: { open: '<think>\n', close: '\n</think>\n\n', doubtful: true },
  call: { before: '\n', separator: '\n', open: '<tool_call>\n', close: '\n</tool_call>', body: envelope() },
})

/** How a tool's result is written for such a model. */
export const plainResult = { open: '<tool_response name="{name}">\n', close: '\n</tool_response>' }
