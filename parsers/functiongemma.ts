import { record } from '../src/bodies/index.ts'
import { defineFormat } from '../src/format/index.ts'

/** FunctionGemma: bare keys, and strings that stand raw between two tokens. Some templates put every value there.
 *    <start_function_call>call:f{n:3,s:<escape>a "b"<escape>}<end_function_call><start_function_response> */
export const functiongemma = defineFormat({
  id: 'functiongemma',
  turn: ['<start_of_turn>model', '<end_function_response>'],
  stops: ['<end_of_turn>', '<start_function_response>', '<eos>'],
  newTurn: ['<start_of_turn>', '<start_function_response>', '<bos>'],
  controls: [
    '<start_function_call>',
    '<end_function_call>',
    '<escape>',
    '<start_of_turn>',
    '<end_function_response>',
    '<bos>',
  ],
  call: {
    open: '<start_function_call>call:{name}',
    close: '<end_function_call>',
    bare: 'call:{name}',
    body: record({ quote: '<escape>', quotesAll: true }),
  },
  request: { stops: ['<start_function_response>'], specialMarkers: true, sortsKeys: 'ignoring-case' },
})
