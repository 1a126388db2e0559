import { defineFormat } from '../src/format/index.ts'
import { hunyuan } from './hunyuan.ts'
import { keysAndValues } from './shared.ts'

const markup = hunyuan((suffix) => ({
  section: { open: `<tool_calls${suffix}>\n`, close: `\n</tool_calls${suffix}>` },
  call: {
    separator: '\n',
    open: `<tool_call${suffix}>{name}<tool_sep${suffix}>\n`,
    close: `\n</tool_call${suffix}>`,
    bent: { open: [`<tool_call${suffix}>{name}`] },
    body: keysAndValues(`arg_key${suffix}`, `arg_value${suffix}`, '\n'),
  },
}))

/** Hunyuan 3: every marker ends with the checkpoint's suffix, such as `:opensource`, which is left out here.
 *    …</think>…<tool_calls>\n<tool_call>f<tool_sep>\n<arg_key>n</arg_key>\n<arg_value>3</arg_value>\n</tool_call>\n</tool_calls> */
export const hunyuan3 = defineFormat({
  ...markup,
  id: 'hunyuan-3',
  aliases: ['hunyuan', 'hy_v3', 'hy3'],
  thinking: { ...markup.thinking, byDefault: 'off' },
})
