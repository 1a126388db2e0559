import { envelope } from '../src/bodies/index.ts'
import { type Call, defineFormat, type OtherCalls } from '../src/format/index.ts'
import { objectBetween } from './shared.ts'

const call = objectBetween('<tool_call>', '</tool_call>')

/** Qwen3, Qwen2.5 and Hermes: each call is one JSON object.
 *    <think>\n…\n</think>\n\n…\n<tool_call>\n{"name": "f", "arguments": {"n": 3}}\n</tool_call><|im_end|> */
export const qwen3 = defineFormat({
  id: 'qwen3',
  aliases: ['hermes', 'qwen', 'qwen25', 'qwen3-thinking', 'qwen3_json', 'granite4', 'trinity', 'ripple', 'holo2'],
  turn: '<|im_start|>assistant',
  stops: ['<|im_end|>', '<|endoftext|>'],
  newTurn: ['<|im_start|>', '<tool_response>', 'Human:'],
  controls: ['<|im_start|>', '<|end_of_text|>'],
  reasoning: { open: '<think>\n', close: '\n</think>\n\n' },
  call,
  thinking: { toggles: { enable_thinking: [false, true] } },
})

const alone = (call: Omit<Call, 'body'>): OtherCalls => ({
  call: { ...call, body: envelope() },
  readOnly: true,
  alone: true,
})

/** Qwen2.5-Coder was not trained on its template's tags. It writes the JSON bare, in a fence, or in a tag that it makes up. */
export const qwen25Coder = defineFormat({
  ...qwen3,
  variant: 'qwen2.5-coder',
  aliases: [],
  otherCalls: [
    alone({ open: '', close: '', separator: ',' }),
    { ...alone({ open: '', close: '', separator: ',' }), section: { open: '[', close: ']' } },
    alone({ open: '```{any}\n', close: '\n```' }),
    alone({ open: '<{any}>', close: '</{any}>' }),
  ],
})

/** EXAONE 4 has turns of its own, whose brackets changed in 4.5. */
export const exaone = defineFormat({
  ...qwen3,
  variant: 'exaone',
  aliases: [],
  turn: ['[|assistant|]', '<|assistant|>'],
  stops: ['[|endofturn|]', '<|endofturn|>'],
  newTurn: ['[|user|]', '[|tool|]', '[|system|]', '<|user|>', '<|tool|>', '<|system|>'],
  controls: [],
  otherCalls: [{ call: { ...call, open: '<tool_call>', close: '</tool_call>' } }],
})

/** EXAONE Deep has no calls: `…\n</thought>\n\n…[|endofturn|]`. */
export const exaoneDeep = defineFormat({
  ...exaone,
  variant: 'exaone-deep',
  startsIn: 'reasoning',
  reasoning: { open: '<thought>\n', close: '\n</thought>\n\n' },
  call: undefined,
  thinking: {},
})

/** Step3-VL gathers its calls: `<tool_calls>\n<tool_call>\n{…}\n</tool_call>\n</tool_calls>`. */
export const step3Vl = defineFormat({
  ...qwen3,
  variant: 'step3-vl',
  aliases: [],
  startsIn: 'reasoning',
  section: { open: '\n<tool_calls>\n', close: '\n</tool_calls>' },
  call: { ...call, before: '' },
  thinking: {},
})
