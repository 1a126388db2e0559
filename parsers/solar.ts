import { json } from '../src/bodies/index.ts'
import { defineFormat } from '../src/format/index.ts'

const NEXT = '<|begin|>assistant'

/** Solar Open: reasoning, the answer and the calls are each a message.
 *    <|think|>…<|end|><|begin|>assistant<|content|>…<|end|><|begin|>assistant<|tool_calls|>
 *    <|tool_call:begin|>a1b2c3d4e<|tool_call:name|>f<|tool_call:args|>{"n": 3}<|tool_call:end|><|calls|> */
export const solar = defineFormat({
  id: 'solar',
  aliases: ['solar_open'],
  turn: NEXT,
  stops: ['<|flush|>', '<|calls|>', '<|endoftext|>'],
  newTurn: ['user', 'system', 'tool'].map((author) => `<|begin|>${author}`),
  controls: [
    ...[NEXT, '<|begin|>', '<|end|>', '<|think|>', '<|content|>', '<|tool_calls|>'],
    ...['begin', 'name', 'args', 'end'].map((part) => `<|tool_call:${part}|>`),
  ],
  reasoning: { open: '<|think|>', close: `<|end|>${NEXT}` },
  content: { open: '<|content|>', close: '<|end|>', calls: 'instead', optional: true },
  call: {
    before: NEXT,
    open: '<|tool_call:begin|>{id}<|tool_call:name|>{name}<|tool_call:args|>',
    close: '<|tool_call:end|>',
    body: json(),
  },
  section: { open: '<|tool_calls|>', close: '' },
  callId: '{unique:10}',
  thinking: { toggles: { reasoning_effort: ['low', 'high'] } },
  request: { specialMarkers: true },
})
