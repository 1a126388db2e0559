import { defineFormat } from '../src/format/index.ts'
import { arrayOfCalls, CHATML_TURNS, LLAMA_TURNS } from './shared.ts'

/** xLAM: a JSON array with no marker, so only a declared name tells it from a JSON answer.
 *    [{"name": "f", "arguments": {"n": 3}}]<|im_end|> */
export const xlam = defineFormat({
  id: 'xlam',
  turn: [CHATML_TURNS.turn, LLAMA_TURNS.turn],
  stops: [...CHATML_TURNS.stops, ...LLAMA_TURNS.stops],
  newTurn: [...CHATML_TURNS.newTurn, ...LLAMA_TURNS.newTurn],
  controls: [...CHATML_TURNS.controls, ...LLAMA_TURNS.controls],
  ...arrayOfCalls('', ''),
  otherCalls: [
    { ...arrayOfCalls('[TOOL_CALLS]', ''), readOnly: true },
    { ...arrayOfCalls('<tool_call>', '</tool_call>'), readOnly: true },
  ],
})
