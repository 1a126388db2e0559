import { json } from '../src/bodies/index.ts'
import { toolThatFits } from '../src/bodies/schema.ts'
import type { ChatTool } from '../src/common/index.ts'
import { defineFormat, type Identity } from '../src/format/index.ts'
import type { Holes } from '../src/scan/index.ts'

/** The id is the only place that names the tool, and a history with foreign ids teaches the model to mangle it. */
function identify({ name, index, id = '' }: Holes, tools: () => readonly ChatTool['function'][]): Identity {
  if (name !== undefined) return { name, id: `functions.${name}:${index}` }
  const names = tools().map((tool) => tool.name)
  const plain = id.replace(/^functions\./, '').replace(/:\d+$/, '')
  if (names.includes(plain) || /[:.]/.test(id)) return { name: plain, id }
  const [inside] = names.filter((tool) => id.includes(tool)).sort((a, b) => b.length - a.length)
  const nameLater = (json: string): string => toolThatFits(tools(), json) ?? plain
  return { name: inside, id, nameLater, problem: `The call's id ${id} does not spell out its tool.` }
}

/** Kimi K2: the call's id holds the tool's name.
 *    …</think>…<|tool_calls_section_begin|><|tool_call_begin|>functions.f:0<|tool_call_argument_begin|>{"n": 3}<|tool_call_end|>… */
export const kimiK2 = defineFormat({
  id: 'kimi-k2',
  aliases: ['kimi_k25'],
  models: [
    { name: 'Kimi-K2 and Kimi-Linear', match: /kimi-?k2|kimi-linear/, thinking: {} },
    { name: 'Kimi-K2.5 and K2.6', match: /kimi-?k2[.-]?[56](?!\d)/, startsIn: 'reasoning' },
    { name: 'Kimi-K2.7', match: /kimi-?k2[.-]?7(?!\d)/, startsIn: 'reasoning', thinking: {} },
  ],
  template: [/<\|tool_calls_section_begin\|>/],
  turn: '<|im_assistant|>assistant<|im_middle|>',
  stops: ['<|im_end|>'],
  newTurn: ['<|im_assistant|>', '<|im_user|>', '<|im_system|>'],
  controls: ['<|im_assistant|>', '<|im_middle|>', '<|im_user|>', '<|im_system|>'],
  reasoning: { open: '<think>', close: '</think>' },
  section: {
    open: '<|tool_calls_section_begin|>',
    close: '<|tool_calls_section_end|>',
    bent: { open: ['<|tool_call_section_begin|>'], close: ['<|tool_call_section_end|>'] },
  },
  call: {
    open: '<|tool_call_begin|>functions.{name}:{index}<|tool_call_argument_begin|>',
    close: '<|tool_call_end|>',
    bent: { open: ['<|tool_call_begin|>{id}<|tool_call_argument_begin|>', '<|tool_call_begin|>{id}'] },
    identify,
    body: json(),
  },
  callId: ({ name, index }) => `functions.${name}:${index}`,
  thinking: { toggles: { thinking: [false, true] }, opensAfter: ['user', 'tool'] },
  request: { completionsOn: ['llama.cpp'], alwaysTagged: ['required', 'named'] },
})
