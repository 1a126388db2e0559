import { json } from '../src/bodies/index.ts'
import { defineFormat } from '../src/format/index.ts'

/** Kimi K2: the call's id holds the tool's name.
 *    …</think>…<|tool_calls_section_begin|><|tool_call_begin|>functions.f:0<|tool_call_argument_begin|>{"n": 3}<|tool_call_end|>… */
export const kimiK2 = defineFormat({
  id: 'kimi-k2',
  aliases: ['kimi_k25'],
  turn: '<|im_assistant|>assistant<|im_middle|>',
  stops: ['<|im_end|>'],
  newTurn: ['<|im_assistant|>', '<|im_user|>', '<|im_system|>'],
  controls: ['<|im_assistant|>', '<|im_middle|>', '<|im_user|>', '<|im_system|>'],
  reserved: ['<|tool_calls_section_begin|>', '<|tool_call_begin|>'],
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
    body: json(),
  },
  callId: 'functions.{name}:{index}',
  thinking: { toggles: { thinking: [false, true] }, opensAfter: ['user', 'tool'] },
  request: { specialMarkers: true, alwaysTagged: ['required', 'named'], chatIgnoresSchemaOn: ['llama.cpp'] },
})

/** Kimi-VL and Kimi-Dev have no calls: `◁think▷…◁/think▷…<|im_end|>`. */
export const kimiVl = defineFormat({
  ...kimiK2,
  variant: 'kimi-vl',
  aliases: ['kimi'],
  reasoning: { open: '◁think▷', close: '◁/think▷' },
  section: undefined,
  call: undefined,
  callId: undefined,
  thinking: {},
  request: undefined,
})
