import { defineFormat } from '../src/format/index.ts'
import { arrayOfCalls } from './shared.ts'

/** Apriel Thinker: plain words stand round the reasoning. From 1.6 on, the prompt holds the first of them.
 *    Here are my reasoning steps:\n…\n[BEGIN FINAL RESPONSE]\n…\n<tool_calls>[{"name": "f", "arguments": {"n": 3}}]</tool_calls> */
export const apriel = defineFormat({
  id: 'apriel',
  turn: ['<|begin_assistant|>', '<|assistant|>'],
  stops: ['<|end|>', '</s>'],
  end: '\n[END FINAL RESPONSE]',
  newTurn: ['user', 'system', 'tool_result'].flatMap((role) => [`<|begin_${role}|>`, `<|${role}|>`]),
  controls: ['<|begin_assistant|>', '<|assistant|>'],
  reasoning: { open: 'Here are my reasoning steps:\n', close: '\n[BEGIN FINAL RESPONSE]\n' },
  ...arrayOfCalls('\n<tool_calls>', '</tool_calls>', { id: 'id' }),
  thinking: {},
})
