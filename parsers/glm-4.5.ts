import { tagged } from '../src/bodies/index.ts'
import { defineFormat } from '../src/format/index.ts'
import { glm47, glmArguments } from './glm-4.7.ts'
import { CHATML_TURNS } from './shared.ts'

/** GLM-4.5 and 4.6: GLM-4.7's markers on lines of their own, and the model opens its reasoning itself.
 *    \n<think>…</think>\n…\n<tool_call>f\n<arg_key>n</arg_key>\n<arg_value>3</arg_value>\n</tool_call><|observation|> */
export const glm45 = defineFormat({
  ...glm47,
  id: 'glm-4.5',
  aliases: ['glm', 'glm45_moe', 'glm46', 'ling3'],
  startsIn: 'content',
  reasoning: { open: '\n<think>', close: '</think>\n' },
  call: {
    before: '\n',
    separator: '\n',
    open: '<tool_call>{name}\n',
    close: '\n</tool_call>',
    body: tagged({ ...glmArguments, open: '<arg_key>{key}</arg_key>\n<arg_value>', separator: '\n' }),
  },
  thinking: { toggles: { enable_thinking: [false, true] } },
})

/** HyperCLOVA X SEED Think has GLM-4.5's calls in ChatML's turns. */
export const hyperclovax = defineFormat({
  ...glm45,
  ...CHATML_TURNS,
  variant: 'hyperclovax',
  aliases: [],
  thinking: { toggles: { thinking: [false, true] }, byDefault: 'varies', opensAfter: ['user', 'tool'] },
  request: undefined,
})
