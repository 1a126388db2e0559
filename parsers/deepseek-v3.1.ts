import { json } from '../src/bodies/index.ts'
import { defineFormat } from '../src/format/index.ts'

const section = { open: '<｜tool▁calls▁begin｜>', close: '<｜tool▁calls▁end｜>' }

/** DeepSeek V3.1: a name and bare JSON. The bars are U+FF5C and the low lines U+2581, not ASCII.
 *    …</think>…<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>f<｜tool▁sep｜>{"n": 3}<｜tool▁call▁end｜><｜tool▁calls▁end｜> */
export const deepseekV31 = defineFormat({
  id: 'deepseek-v3.1',
  aliases: ['deepseek31'],
  // After a tool's result there is no assistant header.
  turn: ['<｜Assistant｜>', '<｜tool▁output▁end｜>', '<｜tool▁outputs▁end｜>'],
  stops: ['<｜end▁of▁sentence｜>'],
  newTurn: ['<｜begin▁of▁sentence｜>', '<｜User｜>', '<｜tool▁output{any}｜>', '<function_results>'],
  controls: ['<｜begin▁of▁sentence｜>', '<｜User｜>', '<｜Assistant｜>', '<｜tool▁output{any}｜>'],
  reserved: ['<｜tool▁calls▁begin｜>', '<｜tool▁call▁begin｜>'],
  reasoning: { open: '<think>', close: '</think>' },
  section,
  call: {
    open: '<｜tool▁call▁begin｜>{name}<｜tool▁sep｜>',
    close: '<｜tool▁call▁end｜>',
    bent: { open: ['<｜tool▁call▁begin｜>{name}'] },
    body: json(),
  },
  otherCalls: [
    {
      section,
      call: {
        open: '<｜tool▁call▁begin｜>function<｜tool▁sep｜>{name}\n```json\n',
        close: '\n```<｜tool▁call▁end｜>',
        body: json(),
      },
      readOnly: true,
    },
  ],
  thinking: {
    toggles: { thinking: [false, true], enable_thinking: [false, true], thinking_mode: ['chat', 'thinking'] },
    byDefault: 'off',
    opensAfter: ['user'],
  },
  request: { specialMarkers: true },
})
