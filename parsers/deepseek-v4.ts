import { defineFormat } from '../src/format/index.ts'
import { deepseekV32 } from './deepseek-v3.2.ts'
import { dsml } from './dsml.ts'

/** DeepSeek V4: V3.2's calls under a renamed block.
 *    …</think>…\n\n<｜DSML｜tool_calls>\n<｜DSML｜invoke name="f">\n…\n</｜DSML｜invoke>\n</｜DSML｜tool_calls> */
export const deepseekV4 = defineFormat({
  ...deepseekV32,
  ...dsml('｜DSML｜', 'tool_calls'),
  id: 'deepseek-v4',
  aliases: ['deepseek4'],
  turn: '<｜Assistant｜>',
  thinking: {
    ...deepseekV32.thinking,
    onIn: ['vllm', 'dynamo'],
    effort: { variable: 'reasoning_effort', levels: ['low', 'high', 'max'] },
  },
})
