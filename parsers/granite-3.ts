import { envelope } from '../src/bodies/index.ts'
import { type CallSyntax, defineFormat } from '../src/format/index.ts'
import { arrayOfCalls } from './shared.ts'

const listAfter = (marker: string): CallSyntax => arrayOfCalls(marker, '', { indented: true })

/** Granite 3.0 to 3.2: a JSON array with no closer. In 3.2, plain words stand round the reasoning.
 *    Here is my thought process:\n…\nHere is my response:\n…<|tool_call|>[{"name": "f", "arguments": {"n": 3}}] */
export const granite3 = defineFormat({
  id: 'granite-3',
  aliases: ['granite'],
  turn: '<|start_of_role|>assistant<|end_of_role|>',
  stops: ['<|end_of_text|>'],
  newTurn: ['<|start_of_role|>'],
  controls: ['<|tool_call|>', '<|start_of_role|>', '<|end_of_role|>'],
  reasoning: {
    open: 'Here is my thought process:\n',
    close: '\nHere is my response:\n',
    also: { open: ["Here's my thought process:\n"], close: ["\nHere's my response:\n"] },
  },
  ...listAfter('<|tool_call|>'),
  otherCalls: [listAfter('<tool_call>')],
  thinking: { toggles: { thinking: [false, true] }, byDefault: 'off' },
  request: { specialMarkers: true },
})

/** Granite 3.3 thinks in tags: `<think>…</think><response>…</response>`. */
export const granite33 = defineFormat({
  ...granite3,
  variant: 'granite-3.3',
  aliases: [],
  reasoning: { open: '<think>', close: '</think>' },
  content: { open: '<response>', close: '</response>', calls: 'instead', optional: true },
})

/** Granite 20B for function calling: `<function_call> {"name": "f", "arguments": {"n": 3}}<|endoftext|>`. */
export const granite20b = defineFormat({
  id: 'granite-3',
  variant: 'granite-20b-fc',
  turn: 'ASSISTANT:',
  stops: ['<|endoftext|>'],
  newTurn: ['USER:', '<function_response>'],
  call: { separator: ' ', open: '<function_call> ', close: '', body: envelope() },
})
