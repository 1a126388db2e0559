import { json } from '../src/bodies/index.ts'
import { defineFormat } from '../src/format/index.ts'
import { ENABLE_THINKING } from './shared.ts'

/** Apertus: the tool's name is the key of its arguments. Calls may come before reasoning is closed, and end the turn.
 *    <|inner_prefix|>…<|inner_suffix|>…<|tools_prefix|>[{"f": {"n": 3}}]<|tools_suffix|> */
export const apertus = defineFormat({
  id: 'apertus',
  aliases: ['apertus2509'],
  turn: '<|assistant_start|>',
  stops: ['<|assistant_end|>', '<|tools_suffix|>', '</s>'],
  // A tool's result follows the calls at once.
  newTurn: ['<|user_start|>', '<|system_start|>', '<|developer_start|>', '<|tools_suffix|>['],
  controls: ['<|inner_prefix|>', '<|inner_suffix|>', '<|tools_prefix|>', '<|assistant_start|>', '<|user_start|>'],
  reasoning: { open: '<|inner_prefix|>', close: '<|inner_suffix|>', endsAtCall: true },
  section: { open: '<|tools_prefix|>[', close: ']' },
  call: { separator: ', ', open: '{"{name}": ', close: '}', also: { open: ['{ "{name}" : '] }, body: json() },
  thinking: { ...ENABLE_THINKING, byDefault: 'off' },
  request: { stops: ['<|tools_suffix|>'], specialMarkers: true },
})
