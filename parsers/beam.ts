import { tagged } from '../src/bodies/index.ts'
import { defineFormat } from '../src/format/index.ts'
import { harmony } from './harmony.ts'
import { ENABLE_THINKING } from './shared.ts'

/** Beam: Harmony's messages, with each argument in a tag. A call ends with its message.
 *    <|channel|>analysis<|message|>…<|end|><|start|>assistant to=f<|channel|>analysis <|constrain|>xml<|message|>
 *    <rfl:parameter name="n">\n3\n</rfl:parameter><|call|> */
export const beam = defineFormat({
  ...harmony,
  id: 'beam',
  aliases: [],
  messages: {
    open: '<|start|>assistant',
    fields: ['<|channel|>', '<|constrain|>'],
    terminators: ['<|message|>'],
    close: ['<|end|>', '<|call|>', '<|return|>'],
    header: { kinds: { analysis: 'reasoning', final: 'content' }, recipient: 'to=', ignored: ['xml', 'to=assistant'] },
  },
  content: { open: '<|channel|>final<|message|>', close: '<|end|>' },
  call: {
    open: ' to={name}<|channel|>analysis <|constrain|>xml<|message|>',
    close: '',
    body: tagged({
      open: '<rfl:parameter name="{key}">\n',
      close: '\n</rfl:parameter>',
      also: { open: ['\n<rfl:parameter name="{key}">\n'] },
    }),
  },
  thinking: ENABLE_THINKING,
  request: { stops: ['<|return|>', '<|call|>'], specialMarkers: true, sortsKeys: 'by-code' },
})
