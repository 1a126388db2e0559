import { defineFormat } from '../src/format/index.ts'
import { arrayOfCalls, CHATML_TURNS, LLAMA_TURNS, THINK } from './shared.ts'

const functools = arrayOfCalls('functools', '')

/** Phi-4-mini: a JSON array after a word or, as its maker's template asks, between two tokens.
 *    functools[{"name": "f", "arguments": {"n": 3}}]<|end|> */
export const phi4 = defineFormat({
  id: 'phi-4',
  aliases: ['phi4_mini_json'],
  turn: '<|assistant|>',
  stops: ['<|end|>', '<|endoftext|>'],
  newTurn: ['<|user|>', '<|system|>', '<|tool_response|>'],
  controls: ['<|tool_call|>', '<|/tool_call|>', '<|assistant|>', '<|user|>', '<|system|>'],
  reasoning: THINK,
  ...functools,
  otherCalls: [arrayOfCalls('<|tool_call|>', '<|/tool_call|>')],
  thinking: {},
  request: { specialMarkers: true },
})

/** Phi-4-reasoning has no calls: `<think>…</think>…<|im_end|>`. */
export const phi4Reasoning = defineFormat({
  ...CHATML_TURNS,
  id: 'phi-4',
  variant: 'phi-4-reasoning',
  turn: '<|im_start|>assistant<|im_sep|>',
  controls: ['<|im_start|>', '<|im_sep|>'],
  reasoning: THINK,
  thinking: {},
})

/** Firefunction 2 writes the same word, in Llama 3's turns. */
export const firefunction = defineFormat({
  ...LLAMA_TURNS,
  id: 'phi-4',
  variant: 'firefunction',
  ...functools,
  section: { open: 'functools[', close: ']', also: { open: [' functools['] } },
})
