import { tagged } from '../src/bodies/index.ts'
import { defineFormat } from '../src/format/index.ts'
import { CHATML_TURNS, ENABLE_THINKING, THINK } from './shared.ts'

/** MiniCPM5: a string that holds `<`, `&` or a line break stands in CDATA, and other values are Python's.
 *    …\n</think>\n\n…\n<function name="f"><param name="s"><![CDATA[a < b]]></param><param name="b">True</param></function> */
export const minicpm5 = defineFormat({
  ...CHATML_TURNS,
  id: 'minicpm-5',
  stops: [...CHATML_TURNS.stops, '</s>'],
  reasoning: THINK,
  call: {
    before: '\n',
    separator: '\n',
    open: '<function name="{name}">',
    close: '</function>',
    body: tagged({
      open: '<param name="{key}">',
      close: '</param>',
      verbatim: { open: '<![CDATA[', close: ']]>' },
      values: 'python',
    }),
  },
  thinking: { ...ENABLE_THINKING, byDefault: 'varies', opensAfter: ['user', 'tool'] },
  request: { specialMarkers: true },
})
