import { json } from '../src/bodies/index.ts'
import { defineFormat } from '../src/format/index.ts'
import { LLAMA_TURNS } from './shared.ts'

/** Functionary 3.2: a list of messages, whose first line names a tool, or `all` for the user. The prompt ends with `>>>`.
 *    all\n…>>>f\n{"n": 3}<|eot_id|> */
export const functionary = defineFormat({
  ...LLAMA_TURNS,
  id: 'functionary',
  aliases: ['functionary-3.2'],
  turn: [`${LLAMA_TURNS.turn}\n\n>>>`, LLAMA_TURNS.turn],
  messages: { open: '>>>', terminators: ['\n'], close: [], header: { kinds: { all: 'content', '\n': 'call' } } },
  content: { open: 'all\n', close: '' },
  call: { open: '{name}\n', close: '', body: json() },
})
