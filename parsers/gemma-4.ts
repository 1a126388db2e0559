import { record } from '../src/bodies/index.ts'
import { defineFormat } from '../src/format/index.ts'

/** Gemma 4: bare keys, and strings that stand raw between two quote tokens.
 *    <|channel>thought\n…\n<channel|>…<|tool_call>call:f{n:3,s:<|"|>a "b"<|"|>}<tool_call|><|tool_response> */
export const gemma4 = defineFormat({
  id: 'gemma-4',
  aliases: ['gemma4-no-thinking'],
  // Results are appended inside the model's own turn.
  turn: ['<|turn>model', '<tool_response|>'],
  stops: ['<turn|>', '<|tool_response>', '<eos>'],
  newTurn: ['<|turn>', '<|tool_response>', '<bos>'],
  controls: [
    '<|channel>',
    '<channel|>',
    '<|tool_call>',
    '<tool_call|>',
    '<|"|>',
    '<|turn>',
    '<tool_response|>',
    '<|think|>',
    '<bos>',
  ],
  reasoning: { open: '<|channel>thought\n', close: '\n<channel|>', bent: { open: ['<|channel>'] } },
  call: {
    open: '<|tool_call>call:{name}',
    close: '<tool_call|>',
    bare: 'call:{name}',
    body: record({ quote: '<|"|>' }),
  },
  stripped: ['thought\n'],
  thinking: { toggles: { enable_thinking: [false, true] }, byDefault: 'off', opensAfter: ['tool'] },
  request: { specialMarkers: true, sortsKeys: 'ignoring-case' },
})
