/** A made-up format, as docs/own-format.md builds it. Try it with `unbraid parse --format ./examples/own-format.mjs`. */
import { defineFormat, tagged } from 'unbraid'

export default defineFormat({
  id: 'acme',
  turn: '<|bot|>',
  stops: ['<|done|>'],
  controls: ['<|user|>', '<|bot|>'],
  reasoning: { open: '<muse>', close: '</muse>' },
  call: {
    before: '\n',
    separator: '\n',
    open: '<use tool="{name}">',
    close: '</use>',
    body: tagged({ open: '<arg name="{key}">', close: '</arg>' }),
  },
})
