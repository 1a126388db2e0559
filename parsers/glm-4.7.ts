import { type TaggedOptions, tagged } from '../src/bodies/index.ts'
import { defineFormat } from '../src/format/index.ts'

/** GLM's arguments, with the slips that its models make. */
export const glmArguments: TaggedOptions = {
  open: '<arg_key>{key}</arg_key><arg_value>',
  close: '</arg_value>',
  bent: {
    open: [
      '<arg_key>{key}</arg_key>\n',
      '<arg_key>{key}</arg_key>\\n<arg_value>',
      '{key}</arg_key><arg_value>',
      '<tool_call>{key}</arg_key><arg_value>',
      '<tool_call><arg_key>{key}</arg_key><arg_value>',
    ],
  },
  xgrammar: 'glm_xml',
}

/** GLM-4.7 and 5: no whitespace between markers, and no end token: the model stops by writing the next role's.
 *    …</think>…<tool_call>f<arg_key>n</arg_key><arg_value>3</arg_value></tool_call><|observation|> */
export const glm47 = defineFormat({
  id: 'glm-4.7',
  aliases: ['glm47_moe', 'glm5'],
  turn: '<|assistant|>',
  stops: ['<|user|>', '<|observation|>', '<|endoftext|>'],
  newTurn: ['<|user|>', '<|observation|>', '<|system|>', '<role>', '<tool_response>', '[gMASK]'],
  controls: ['<|assistant|>', '<|system|>', '<sop>', '<|role_end|>'],
  startsIn: 'reasoning',
  reasoning: { open: '<think>', close: '</think>' },
  call: { open: '<tool_call>{name}', close: '</tool_call>', body: tagged(glmArguments) },
  thinking: {
    toggles: { enable_thinking: [false, true] },
    opensAfter: ['user', 'tool'],
    effort: { variable: 'reasoning_effort', levels: ['high', 'max'] },
  },
  request: { stops: ['<|user|>', '<|observation|>'] },
})

/** Laguna has GLM-4.7's calls, in turns of its own: `<assistant>…</assistant>`. */
export const laguna = defineFormat({
  ...glm47,
  variant: 'laguna',
  aliases: ['poolside_v1'],
  stops: [...glm47.stops, '</assistant>'],
  newTurn: [...(glm47.newTurn ?? []), '<user>', '<assistant>'],
  startsIn: 'content',
})

/** Spark 2.5 has them in turns of its own too: `<|Bot|>…<｜end▁of▁sentence｜>`. */
export const spark = defineFormat({
  ...glm47,
  variant: 'spark-2.5',
  aliases: [],
  turn: '<|Bot|>',
  stops: ['<｜end▁of▁sentence｜>'],
  newTurn: ['<｜start▁of▁sentence｜>'],
  controls: ['<｜start▁of▁sentence｜>', '<|Bot|>', '<|User|>'],
  thinking: { ...glm47.thinking, effort: undefined },
  request: undefined,
})

/** Flint opens its reasoning itself, and cannot be told not to. */
export const flint = defineFormat({
  ...glm47,
  variant: 'flint',
  aliases: [],
  startsIn: 'content',
  thinking: {},
  request: undefined,
})
