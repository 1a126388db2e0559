import { keywords } from '../src/bodies/index.ts'
import { defineFormat } from '../src/format/index.ts'
import { bareJson } from './llama-3.ts'
import { LLAMA_TURNS } from './shared.ts'

const call = { separator: ', ', open: '{name}', close: '', body: keywords() }
const list = { section: { open: '[', close: ']' }, call }

/** LFM2: calls as Python writes them, in a list between two tokens.
 *    <|tool_call_start|>[f(s='x', n=3), g()]<|tool_call_end|><|im_end|> */
export const lfm2 = defineFormat({
  id: 'pythonic',
  variant: 'lfm2',
  aliases: ['lfm2.5'],
  turn: '<|im_start|>assistant',
  stops: ['<|im_end|>', '<|endoftext|>'],
  newTurn: ['<|im_start|>', '<|startoftext|>'],
  controls: ['<|tool_call_start|>', '<|tool_call_end|>', '<|im_start|>'],
  reasoning: { open: '<think>', close: '</think>' },
  section: {
    open: '<|tool_call_start|>[',
    close: ']<|tool_call_end|>',
    also: { close: [']'] },
    bent: { open: ['<|tool_call_start|>'], close: ['<|tool_call_end|>', ']<|tool_call_end|>[{any}]<|tool_call_end|>'] },
  },
  call,
  otherCalls: [{ ...list, readOnly: true }],
  thinking: {},
  request: { specialMarkers: true },
})

/** OLMo 3: a call on each line.
 *    <function_calls>f(s="x", n=3)\ng()</function_calls><|im_end|> */
export const olmo3 = defineFormat({
  ...lfm2,
  variant: 'olmo3',
  aliases: ['olmo3-think'],
  controls: ['<|im_start|>'],
  section: { open: '<function_calls>', close: '</function_calls>' },
  call: { ...call, separator: '\n' },
})

const llama4Section = { open: '<|python_start|>[', close: ']<|python_end|>', also: { close: [']'] } }

/** Llama 4: a list, with or without its tokens. Scout falls back on Llama 3's JSON.
 *    [f(s="x", n=3), g()]<|eot|> */
export const llama4 = defineFormat({
  id: 'pythonic',
  variant: 'llama4',
  aliases: ['llama4_pythonic'],
  turn: '<|header_start|>assistant<|header_end|>',
  stops: ['<|eot|>', '<|eom|>', '<|end_of_text|>'],
  newTurn: ['<|header_start|>', '<|begin_of_text|>'],
  controls: ['<|python_start|>', '<|python_end|>'],
  section: llama4Section,
  call,
  otherCalls: [list, { call: bareJson }],
  request: lfm2.request,
})

/** All three, for a model that is not known to be one of them. */
export const pythonic = defineFormat({
  ...lfm2,
  variant: undefined,
  aliases: [],
  turn: [lfm2.turn, llama4.turn].flat(),
  stops: [...lfm2.stops, ...llama4.stops],
  newTurn: [lfm2, llama4].flatMap(({ newTurn = [] }) => newTurn),
  controls: [...lfm2.controls, ...llama4.controls],
  otherCalls: [
    { section: llama4Section, call },
    list,
    { call: bareJson },
    { section: olmo3.section, call: { ...call, separator: '\n' } },
  ],
})

/** Llama 3.2, under a template that asks for the bare list. */
export const llama3Pythonic = defineFormat({
  ...LLAMA_TURNS,
  ...list,
  id: 'pythonic',
  variant: 'llama3-pythonic',
  controls: ['<|python_tag|>', ...LLAMA_TURNS.controls],
})

/** MiniCPM3: a call on each line of a code fence.
 *    <|thought_start|>\n…\n<|thought_end|>\n<|tool_call_start|>\n```python\nf(s="x",n=3)\ng()\n```\n<|tool_call_end|>\n… */
export const minicpm3 = defineFormat({
  ...lfm2,
  variant: 'minicpm-3',
  aliases: [],
  controls: [...lfm2.controls, '<|thought_start|>', '<|thought_end|>'],
  reasoning: { open: '<|thought_start|>\n', close: '\n<|thought_end|>\n' },
  section: { open: '<|tool_call_start|>\n```python\n', close: '\n```\n<|tool_call_end|>' },
  call: { ...call, separator: '\n' },
  otherCalls: [],
})
