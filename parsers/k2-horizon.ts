import { envelope } from '../src/bodies/index.ts'
import { defineFormat } from '../src/format/index.ts'
import { keysAndValues } from './shared.ts'

const section = { open: '<ifm|tool_calls>\n', close: '\n</ifm|tool_calls>' }
const QUICKER = ['ifm|think_fast', 'ifm|think_faster']

/** K2 Horizon: the effort chooses the pair round reasoning. The template can also ask for typed values, or for JSON.
 *    …</ifm|think>…<ifm|tool_calls>\n<ifm|tool_call>f\n<ifm|arg_key>n</ifm|arg_key>\n<ifm|arg_value>3</ifm|arg_value>\n
 *    </ifm|tool_call>\n</ifm|tool_calls><|ifm|im_end|> */
export const k2Horizon = defineFormat({
  id: 'k2-horizon',
  turn: '<|ifm|im_start|>assistant',
  stops: ['<|ifm|im_end|>', '<|ifm|endoftext|>'],
  newTurn: ['<|ifm|im_start|>'],
  controls: ['<|ifm|im_start|>'],
  startsIn: 'reasoning',
  reasoning: {
    open: '<ifm|think>\n',
    close: '</ifm|think>',
    also: { open: QUICKER.map((name) => `<${name}>\n`), close: QUICKER.map((name) => `</${name}>`) },
  },
  section,
  call: {
    separator: '\n',
    open: '<ifm|tool_call>{name}\n',
    close: '\n</ifm|tool_call>',
    body: {
      ...keysAndValues('ifm|arg_key', 'ifm|arg_value', '\n'),
      also: { open: ['<ifm|arg_key>{key}</ifm|arg_key>\n<ifm|arg_type>{any}</ifm|arg_type>\n<ifm|arg_value>'] },
    },
  },
  otherCalls: [
    { section, call: { separator: '\n', open: '<ifm|tool_call>', close: '</ifm|tool_call>', body: envelope() } },
  ],
  thinking: { effort: { variable: 'reasoning_effort', levels: ['low', 'medium', 'high'] } },
})
