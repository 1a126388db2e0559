import type { Format } from '../src/format/index.ts'
import { deepseekV31 } from './deepseek-v3.1.ts'
import { deepseekV32 } from './deepseek-v3.2.ts'
import { deepseekV3 } from './deepseek-v3.ts'
import { deepseekV41 } from './deepseek-v4.1.ts'
import { deepseekV4 } from './deepseek-v4.ts'
import { gemma4 } from './gemma-4.ts'
import { glm45 } from './glm-4.5.ts'
import { glm47, laguna } from './glm-4.7.ts'
import { harmony } from './harmony.ts'
import { inkling } from './inkling.ts'
import { kimiK2 } from './kimi-k2.ts'
import { kimiK3 } from './kimi-k3.ts'
import { llama3 } from './llama-3.ts'
import { minimaxM2 } from './minimax-m2.ts'
import { minimaxM3 } from './minimax-m3.ts'
import { mistral } from './mistral.ts'
import { pythonic } from './pythonic.ts'
import { qwen3 } from './qwen3.ts'
import { mimo, qwen3Coder } from './qwen3-coder.ts'
import { seedOss } from './seed-oss.ts'

/** The built-in formats. */
export const formats: readonly Format[] = [
  qwen3,
  qwen3Coder,
  glm45,
  glm47,
  deepseekV3,
  deepseekV31,
  deepseekV32,
  deepseekV4,
  deepseekV41,
  kimiK2,
  kimiK3,
  harmony,
  inkling,
  gemma4,
  minimaxM2,
  minimaxM3,
  mistral,
  llama3,
  pythonic,
  seedOss,
]

/** Built-in formats as some of their models spell them. Each keeps the id of its format. */
export const variants: readonly Format[] = [mimo, laguna]
