import { tagged } from '../src/bodies/index.ts'
import { type Call, defineFormat } from '../src/format/index.ts'
import { qwen3 } from './qwen3.ts'

/** `framing` stands on both sides of each value, and the element `outer` round the call. */
const callWith = (framing: string, outer = 'tool_call'): Call => ({
  before: '\n\n',
  separator: '\n',
  open: `<${outer}>\n<function={name}>\n`,
  close: `\n</function>\n</${outer}>`,
  bare: '<function={name}>\n',
  bent: { open: [`<${outer}>\n<function="{name}">\n`, `<${outer}>\n<function={name}\n`] },
  body: tagged({
    open: `<parameter={key}>${framing}`,
    close: `${framing}</parameter>`,
    separator: '\n',
    bent: { close: ['</parameter', '</para{any}>'] },
    xgrammar: 'qwen_xml',
  }),
})

/** Qwen3-Coder, and Qwen3.5 onwards: calls in XML-like tags, whose values only the schema can type.
 *    …\n</think>\n\n…\n\n<tool_call>\n<function=f>\n<parameter=n>\n3\n</parameter>\n</function>\n</tool_call><|im_end|> */
export const qwen3Coder = defineFormat({
  ...qwen3,
  id: 'qwen3-coder',
  aliases: [
    'qwen3_xml',
    'qwen_xml',
    'qwen3.5',
    'qwen_3_5',
    'nemotron_v3',
    'nemotron_3',
    'nemotron_nano',
    'step3p5',
    'granite_thinking_parser',
    'granite_toolcall_parser',
    'qwen4',
    'step5',
    'nanbeige',
    'minicpmv',
  ],
  call: callWith('\n'),
  thinking: {
    ...qwen3.thinking,
    opensAfter: ['user', 'tool'],
    effort: { variable: 'reasoning_effort', levels: ['low', 'medium', 'xhigh'] },
  },
})

/** MiMo-V2.5 puts no line breaks round a value: `<parameter=n>3</parameter>`. */
export const mimo = defineFormat({
  ...qwen3Coder,
  variant: 'mimo',
  aliases: [],
  call: callWith(''),
})

/** ZAYA1 renames the outer element: `<zyphra_tool_call>\n<function=f>…`. */
export const zaya = defineFormat({
  ...qwen3Coder,
  variant: 'zaya',
  aliases: ['zaya_xml', 'zyphra_xml'],
  startsIn: 'reasoning',
  call: callWith('\n', 'zyphra_tool_call'),
  thinking: { ...qwen3.thinking, opensAfter: ['user', 'tool'] },
})
