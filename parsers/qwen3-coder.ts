import { tagged } from '../src/bodies/index.ts'
import { type Call, defineFormat } from '../src/format/index.ts'
import { qwen3 } from './qwen3.ts'

/** `framing` stands on both sides of each value. */
const callWith = (framing: string): Call => ({
  before: '\n\n',
  separator: '\n',
  open: '<tool_call>\n<function={name}>\n',
  close: '\n</function>\n</tool_call>',
  bare: '<function={name}>\n',
  bent: { open: ['<tool_call>\n<function="{name}">\n', '<tool_call>\n<function={name}\n'] },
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
  ],
  models: [
    { name: 'Qwen3-Coder', match: /qwen-?3-?coder/, thinking: false },
    { name: 'Qwen3.5, 3.6 and 3.8', match: /qwen-?3(\.[568](?!\d|b)|-[568](?=-\d))/, startsIn: 'reasoning' },
    { name: 'Qwen3.5 up to 2B', match: /qwen-?3[.-]5-(0\.8|2)b/ },
    { name: 'Nemotron 3 and 3.5', match: /nemotron-(nano-)?3(?!\d|.*bolt-e4b|-8b)/, startsIn: 'reasoning' },
    { name: 'Step-3.5 and 3.7 Flash', match: /step-?3\.[57]/, startsIn: 'reasoning', thinking: {} },
    {
      name: 'Granite 4.2 and Trinity-Large-Thinking',
      match: /granite-?4\.2|trinity-large-thinking/,
      startsIn: 'reasoning',
    },
    { name: 'MiMo-V2, LFM3 and Nanbeige 4.2', match: /mimo-v2|lfm-?3|nanbeige-?4\.[23]/ },
    { name: 'Intern-S2 and MiniCPM-V-4.6', match: /intern-s2|minicpm-v-?4\.6/ },
  ],
  template: [/<tool_call>/, /<function=/, /<parameter=/],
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
  models: [{ name: 'MiMo-V2.5 and V2.6', match: /mimo-v2[.-][56](?!\d)/ }],
  call: callWith(''),
})
