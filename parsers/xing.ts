import { envelope } from '../src/bodies/index.ts'
import { defineFormat } from '../src/format/index.ts'
import { ENABLE_THINKING, keysAndValues } from './shared.ts'

/** Xing 4: a call is a name and tags, or one JSON object.
 *    …\n</think>…<tool_call>f<param_key>n</param_key><param_value>3</param_value></tool_call><_end> */
export const xing = defineFormat({
  id: 'xing',
  aliases: ['xing4_0'],
  turn: '<_bot>',
  stops: ['<_end>'],
  newTurn: ['<_user>', '<_system>', '<_observation>'],
  controls: ['<_bot>', '<_user>', '<_system>', '<_observation>'],
  startsIn: 'reasoning',
  reasoning: { open: '<think>\n', close: '\n</think>' },
  call: { open: '<tool_call>{name}', close: '</tool_call>', body: keysAndValues('param_key', 'param_value') },
  otherCalls: [{ call: { open: '<tool_call>', close: '</tool_call>', body: envelope() }, readOnly: true }],
  thinking: { ...ENABLE_THINKING, opensAfter: ['user', 'tool'] },
  request: { specialMarkers: true },
})
