import { tagged } from '../src/bodies/index.ts'
import { defineFormat } from '../src/format/index.ts'

const invoke = { open: '<atem:invoke name="{name}">\n', close: '\n</atem:invoke>' }
const body = tagged({ open: '<atem:parameter name="{key}">', close: '</atem:parameter>', separator: '\n' })
const section = { open: '<atem:function_calls>\n', close: '\n</atem:function_calls>' }

/** Muse: a list of messages, each addressed to the model itself, to the user or to a tool.
 *     to=self<|message|>…<|eom|><|start|>assistant to=f<|message|><atem:function_calls>\n<atem:invoke name="f">\n
 *    <atem:parameter name="n">3</atem:parameter>\n</atem:invoke>\n</atem:function_calls><|eot|> */
export const muse = defineFormat({
  id: 'muse',
  aliases: ['muse_glimmer', 'musespark'],
  turn: '<|start|>assistant',
  stops: ['<|eot|>', '<|end_of_text|>'],
  newTurn: [...['user', 'system', 'developer', 'tool'].map((author) => `<|start|>${author}`), '<|eot|><|start|>'],
  controls: ['<|start|>', '<|message|>', '<|eom|>', '<|begin_of_text|>'],
  messages: {
    open: '<|start|>assistant',
    terminators: ['<|message|>'],
    close: ['<|eom|>', '<|eot|>'],
    preamble: ' to=commentary<|message|>',
    header: { recipient: 'to=', kinds: { 'to=self': 'reasoning', 'to=user': 'content', 'to=commentary': 'content' } },
  },
  reasoning: { open: ' to=self<|message|>', close: '<|eom|>' },
  content: { open: ' to=user<|message|>', close: '<|eom|>' },
  call: { open: ` to={name}<|message|>${section.open}${invoke.open}`, close: invoke.close + section.close, body },
  // Further calls in one message, and calls in a message to the user.
  otherCalls: [{ section, call: { ...invoke, separator: '\n', body }, readOnly: true }],
  thinking: {
    toggles: { disable_reasoning: [true, false] },
    effort: { variable: 'reasoning_effort', levels: ['minimal', 'low', 'medium', 'high'] },
  },
  request: { specialMarkers: true },
})
