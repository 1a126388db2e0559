import { envelope } from '../src/bodies/index.ts'
import { defineFormat } from '../src/format/index.ts'

/** Qwen3, Qwen2.5 and Hermes: each call is one JSON object.
 *    <think>\n…\n</think>\n\n…\n<tool_call>\n{"name": "f", "arguments": {"n": 3}}\n</tool_call><|im_end|> */
export const qwen3 = defineFormat({
  id: 'qwen3',
  aliases: ['hermes', 'qwen', 'qwen25', 'qwen3-thinking', 'granite4', 'exaone'],
  models: [
    { name: 'Qwen3', match: /qwen-?3(?!\.?\d|-?coder|-[568]-\d)/ },
    { name: 'Qwen3 Thinking', match: /qwen-?3-(?![568]-\d).*thinking/, startsIn: 'reasoning', thinking: {} },
    { name: 'Qwen3 Instruct', match: /qwen-?3-(?![568]-\d|coder).*instruct/, thinking: false },
    { name: 'Qwen2.5', match: /qwen-?2[.-]?5(?!\d|b)/, thinking: false },
    { name: 'QwQ', match: /\bqwq/, startsIn: 'reasoning', thinking: {} },
    { name: 'Hermes 2 Pro and 3', match: /hermes-?(2-pro|3)\b/, thinking: false },
    { name: 'Granite 4.0 and 4.1', match: /granite-?4(\.[01])?(?!\.?\d)/, thinking: false },
    { name: 'EXAONE 4', match: /exaone-?4|k-exaone/ },
    { name: 'MiMo-VL, Mellum2, Jamba2 and Baichuan-M3', match: /mimo-vl|mellum-?2|jamba-?2|baichuan-m3/ },
  ],
  template: [/<tool_call>(?:\\n|\s)*\{\\?["'](?:name|arguments)|<tool_call><\/tool_call> XML tags/],
  turn: '<|im_start|>assistant',
  stops: ['<|im_end|>', '<|endoftext|>'],
  newTurn: ['<|im_start|>', '<tool_response>'],
  controls: ['<|im_start|>', '<|end_of_text|>'],
  reasoning: { open: '<think>\n', close: '\n</think>\n\n' },
  call: { before: '\n', separator: '\n', open: '<tool_call>\n', close: '\n</tool_call>', body: envelope() },
  thinking: { toggles: { enable_thinking: [false, true] } },
})
