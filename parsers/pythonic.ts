import { keywords } from '../src/bodies/index.ts'
import { defineFormat } from '../src/format/index.ts'
import { llama3 } from './llama-3.ts'

const call = { separator: ', ', open: '{name}', close: '', body: keywords() }

/** Calls as Python writes them, in LFM2's wrapper, Llama 4's bare list or OLMo 3's lines.
 *    <|tool_call_start|>[f(s='x', n=3), g()]<|tool_call_end|>
 *    [f(s="x", n=3), g()]
 *    <function_calls>f(s="x", n=3)\ng()</function_calls> */
export const pythonic = defineFormat({
  id: 'pythonic',
  aliases: ['llama4_pythonic', 'llama4', 'lfm2', 'lfm2.5', 'olmo3', 'olmo3-think'],
  models: [
    { name: 'Llama 4', match: /llama-?4(?![\db.])/, thinking: false },
    { name: 'LFM2 and LFM2.5', match: /lfm-?2/ },
    { name: 'OLMo 3', match: /olmo-?3(?![\db])/ },
    { name: 'OLMo 3 Think', match: /olmo-?3(?![\db]).*think/, startsIn: 'reasoning' },
  ],
  template: [
    /<\|tool_call_start\|>|<\|python_start\|>|<function_calls>.*<\/functions>|<\/functions>.*<function_calls>/s,
  ],
  turn: ['<|im_start|>assistant', '<|header_start|>assistant<|header_end|>'],
  stops: ['<|im_end|>', '<|eot|>', '<|eom|>', '<|end_of_text|>', '<|endoftext|>'],
  newTurn: ['<|im_start|>', '<|header_start|>', '<|begin_of_text|>', '<|startoftext|>'],
  controls: ['<|tool_call_start|>', '<|tool_call_end|>', '<|python_start|>', '<|python_end|>', '<|im_start|>'],
  reasoning: { open: '<think>', close: '</think>' },
  section: {
    open: '<|tool_call_start|>[',
    close: ']<|tool_call_end|>',
    also: { open: ['<|python_start|>['], close: [']<|python_end|>', ']'] },
    bent: { open: ['<|tool_call_start|>'], close: ['<|tool_call_end|>', ']<|tool_call_end|>[{any}]<|tool_call_end|>'] },
  },
  call,
  otherCalls: [
    { section: { open: '[', close: ']' }, call },
    // Llama 4 Scout falls back on Llama 3's JSON.
    { call: llama3.call },
    { section: { open: '<function_calls>', close: '</function_calls>' }, call: { ...call, separator: '\n' } },
  ],
  thinking: {},
  request: { completionsOn: ['llama.cpp'] },
})
