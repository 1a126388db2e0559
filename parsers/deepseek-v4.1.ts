import { defineFormat } from '../src/format/index.ts'
import { deepseekV4 } from './deepseek-v4.ts'
import { dsml } from './dsml.ts'

/** DeepSeek V4.1: V4's calls, with a space after the token in every tag.
 *    …</think>…\n\n<｜DSML｜ calls>\n<｜DSML｜ invoke name="f">\n…\n</｜DSML｜ invoke>\n</｜DSML｜ calls> */
export const deepseekV41 = defineFormat({
  ...deepseekV4,
  ...dsml('｜DSML｜ ', 'calls'),
  id: 'deepseek-v4.1',
  aliases: ['deepseek41'],
})
