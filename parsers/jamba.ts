import { defineFormat } from '../src/format/index.ts'
import { arrayOfCalls } from './shared.ts'

/** Jamba 1.5 to 1.7: a JSON array with a call on each line.
 *    …<tool_calls>[\n    {"name": "f", "arguments": {"n": 3}}\n]</tool_calls><|eom|> */
export const jamba = defineFormat({
  id: 'jamba',
  turn: '<|bom|><|assistant|>',
  stops: ['<|eom|>', '<|endoftext|>'],
  newTurn: ['<|bom|>'],
  controls: ['<|bom|>', '<|assistant|>', '<|startoftext|>'],
  ...arrayOfCalls('<tool_calls>', '</tool_calls>', { indented: true }),
  request: { specialMarkers: true },
})
