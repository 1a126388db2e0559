import { defineFormat } from '../src/format/index.ts'
import { ENABLE_THINKING, keysAndValues, objectBetween } from './shared.ts'

const [open, close] = ['<longcat_tool_call>', '</longcat_tool_call>']

/** LongCat: a call is one JSON object or, in later models, a name and tags.
 *    …\n</longcat_think>\n…\n<longcat_tool_call>\n{"name": "f", "arguments": {"n": 3}}\n</longcat_tool_call></longcat_s>
 *    <longcat_tool_call>f\n<longcat_arg_key>n</longcat_arg_key>\n<longcat_arg_value>3</longcat_arg_value>\n</longcat_tool_call> */
export const longcat = defineFormat({
  id: 'longcat',
  turn: ['<longcat_assistant>', ' ASSISTANT:'],
  stops: ['</longcat_s>'],
  newTurn: ['<longcat_user>', '<longcat_system>', '<longcat_s>', '[Round', 'TOOL:'],
  controls: ['<longcat_assistant>', '<longcat_user>', '<longcat_system>', '<longcat_s>'],
  reasoning: { open: '<longcat_think>\n', close: '\n</longcat_think>\n' },
  call: objectBetween(open, close),
  otherCalls: [
    {
      call: {
        separator: '\n',
        open: `${open}{name}\n`,
        close: `\n${close}`,
        body: keysAndValues('longcat_arg_key', 'longcat_arg_value', '\n'),
      },
    },
  ],
  thinking: { ...ENABLE_THINKING, byDefault: 'varies' },
})
