import { defineFormat } from '../src/format/index.ts'
import { keysAndValues } from './shared.ts'

/** IQuest-Q1: GLM-4.7's arguments, in a call of its own.
 *    …</think>…<iquest_tool_call>f<arg_key>n</arg_key><arg_value>3</arg_value></iquest_tool_call><|iquest_end|> */
export const iquest = defineFormat({
  id: 'iquest',
  aliases: ['iquest_q1'],
  turn: '<|iquest_assistant|>',
  stops: ['<|iquest_end|>'],
  newTurn: ['user', 'system', 'tool'].map((role) => `<|iquest_${role}|>`),
  controls: ['assistant', 'user', 'system', 'tool'].map((role) => `<|iquest_${role}|>`),
  startsIn: 'reasoning',
  reasoning: { open: '<think>', close: '</think>' },
  call: { open: '<iquest_tool_call>{name}', close: '</iquest_tool_call>', body: keysAndValues('arg_key', 'arg_value') },
  thinking: { toggles: { enable_thinking: [false, true], thinking: [false, true] }, opensAfter: ['user', 'tool'] },
})
