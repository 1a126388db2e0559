import { defineFormat } from '../src/format/index.ts'
import { arrayOfCalls, LLAMA_TURNS, THINK } from './shared.ts'

/** Nemotron Nano 2 and Llama-Nemotron: a JSON array. Words in the system message switch thinking.
 *    …\n</think>\n\n…<TOOLCALL>[{"name": "f", "arguments": {"n": 3}}]</TOOLCALL><SPECIAL_12> */
export const nemotron2 = defineFormat({
  id: 'nemotron-2',
  aliases: ['nemotron_json', 'llama_nemotron_json'],
  turn: ['<SPECIAL_11>Assistant', LLAMA_TURNS.turn],
  stops: ['<SPECIAL_12>', '</s>', ...LLAMA_TURNS.stops],
  newTurn: ['<SPECIAL_10>', '<SPECIAL_11>', ...LLAMA_TURNS.newTurn],
  controls: ['<SPECIAL_10>', '<SPECIAL_11>', ...LLAMA_TURNS.controls],
  reasoning: THINK,
  ...arrayOfCalls('<TOOLCALL>', '</TOOLCALL>'),
  thinking: {},
})
