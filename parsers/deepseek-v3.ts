import { json } from '../src/bodies/index.ts'
import { type Call, defineFormat } from '../src/format/index.ts'
import { deepseekV31 } from './deepseek-v3.1.ts'

/** DeepSeek V3 and R1: V3.1's markers, with the name after the separator and the JSON in a code fence.
 *    …<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>f\n```json\n{"n": 3}\n```<｜tool▁call▁end｜>… */
export const deepseekV3 = defineFormat({
  ...deepseekV31,
  id: 'deepseek-v3',
  aliases: ['deepseek', 'deepseek_r1', 'deepseek3'],
  reasoning: { open: '<think>\n', close: '\n</think>\n\n' },
  call: {
    separator: '\n',
    open: '<｜tool▁call▁begin｜>function<｜tool▁sep｜>{name}\n```json\n',
    close: '\n```<｜tool▁call▁end｜>',
    bent: {
      open: [
        '<｜tool▁call▁begin｜>function<｜tool▁sep｜>{name}\n```\n',
        '<｜tool▁call▁begin｜>function<｜tool▁sep｜>{name}',
      ],
      close: ['<｜tool▁call▁end｜>', '```'],
    },
    body: json(),
  },
  otherCalls: [{ section: deepseekV31.section, call: deepseekV31.call as Call, readOnly: true }],
  thinking: { toggles: { thinking: [false, true] }, opensAfter: ['user'] },
})
