import { tagged } from '../src/bodies/index.ts'
import { defineFormat } from '../src/format/index.ts'
import { gigachat3 } from './gigachat-3.ts'

/** GigaChat 3.5 and 4: GCML calls, whose values say whether they are strings.
 *    …</think>…<｜GCML｜tool_calls>\n<｜GCML｜invoke name="f">\n
 *    <｜GCML｜parameter name="n" string="false">3</｜GCML｜parameter>\n</｜GCML｜invoke>\n</｜GCML｜tool_calls> */
export const gigachat35 = defineFormat({
  ...gigachat3,
  id: 'gigachat-3.5',
  aliases: ['gigachat4'],
  controls: ['<|role_sep|>', '<s>'],
  reserved: ['｜GCML｜'],
  reasoning: { open: '<think>', close: '</think>' },
  section: { open: '\n\n<｜GCML｜tool_calls>\n', close: '\n</｜GCML｜tool_calls>' },
  call: {
    separator: '\n',
    open: '<｜GCML｜invoke name="{name}">\n',
    close: '\n</｜GCML｜invoke>',
    body: tagged({
      open: '<｜GCML｜parameter name="{key}" string="{type}">',
      close: '</｜GCML｜parameter>',
      separator: '\n',
      types: { string: 'true', other: 'false' },
    }),
  },
  otherCalls: [],
  thinking: { toggles: { reasoning: [false, true] }, byDefault: 'varies', opensAfter: ['user', 'tool'] },
})
