import { json } from '../src/bodies/index.ts'
import { type CallSyntax, defineFormat } from '../src/format/index.ts'
import { arrayOfCalls, ENABLE_THINKING } from './shared.ts'

const fenced: CallSyntax = {
  section: { open: '<tool_calls>', close: '</tool_calls>' },
  call: {
    separator: '\n',
    open: '<tool_call>{name}\n```json\n',
    close: '\n```</tool_call>',
    bent: { open: ['<tool_call>{name}\n```\n', '<tool_call>{name}'], close: ['</tool_call>'] },
    body: json(),
  },
}
const listed = arrayOfCalls('<tool_calls>', '</tool_calls>')

/** Hunyuan-A13B: the calls stand inside the answer, whose markers the model may leave out.
 *    <think>\n…\n</think>\n<answer>\n…<tool_calls>[{"name": "f", "arguments": {"n": 3}}]</tool_calls>\n</answer><|eos|> */
export const hunyuanA13b = defineFormat({
  id: 'hunyuan-a13b',
  turn: ['<|extra_0|>', '<｜hy_Assistant｜>'],
  stops: ['<|eos|>', '<|endoftext|>', '<｜hy_place▁holder▁no▁2｜>'],
  newTurn: ['<|startoftext|>', '<｜hy_User｜>', '<tool_responses>'],
  controls: ['<|startoftext|>', '<|extra_0|>', '<|extra_4|>', '<｜hy_User｜>', '<｜hy_Assistant｜>'],
  reasoning: { open: '<think>\n', close: '\n</think>\n' },
  content: { open: '<answer>\n', close: '\n</answer>', calls: 'inside', optional: true },
  ...listed,
  otherCalls: [fenced],
  thinking: ENABLE_THINKING,
})

/** The dense models, 0.5B to 7B: <tool_calls><tool_call>f\n```json\n{"n": 3}\n```</tool_call></tool_calls> */
export const hunyuanDense = defineFormat({ ...hunyuanA13b, variant: 'hunyuan-dense', ...fenced, otherCalls: [listed] })
