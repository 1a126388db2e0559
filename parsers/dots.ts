import { envelope, tagged } from '../src/bodies/index.ts'
import { defineFormat } from '../src/format/index.ts'
import { ENABLE_THINKING, THINK } from './shared.ts'

const section = { open: '<dots_function_call>\n', close: '\n</dots_function_call>' }

/** dots 3: a section holds one invoke, or several, or a JSON object.
 *    …\n<dots_function_call>\n<invoke name="f">\n<parameter name="n">\n3\n</parameter>\n</invoke>\n</dots_function_call> */
export const dots = defineFormat({
  id: 'dots',
  turn: '<|assistant|>',
  stops: ['<|endofassistant|>', '<|endoftext|>'],
  newTurn: ['<|user|>', '<|system|>'],
  controls: ['<|assistant|>', '<|user|>', '<|endofuser|>', '<|system|>', '<|endofsystem|>'],
  reasoning: THINK,
  section,
  call: {
    before: '\n',
    separator: '\n',
    open: '<invoke name="{name}">\n',
    close: '\n</invoke>',
    body: tagged({ open: '<parameter name="{key}">\n', close: '\n</parameter>', separator: '\n' }),
  },
  otherCalls: [{ call: { ...section, body: envelope() }, readOnly: true }],
  thinking: ENABLE_THINKING,
})
