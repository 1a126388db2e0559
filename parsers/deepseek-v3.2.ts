import { defineFormat } from '../src/format/index.ts'
import { deepseekV31 } from './deepseek-v3.1.ts'
import { dsml } from './dsml.ts'

/** DeepSeek V3.2: DSML calls, whose values say whether they are strings.
 *    …</think>…\n\n<｜DSML｜function_calls>\n<｜DSML｜invoke name="f">\n
 *    <｜DSML｜parameter name="n" string="false">3</｜DSML｜parameter>\n</｜DSML｜invoke>\n</｜DSML｜function_calls> */
export const deepseekV32 = defineFormat({
  ...deepseekV31,
  ...dsml('｜DSML｜', 'function_calls'),
  id: 'deepseek-v3.2',
  aliases: ['deepseek32'],
  otherCalls: undefined,
  turn: ['<｜Assistant｜>', '</function_results>'],
  thinking: { ...deepseekV31.thinking, byDefault: 'varies', onIn: ['dynamo'], opensAfter: ['user', 'tool'] },
})
