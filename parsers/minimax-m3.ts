import { nested } from '../src/bodies/index.ts'
import { defineFormat } from '../src/format/index.ts'
import { minimaxM2 } from './minimax-m2.ts'

const PREFIX = ']<]minimax[>['

/** MiniMax-M3: arguments are a tree of elements. Every tag follows one prefix token, written § here.
 *    <mm:think>…</mm:think>…§<tool_call>\n§<invoke name="f">§<tags>§<item>a§</item>§</tags>§</invoke>\n§</tool_call>[e~[ */
export const minimaxM3 = defineFormat({
  ...minimaxM2,
  id: 'minimax-m3',
  aliases: [],
  controls: [...minimaxM2.controls, PREFIX, `${PREFIX}<{any}>`],
  startsIn: 'content',
  reasoning: { open: '<mm:think>', close: '</mm:think>' },
  section: { open: `${PREFIX}<tool_call>\n`, close: `\n${PREFIX}</tool_call>` },
  call: {
    separator: '\n',
    open: `${PREFIX}<invoke name="{name}">`,
    close: `${PREFIX}</invoke>`,
    body: nested({ open: `${PREFIX}<{key}>`, close: `${PREFIX}</{key}>`, item: 'item' }),
  },
  thinking: { toggles: { thinking_mode: ['disabled', 'enabled'] }, opensAfter: ['user', 'tool'] },
})
