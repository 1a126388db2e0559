import { defineFormat } from '../src/format/index.ts'
import { CHATML_TURNS, ENABLE_THINKING, objectBetween } from './shared.ts'

/** InternLM 2 and 3, and Intern-S1: each call is one JSON object.
 *    …\n</think>\n…<|action_start|><|plugin|>\n{"name": "f", "parameters": {"n": 3}}\n<|action_end|><|im_end|> */
export const internlm = defineFormat({
  ...CHATML_TURNS,
  id: 'internlm',
  aliases: ['internlm2', 'interns1'],
  stops: [...CHATML_TURNS.stops, '</s>'],
  controls: [...CHATML_TURNS.controls, '<|action_start|>', '<|plugin|>', '<|action_end|>'],
  reasoning: { open: '<think>\n', close: '\n</think>\n' },
  call: { ...objectBetween('<|action_start|><|plugin|>', '<|action_end|>', { arguments: 'parameters' }), before: '' },
  thinking: { ...ENABLE_THINKING, opensAfter: ['user', 'tool'] },
  request: { specialMarkers: true },
})
