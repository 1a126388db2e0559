import { envelope } from '../src/bodies/index.ts'
import { defineFormat } from '../src/format/index.ts'

const call = { open: '<|function_call|>', close: '', body: envelope() }
const callMessage = { ...call, open: '<|message_sep|>\n\nfunction call<|role_sep|>\n' }

/** GigaChat 3.1: a call has no closer.
 *    …<|function_call|>{"name": "f", "arguments": {"n": 3}}<|message_sep|> */
export const gigachat3 = defineFormat({
  id: 'gigachat-3',
  turn: 'assistant<|role_sep|>',
  stops: ['<|message_sep|>', '</s>'],
  newTurn: ['<s>', ...['user', 'system', 'function result'].map((role) => `${role}<|role_sep|>`)],
  controls: ['<|function_call|>', '<|role_sep|>', '<s>'],
  call,
  otherCalls: [{ call: callMessage, readOnly: true }],
  request: { specialMarkers: true },
})

/** GigaChat 3.0 puts it in a message of its own: `…<|message_sep|>\n\nfunction call<|role_sep|>\n{"name": …}`. */
export const gigachat30 = defineFormat({
  ...gigachat3,
  variant: 'gigachat-3.0',
  call: callMessage,
  otherCalls: [{ call, readOnly: true }],
})
