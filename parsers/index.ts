import type { Strand } from '../src/common/index.ts'
import type { Format, Thinking } from '../src/format/index.ts'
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
import { lfm2, llama4, olmo3, pythonic } from './pythonic.ts'
import { qwen3 } from './qwen3.ts'
import { mimo, qwen3Coder } from './qwen3-coder.ts'
import { seedOss } from './seed-oss.ts'

/** A line of models that writes a format. */
export interface ModelLine {
  /** As people know it. */
  name: string
  /** Tried on a model's name in lower case, with `_`, `:` and spaces turned into `-`. */
  match: RegExp
  /** Where its output usually starts, if that differs from the format's `startsIn`. */
  startsIn?: Strand
  /** Replaces the format's `thinking`. `false` is for models that never think. */
  thinking?: Thinking | false
}

/** A built-in format, with the clues by which it is detected. */
export interface CatalogEntry {
  format: Format
  models: readonly ModelLine[]
  /** A chat template is of this format if it matches all of these. Among several formats, the most clues win. */
  template?: readonly RegExp[]
}

export const catalog: readonly CatalogEntry[] = [
  {
    format: qwen3,
    models: [
      { name: 'Qwen3', match: /qwen-?3(?!\.?\d|-?coder|-[568]-\d)/ },
      { name: 'Qwen3 Thinking', match: /qwen-?3-(?![568]-\d).*thinking/, startsIn: 'reasoning', thinking: {} },
      { name: 'Qwen3 Instruct', match: /qwen-?3-(?![568]-\d|coder).*instruct/, thinking: false },
      { name: 'Qwen2.5', match: /qwen-?2[.-]?5(?!\d|b)/, thinking: false },
      { name: 'QwQ', match: /\bqwq/, startsIn: 'reasoning', thinking: {} },
      { name: 'Hermes 2 Pro and 3', match: /hermes-?(2-pro|3)\b/, thinking: false },
      { name: 'Granite 4.0 and 4.1', match: /granite-?4(\.[01])?(?!\.?\d)/, thinking: false },
      { name: 'SmolLM3', match: /smollm-?3(?![\db])/ },
      { name: 'EXAONE 4', match: /exaone-?4|k-exaone/ },
      { name: 'MiMo-VL, Mellum2, Jamba2 and Baichuan-M3', match: /mimo-vl|mellum-?2|jamba-?2|baichuan-m3/ },
    ],
    template: [/<tool_call>(?:\\n|\s)*\{\\?["'](?:name|arguments)|<tool_call><\/tool_call> XML tags/],
  },
  {
    format: qwen3Coder,
    models: [
      { name: 'Qwen3-Coder', match: /qwen-?3-?coder/, thinking: false },
      { name: 'Qwen3.5, 3.6 and 3.8', match: /qwen-?3(\.[568](?!\d|b)|-[568](?=-\d))/, startsIn: 'reasoning' },
      { name: 'Qwen3.5 up to 2B', match: /qwen-?3[.-]5-(0\.8|2)b/ },
      { name: 'Nemotron 3 and 3.5', match: /nemotron-(nano-)?3(?!\d|.*bolt-e4b|-8b)/, startsIn: 'reasoning' },
      { name: 'Step-3.5 and 3.7 Flash', match: /step-?3\.[57]/, startsIn: 'reasoning', thinking: {} },
      {
        name: 'Granite 4.2 and Trinity-Large-Thinking',
        match: /granite-?4\.2|trinity-large-thinking/,
        startsIn: 'reasoning',
      },
      { name: 'MiMo-V2, LFM3 and Nanbeige 4.2', match: /mimo-v2|lfm-?3|nanbeige-?4\.[23]/ },
      { name: 'Intern-S2 and MiniCPM-V-4.6', match: /intern-s2|minicpm-v-?4\.6/ },
    ],
    template: [/<tool_call>/, /<function=/, /<parameter=/],
  },
  {
    format: mimo,
    models: [{ name: 'MiMo-V2.5 and V2.6', match: /mimo-v2[.-][56](?!\d)/ }],
  },
  {
    format: glm45,
    models: [
      { name: 'GLM-4.5 and 4.6', match: /glm-?4[.-]?[56](?!\d|b)/ },
      { name: 'Ling-3.0', match: /\bling-?3/, startsIn: 'reasoning' },
      { name: 'Ring-2.6', match: /\bring-?2\.6/ },
    ],
    template: [/^(?!.*<tool_sep).*<tool_call>/s, /<\/arg_key>(\\n|\s)+<arg_value>/],
  },
  {
    format: glm47,
    models: [
      { name: 'GLM-4.7 and 5', match: /glm-?(4[.-]?7|5)(?!\d|b)/ },
      {
        name: 'GLM-5.3',
        match: /glm-?5[.-]3(?!\d|b)/,
        thinking: { effort: { variable: 'reasoning_effort', levels: ['low', 'high', 'max'] } },
      },
      { name: 'Atria-Dawn and Macaron-V1', match: /atria-dawn|macaron-v1/ },
    ],
    template: [/<tool_call>/, /<\/arg_key><arg_value>/],
  },
  {
    format: laguna,
    models: [{ name: 'Laguna', match: /\blaguna-(xs|s|m|l)\b/ }],
  },
  {
    format: deepseekV3,
    models: [
      { name: 'DeepSeek-V3', match: /deepseek-?(chat-)?v3(?!\.?\d|-[12]\b)/, thinking: false },
      {
        name: 'DeepSeek-R1 and its distillations',
        match: /deepseek-?r1|\br1-distill/,
        startsIn: 'reasoning',
        thinking: {},
      },
      { name: 'DeepSeek-R1-0528', match: /deepseek-?r1-0528/, thinking: {} },
    ],
    template: [/<｜tool▁sep｜>/, /```json/],
  },
  {
    format: deepseekV31,
    models: [{ name: 'DeepSeek-V3.1 and V3.2-Exp', match: /deepseek-?(chat-)?v3[.-]?(1\b|2-exp)/ }],
    template: [/<｜tool▁sep｜>/],
  },
  {
    format: deepseekV32,
    models: [{ name: 'DeepSeek-V3.2', match: /deepseek-?(chat-)?v3[.-]?2\b/ }],
    template: [/｜DSML｜/, /function_calls>/],
  },
  {
    format: deepseekV4,
    models: [{ name: 'DeepSeek-V4', match: /deepseek-?v4(?!\.?\d)/ }],
    template: [/｜DSML｜/, /tool_calls>/],
  },
  {
    format: deepseekV41,
    models: [{ name: 'DeepSeek-V4.1', match: /deepseek-?v4[.-]?1\b/ }],
    template: [/｜DSML｜/, / calls>/],
  },
  {
    format: kimiK2,
    models: [
      { name: 'Kimi-K2 and Kimi-Linear', match: /kimi-?k2|kimi-linear/, thinking: {} },
      { name: 'Kimi-K2.5 and K2.6', match: /kimi-?k2[.-]?[56](?!\d)/, startsIn: 'reasoning' },
      { name: 'Kimi-K2.7', match: /kimi-?k2[.-]?7(?!\d)/, startsIn: 'reasoning', thinking: {} },
    ],
    template: [/<\|tool_calls_section_begin\|>/],
  },
  {
    format: kimiK3,
    models: [{ name: 'Kimi-K3 and K3.1', match: /kimi-?k3/ }],
    template: [/<\|open\|>/, /<\|sep\|>/],
  },
  {
    format: harmony,
    models: [{ name: 'gpt-oss', match: /gpt-?oss/ }],
    template: [/<\|channel\|>/, /^(?!.*<atem:).*<\|message\|>/s],
  },
  {
    format: inkling,
    models: [{ name: 'Inkling and Inkling 2', match: /\binkling/ }],
    template: [/<\|message_model\|>/],
  },
  {
    format: gemma4,
    models: [
      { name: 'Gemma 4 and DiffusionGemma', match: /gemma-?4(?![\db])|diffusiongemma/ },
      { name: 'Nemotron 3.5 Bolt-E4B', match: /nemotron-3.*bolt-e4b/ },
    ],
    template: [/<\|tool_call>/, /<\|"\|>/],
  },
  {
    format: minimaxM2,
    models: [{ name: 'MiniMax-M2 to M2.7', match: /minimax-?m2/ }],
    template: [/<minimax:tool_call>/],
  },
  {
    format: minimaxM3,
    models: [{ name: 'MiniMax-M3 and M3.1', match: /minimax-?m3/ }],
    template: [/\]<\]minimax\[>\[/, /<tool_call>/, /<invoke name=/, /<mm:think>/],
  },
  {
    format: mistral,
    models: [
      { name: 'Mistral Nemo, Small, Medium and Large', match: /mistral-(nemo(?!-?tron|-minitron)|small|medium|large)/ },
      {
        name: 'Mistral-7B v0.3 and Mixtral-8x22B',
        match: /mistral-7b(-instruct)?-v0\.3|mixtral-8x22b|^mistral(-7b|-latest)?(-instruct)?(-(q\d|fp16).*)?$/,
      },
      { name: 'Ministral, Magistral and Devstral', match: /ministral|magistral|devstral/, thinking: {} },
      {
        name: 'Ministral Reasoning, and Magistral since 2507',
        match: /ministral.*reasoning|magistral.*-2(50[7-9]|51|[6-9])/,
        thinking: { earlierIn: 'markup' },
      },
      {
        name: 'Mistral Small 4 and Medium 3.5',
        match: /mistral-(small-4|medium-3[.-]5)\b/,
        thinking: { ...mistral.thinking, earlierIn: 'markup' },
      },
    ],
    template: [/\[TOOL_CALLS\]/],
  },
  {
    format: llama3,
    models: [{ name: 'Llama 3.1, 3.2 and 3.3', match: /llama-?3[.-][123](?![\db]|.*nemotron|.*hermes)/ }],
    template: [/<\|start_header_id\|>/, /\\?"parameters\\?": /],
  },
  {
    format: pythonic,
    models: [],
  },
  {
    format: llama4,
    models: [{ name: 'Llama 4', match: /llama-?4(?![\db.])/, thinking: false }],
    template: [/<\|python_start\|>/],
  },
  {
    format: lfm2,
    models: [{ name: 'LFM2 and LFM2.5', match: /lfm-?2/ }],
    template: [/<\|tool_call_start\|>/],
  },
  {
    format: olmo3,
    models: [
      { name: 'OLMo 3', match: /olmo-?3(?![\db])/ },
      { name: 'OLMo 3 Think', match: /olmo-?3(?![\db]).*think/, startsIn: 'reasoning' },
    ],
    template: [/<function_calls>.*<\/functions>|<\/functions>.*<function_calls>/s],
  },
  {
    format: seedOss,
    models: [{ name: 'Seed-OSS', match: /seed-?oss/ }],
    template: [/<seed:tool_call>/],
  },
]
