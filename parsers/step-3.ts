import { tagged } from '../src/bodies/index.ts'
import { defineFormat } from '../src/format/index.ts'
import { THINK } from './shared.ts'

const invoke = 'function<｜tool_sep｜><steptml:invoke name="{name}">'

/** Step-3: the prompt always opens reasoning, and values other than strings are Python's. The bars are U+FF5C.
 *    …</think>…<｜tool_calls_begin｜>\n<｜tool_call_begin｜>\nfunction<｜tool_sep｜><steptml:invoke name="f">
 *    <steptml:parameter name="n">3</steptml:parameter></steptml:invoke><｜tool_call_end｜>\n<｜tool_calls_end｜> */
export const step3 = defineFormat({
  id: 'step-3',
  turn: '<|BOT|>assistant',
  stops: ['<|EOT|>', '<｜end▁of▁sentence｜>'],
  newTurn: ['<|BOT|>'],
  controls: ['<|BOT|>'],
  reserved: ['<｜tool_calls_begin｜>', '<｜tool_call_begin｜>'],
  startsIn: 'reasoning',
  reasoning: THINK,
  section: { open: '<｜tool_calls_begin｜>\n', close: '\n<｜tool_calls_end｜>' },
  call: {
    separator: '\n',
    open: `<｜tool_call_begin｜>\n${invoke}`,
    close: '</steptml:invoke><｜tool_call_end｜>',
    // The template misspells the opener when it writes earlier calls, and so may the model.
    bent: {
      open: [`<｜tool_call_begin>\n${invoke}`, `<｜tool_call_begin>｜>\n${invoke}`],
      close: ['</steptml:invoke>', '<｜tool_call_end｜>'],
    },
    body: tagged({ open: '<steptml:parameter name="{key}">', close: '</steptml:parameter>', values: 'python' }),
  },
  thinking: {},
  request: { specialMarkers: true },
})
