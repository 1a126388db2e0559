import { defineFormat } from '../src/format/index.ts'
import { hunyuan } from './hunyuan.ts'
import { keysAndValues } from './shared.ts'

/** Hunyuan 4: Hunyuan 3's markers, with no separator after the name and no line breaks.
 *    …</think>…<tool_calls><tool_call>f<arg_key>n</arg_key><arg_value>3</arg_value></tool_call></tool_calls> */
export const hunyuan4 = defineFormat({
  ...hunyuan((suffix) => ({
    section: { open: `<tool_calls${suffix}>`, close: `</tool_calls${suffix}>` },
    call: {
      open: `<tool_call${suffix}>{name}`,
      close: `</tool_call${suffix}>`,
      body: keysAndValues(`arg_key${suffix}`, `arg_value${suffix}`),
    },
  })),
  id: 'hunyuan-4',
  aliases: ['hy_v4', 'hy4'],
  startsIn: 'reasoning',
})
