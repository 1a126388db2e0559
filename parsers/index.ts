import type { Strand, TemplateGap } from '../src/common/index.ts'
import type { Format, Thinking } from '../src/format/index.ts'
import { apertus } from './apertus.ts'
import { apriel } from './apriel.ts'
import { beam } from './beam.ts'
import { command, command4, commandR } from './command.ts'
import { deepseekV31 } from './deepseek-v3.1.ts'
import { deepseekV32 } from './deepseek-v3.2.ts'
import { deepseekV3 } from './deepseek-v3.ts'
import { deepseekV41 } from './deepseek-v4.1.ts'
import { deepseekV4 } from './deepseek-v4.ts'
import { dots } from './dots.ts'
import { ergo } from './ergo.ts'
import { ernie45 } from './ernie-4.5.ts'
import { ernie55 } from './ernie-5.5.ts'
import { functionary } from './functionary.ts'
import { functiongemma } from './functiongemma.ts'
import { gemma4 } from './gemma-4.ts'
import { gigachat35 } from './gigachat-3.5.ts'
import { gigachat3, gigachat30 } from './gigachat-3.ts'
import { glm45, hyperclovax } from './glm-4.5.ts'
import { flint, glm47, laguna, spark } from './glm-4.7.ts'
import { granite3, granite20b, granite33 } from './granite-3.ts'
import { harmony } from './harmony.ts'
import { hunyuan3 } from './hunyuan-3.ts'
import { hunyuan4 } from './hunyuan-4.ts'
import { hunyuanA13b, hunyuanDense } from './hunyuan-a13b.ts'
import { inkling } from './inkling.ts'
import { internlm } from './internlm.ts'
import { iquest } from './iquest.ts'
import { jamba } from './jamba.ts'
import { k2Horizon } from './k2-horizon.ts'
import { kimiK2, kimiVl } from './kimi-k2.ts'
import { kimiK3 } from './kimi-k3.ts'
import { functionary31, llama3 } from './llama-3.ts'
import { longcat } from './longcat.ts'
import { minicpm5 } from './minicpm-5.ts'
import { minimaxM1 } from './minimax-m1.ts'
import { minimaxM2 } from './minimax-m2.ts'
import { minimaxM3 } from './minimax-m3.ts'
import { mistral } from './mistral.ts'
import { muse } from './muse.ts'
import { nemotron2 } from './nemotron-2.ts'
import { firefunction, phi4, phi4Reasoning } from './phi-4.ts'
import { plamo3 } from './plamo-3.ts'
import { lfm2, llama3Pythonic, llama4, minicpm3, olmo3, pythonic } from './pythonic.ts'
import { exaone, exaoneDeep, qwen3, qwen25Coder, step3Vl } from './qwen3.ts'
import { mimo, qwen3Coder, zaya } from './qwen3-coder.ts'
import { seedOss } from './seed-oss.ts'
import { solar } from './solar.ts'
import { step3 } from './step-3.ts'
import { xing } from './xing.ts'
import { xlam } from './xlam.ts'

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
  /** Replaces its entry's `lacks`. */
  lacks?: readonly TemplateGap[]
}

/** A built-in format, with the clues by which it is detected. */
export interface CatalogEntry {
  format: Format
  models: readonly ModelLine[]
  /** A chat template is of this format if it matches all of these. Among several formats, the most clues win. */
  template?: readonly RegExp[]
  /** The histories that its models' own templates refuse or garble, for where the template is not at hand. Default: `ONLY_SYSTEM`. */
  lacks?: readonly TemplateGap[]
}

/** It has a role for system messages, wherever they stand, but none for a developer's. */
export const ONLY_SYSTEM: readonly TemplateGap[] = ['developer']
const SYSTEM_FIRST: readonly TemplateGap[] = [...ONLY_SYSTEM, 'late-system']
export const ONE_SYSTEM: readonly TemplateGap[] = [...SYSTEM_FIRST, 'second-system']
const ALTERNATING: readonly TemplateGap[] = [
  ...ONE_SYSTEM,
  'no-user',
  'assistant-first',
  'repeated-role',
  'user-after-result',
  'empty-answer',
  'orphaned-result',
]
const EARLY_MISTRAL: readonly TemplateGap[] = [...ALTERNATING, 'system', 'text-beside-calls']

export const catalog: readonly CatalogEntry[] = [
  {
    format: qwen3,
    models: [
      { name: 'Qwen3', match: /qwen-?3(?!\.?\d|-?coder|-[568]-\d)/ },
      { name: 'Qwen3 Thinking', match: /qwen-?3-(?![568]-\d).*thinking/, startsIn: 'reasoning', thinking: {} },
      { name: 'Qwen3 Instruct', match: /qwen-?3-(?![568]-\d|coder).*instruct/, thinking: false },
      { name: 'Qwen2.5', match: /qwen-?2[.-]?5(?!\d|b)/, thinking: false },
      { name: 'QwQ', match: /\bqwq/, startsIn: 'reasoning', thinking: {} },
      {
        name: 'Hermes 2 Pro and 3',
        match: /hermes-?(2-pro|3)\b/,
        thinking: false,
        lacks: [...ONLY_SYSTEM, 'text-beside-calls'],
      },
      { name: 'Granite 4.0 and 4.1', match: /granite-?4(\.[01])?(?!\.?\d)/, thinking: false },
      { name: 'SmolLM3', match: /smollm-?3(?![\db])/ },
      { name: 'MiniCPM 4.1', match: /minicpm-?4\.1/ },
      {
        name: 'Holo2',
        match: /\bholo-?2/,
        startsIn: 'reasoning',
        thinking: { toggles: { thinking: [false, true] }, opensAfter: ['user', 'tool'] },
      },
      { name: 'MiMo-VL, Mellum2, Jamba2 and Baichuan-M3', match: /mimo-vl|mellum-?2|jamba-?2|baichuan-m3/ },
    ],
    template: [
      /<tool_call>(?:\\n|\s)*\{\\?["'](?:name|arguments)|^(?!.*<parameter=).*<tool_call><\/tool_call> XML tags/s,
    ],
  },
  {
    format: qwen25Coder,
    models: [{ name: 'Qwen2.5-Coder', match: /qwen-?2[.-]?5-?coder/, thinking: false }],
  },
  {
    format: exaone,
    models: [{ name: 'EXAONE 4', match: /exaone-?4|k-exaone/ }],
  },
  {
    format: exaoneDeep,
    models: [{ name: 'EXAONE Deep', match: /exaone-deep/ }],
  },
  {
    format: step3Vl,
    models: [{ name: 'Step3-VL', match: /step-?3-vl/ }],
    template: [/<tool_calls>/, /<tool_call>(\\n|\s)*\{/, /<\|im_start\|>/],
  },
  {
    format: qwen3Coder,
    models: [
      { name: 'Qwen3-Coder', match: /qwen-?3-?coder/, thinking: false, lacks: ONLY_SYSTEM },
      { name: 'Qwen3.5, 3.6 and 3.8', match: /qwen-?3(\.[568](?!\d|b)|-[568](?=-\d))/, startsIn: 'reasoning' },
      { name: 'Qwen4', match: /qwen-?4(?![\db])/, startsIn: 'reasoning' },
      { name: 'Step-5', match: /\bstep-?5(?![\db])/, startsIn: 'reasoning', thinking: {} },
      { name: 'Qwen3.5 up to 2B', match: /qwen-?3[.-]5-(0\.8|2)b/ },
      {
        name: 'Nemotron 3 and 3.5',
        match: /nemotron-(nano-)?3(?!\d|.*bolt-e4b|-8b)/,
        startsIn: 'reasoning',
        lacks: ONLY_SYSTEM,
      },
      {
        name: 'Step-3.5 and 3.7 Flash',
        match: /step-?3\.[57]/,
        startsIn: 'reasoning',
        thinking: {},
        lacks: ONLY_SYSTEM,
      },
      {
        name: 'Granite 4.2 and Trinity-Large-Thinking',
        match: /granite-?4\.2|trinity-large-thinking/,
        startsIn: 'reasoning',
      },
      { name: 'MiMo-V2, LFM3 and Nanbeige 4.2', match: /mimo-v2|lfm-?3|nanbeige-?4\.[23]/, lacks: ONLY_SYSTEM },
      { name: 'Intern-S2 and MiniCPM-V-4.6', match: /intern-s2|minicpm-v-?4\.6/ },
    ],
    // A template that prints lists as Python does is of another format.
    template: [/^(?!.*is string else \w+ \| string).*<tool_call>/s, /<function=/, /<parameter=/],
    lacks: [...ONE_SYSTEM, 'no-user'],
  },
  {
    format: mimo,
    models: [{ name: 'MiMo-V2.5 and V2.6', match: /mimo-v2[.-][56](?!\d)/ }],
  },
  {
    format: zaya,
    models: [{ name: 'ZAYA1', match: /\bzaya-?1/ }],
    template: [/<zyphra_tool_call>/, /<function=/, /<parameter=/, /<\/zyphra_tool_call>/],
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
    format: hyperclovax,
    models: [{ name: 'HyperCLOVA X SEED Think 32B', match: /hyperclovax-seed-think-32b/ }],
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
    format: spark,
    models: [{ name: 'Spark 2.5', match: /\bspark-?x?2[._-]5/ }],
  },
  {
    format: flint,
    models: [],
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
    lacks: [...ONE_SYSTEM, 'text-beside-calls'],
  },
  {
    format: deepseekV31,
    models: [{ name: 'DeepSeek-V3.1 and V3.2-Exp', match: /deepseek-?(chat-)?v3[.-]?(1\b|2-exp)/ }],
    template: [/<｜tool▁sep｜>/],
    lacks: SYSTEM_FIRST,
  },
  {
    format: deepseekV32,
    models: [{ name: 'DeepSeek-V3.2', match: /deepseek-?(chat-)?v3[.-]?2\b/ }],
    template: [/｜DSML｜/, /function_calls>/],
    lacks: SYSTEM_FIRST,
  },
  {
    format: deepseekV4,
    models: [{ name: 'DeepSeek-V4', match: /deepseek-?v4(?!\.?\d)/ }],
    template: [/｜DSML｜/, /tool_calls>/],
    lacks: SYSTEM_FIRST,
  },
  {
    format: deepseekV41,
    models: [{ name: 'DeepSeek-V4.1', match: /deepseek-?v4[.-]?1\b/ }],
    template: [/｜DSML｜/, / calls>/],
    lacks: SYSTEM_FIRST,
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
    format: kimiVl,
    models: [{ name: 'Kimi-VL Thinking and Kimi-Dev', match: /kimi-(vl.*thinking|dev)/ }],
  },
  {
    format: kimiK3,
    models: [{ name: 'Kimi-K3 and K3.1', match: /kimi-?k3/ }],
    template: [/<\|open\|>/, /<\|sep\|>/],
    lacks: [...ONLY_SYSTEM, 'orphaned-result'],
  },
  {
    format: harmony,
    models: [{ name: 'gpt-oss', match: /gpt-?oss/ }],
    template: [/<\|channel\|>/, /^(?!.*<atem:).*<\|message\|>/s],
    lacks: ['second-system', 'late-system', 'parallel-calls', 'orphaned-result'],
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
    lacks: ['orphaned-result'],
  },
  {
    format: minimaxM2,
    models: [{ name: 'MiniMax-M2 to M2.7', match: /minimax-?m2/ }],
    template: [/<minimax:tool_call>/],
    lacks: [...ONE_SYSTEM, 'orphaned-result'],
  },
  {
    format: minimaxM3,
    models: [{ name: 'MiniMax-M3 and M3.1', match: /minimax-?m3/ }],
    template: [/\]<\]minimax\[>\[/, /<tool_call>/, /<invoke name=/, /<mm:think>/],
    lacks: [...ONE_SYSTEM, 'orphaned-result'],
  },
  {
    format: mistral,
    models: [
      { name: 'Mistral Small, Medium and Large', match: /mistral-(small|medium|large)/ },
      { name: 'Mistral Nemo', match: /mistral-nemo(?!-?tron|-minitron)/, lacks: EARLY_MISTRAL },
      {
        name: 'Mistral-7B v0.3 and Mixtral-8x22B',
        match: /mistral-7b(-instruct)?-v0\.3|mixtral-8x22b|^mistral(-7b|-latest)?(-instruct)?(-(q\d|fp16).*)?$/,
        lacks: EARLY_MISTRAL,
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
    lacks: ALTERNATING,
  },
  {
    format: llama3,
    models: [{ name: 'Llama 3.1, 3.2 and 3.3', match: /llama-?3[.-][123](?![\db]|.*nemotron|.*hermes)/ }],
    template: [/<\|start_header_id\|>/, /\\?"parameters\\?": /],
    lacks: [...ONLY_SYSTEM, 'no-user', 'assistant-first', 'parallel-calls', 'text-beside-calls'],
  },
  {
    format: functionary31,
    models: [{ name: 'Functionary 3.1 and Kanana 1.5', match: /functionary.*v3\.1|kanana-?1\.5/ }],
  },
  {
    format: pythonic,
    models: [],
  },
  {
    format: llama4,
    models: [{ name: 'Llama 4', match: /llama-?4(?![\db.])/, thinking: false }],
    template: [/<\|python_start\|>/],
    lacks: [...ONLY_SYSTEM, 'no-user', 'assistant-first'],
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
    lacks: SYSTEM_FIRST,
  },
  {
    format: llama3Pythonic,
    models: [{ name: 'Llama 3.2 with a pythonic template', match: /llama-?3[.-][123].*pythonic/ }],
  },
  {
    format: minicpm3,
    models: [{ name: 'MiniCPM3', match: /minicpm-?3(?![\db])/ }],
    template: [/<\|tool_call_start\|>/, /<\|thought_start\|>/],
  },
  {
    format: seedOss,
    models: [{ name: 'Seed-OSS', match: /seed-?oss/ }],
    template: [/<seed:tool_call>/],
  },
  {
    format: muse,
    models: [{ name: 'Muse Glimmer and Spark', match: /\bmuse-?(glimmer|spark)/ }],
    template: [/<atem:function_calls>/],
    lacks: SYSTEM_FIRST,
  },
  {
    format: beam,
    models: [{ name: 'Beam', match: /^(reflection(ai)?-)?beam(-\d|$)/ }],
    template: [/<\|channel\|>/, /<\|message\|>/, /<rfl:parameter/],
  },
  {
    format: command,
    models: [{ name: 'Command R7B and A', match: /command-?(r7b|a(?![a-z]))/ }],
    template: [/<\|START_ACTION\|>/],
    lacks: [...ONLY_SYSTEM, 'text-beside-calls'],
  },
  {
    format: command4,
    models: [{ name: 'Command A+ and North', match: /command-?a(\+|-plus)|\bnorth-(mini|small|code)/ }],
    template: [/<\|START_ACTION\|>/, /<\|START_TEXT\|>/],
    lacks: [...ONLY_SYSTEM, 'text-beside-calls'],
  },
  {
    format: commandR,
    models: [{ name: 'Command R and R+', match: /command-?r(?![a-z\d])/ }],
    template: [/<\|CHATBOT_TOKEN\|>/, /^(?!.*<\|START_ACTION\|>).*Action:.*tool_name/s],
  },
  {
    format: gigachat3,
    models: [{ name: 'GigaChat 3.1', match: /gigachat-?3[.-]1\b/ }],
    template: [/<\|role_sep\|>/, /<\|function_call\|>/],
    lacks: [...ONLY_SYSTEM, 'parallel-calls'],
  },
  {
    format: gigachat30,
    models: [{ name: 'GigaChat 3', match: /gigachat-?3(?!\.?\d|-[15]\b)/ }],
    template: [/^(?!.*｜GCML｜).*<\|role_sep\|>/s],
    lacks: [...ONLY_SYSTEM, 'parallel-calls'],
  },
  {
    format: gigachat35,
    models: [{ name: 'GigaChat 3.5 and 4', match: /gigachat-?(3[.-]5|4)(?![\db])/ }],
    template: [/｜GCML｜/, /tool_calls>/, /invoke/],
  },
  {
    format: minicpm5,
    models: [{ name: 'MiniCPM5', match: /minicpm-?5(?![\db])/ }],
    template: [/<function name=/, /<param name=/, /<!\[CDATA\[/],
  },
  {
    format: k2Horizon,
    models: [{ name: 'K2 Horizon', match: /k2-horizon/ }],
    template: [/<ifm\|tool_call>/],
  },
  {
    format: hunyuanA13b,
    models: [{ name: 'Hunyuan-A13B', match: /hunyuan-a13b/ }],
    template: [/<\|extra_0\|>/, /<tool_calls>/],
    lacks: SYSTEM_FIRST,
  },
  {
    format: hunyuanDense,
    models: [{ name: 'Hunyuan 0.5B to 7B', match: /hunyuan-(0\.5|1\.8|4|7)b/ }],
    template: [/<\|extra_0\|>|<｜hy_Assistant｜>/, /<tool_calls>/, /<tool_call>.*```json/s],
    lacks: SYSTEM_FIRST,
  },
  {
    format: hunyuan3,
    models: [{ name: 'Hunyuan 3 and Hy-MT2', match: /\b(hy|hunyuan-?)3(?![\db])|\bhy-mt2-30b/ }],
    template: [/<｜hy_/, /<tool_sep/, /<arg_key/],
    lacks: SYSTEM_FIRST,
  },
  {
    format: hunyuan4,
    models: [{ name: 'Hunyuan 4', match: /\b(hy|hunyuan-?)4(?![\db])/ }],
    template: [/<｜hy_/, /^(?!.*<tool_sep).*<tool_calls/s, /<arg_key/],
  },
  {
    format: apertus,
    models: [{ name: 'Apertus', match: /apertus/ }],
    template: [/<\|tools_prefix\|>/],
    lacks: [...ONE_SYSTEM, 'orphaned-result'],
  },
  {
    format: apriel,
    models: [
      { name: 'Apriel Nemotron and 1.5', match: /apriel-(nemotron|1\.5)/ },
      { name: 'Apriel 1.6', match: /apriel-1\.6/, startsIn: 'reasoning' },
    ],
    template: [/\[BEGIN FINAL RESPONSE\]/, /<tool_calls>/],
    lacks: SYSTEM_FIRST,
  },
  {
    format: jamba,
    models: [{ name: 'Jamba 1.5 to 1.7', match: /jamba-((mini|large)-)?1\.[5-7]/ }],
    template: [/<\|bom\|>/, /<tool_calls>/],
  },
  {
    format: minimaxM1,
    models: [{ name: 'MiniMax-M1', match: /minimax-?m1/ }],
    template: [/<beginning_of_sentence>/, /<tool_calls>/],
    lacks: [...ONE_SYSTEM, 'text-beside-calls'],
  },
  {
    format: step3,
    models: [{ name: 'Step-3', match: /\bstep-?3(?!\.?\d|-[57]\b|-vl)/ }],
    template: [/<steptml:invoke/],
    lacks: SYSTEM_FIRST,
  },
  {
    format: internlm,
    models: [
      { name: 'InternLM 2 and 3', match: /internlm-?[23]/, thinking: false },
      { name: 'Intern-S1', match: /intern-s1(?!-pro)/, startsIn: 'reasoning' },
    ],
    template: [/<\|action_start\|>/, /<\|plugin\|>/],
    lacks: ONE_SYSTEM,
  },
  {
    format: functiongemma,
    models: [{ name: 'FunctionGemma', match: /function-?gemma/ }],
    template: [/<start_function_call>/],
    lacks: ['orphaned-result'],
  },
  {
    format: granite3,
    models: [
      { name: 'Granite 3.0 and 3.1', match: /granite-?3(\.[01])?(?!\.?\d|b)/, thinking: false },
      { name: 'Granite 3.2', match: /granite-?3\.2/ },
    ],
    template: [/<\|start_of_role\|>/, /<\|tool_call\|>/],
  },
  {
    format: granite33,
    models: [{ name: 'Granite 3.3', match: /granite-?3\.3/ }],
    template: [/<\|start_of_role\|>/, /<\|tool_call\|>/, /<response><\/response>/],
  },
  {
    format: granite20b,
    models: [{ name: 'Granite 20B for function calling', match: /granite-20b-functioncalling/ }],
  },
  {
    format: phi4,
    models: [
      { name: 'Phi-4-mini', match: /\bphi-?4-(mini|multimodal)/, thinking: false },
      { name: 'Phi-4-mini-reasoning', match: /\bphi-?4-mini.*reasoning/ },
    ],
    template: [/functools/, /<\|assistant\|>/],
  },
  {
    format: phi4Reasoning,
    models: [{ name: 'Phi-4-reasoning', match: /\bphi-?4-reasoning/ }],
  },
  {
    format: firefunction,
    models: [{ name: 'Firefunction 2', match: /(llama-3-)?firefunction-v2/ }],
    template: [/functools/, /<\|start_header_id\|>/, /\[\{\\?"name/],
  },
  {
    format: nemotron2,
    models: [
      { name: 'Llama-Nemotron', match: /llama-?3[.-][13]-nemotron-(nano|super|ultra)/ },
      { name: 'Nemotron Nano 2', match: /nemotron-nano-(9|12)b-v2/, startsIn: 'reasoning' },
    ],
    template: [/<TOOLCALL>/, /<\/TOOLCALL>/, /AVAILABLE_TOOLS/],
    lacks: ONE_SYSTEM,
  },
  {
    format: longcat,
    models: [
      { name: 'LongCat', match: /longcat-(flash|next|2)/ },
      { name: 'LongCat Thinking', match: /longcat-flash-thinking/, startsIn: 'reasoning' },
    ],
    template: [/<longcat_tool_call>/],
  },
  {
    format: xlam,
    models: [{ name: 'xLAM 2', match: /(llama-|qwen-)?xlam/ }],
    lacks: [...ONLY_SYSTEM, 'text-beside-calls'],
  },
  {
    format: solar,
    models: [{ name: 'Solar Open', match: /\bsolar-open/ }],
    template: [/<\|tool_call:begin\|>/],
    lacks: [...SYSTEM_FIRST, 'text-beside-calls'],
  },
  {
    format: ernie45,
    models: [{ name: 'ERNIE 4.5 Thinking and VL', match: /ernie-?4[.-]5.*(thinking|-vl)|ernie-?4[.-]5-vl/ }],
    template: [/<response>/, /<tool_call>/, /<\|im_start\|>/, /^(?!.*<function=)/s],
  },
  {
    format: ernie55,
    models: [{ name: 'ERNIE 5.5', match: /ernie-?5[.-]5/ }],
    template: [/<ernie:tool_call>/],
  },
  {
    format: dots,
    models: [{ name: 'dots 3', match: /\bdots-?3/ }],
    template: [/<dots_function_call>/],
  },
  {
    format: ergo,
    models: [{ name: 'Ergo', match: /^ergo(-\d|$)/ }],
  },
  {
    format: plamo3,
    models: [{ name: 'PLaMo 3', match: /plamo-?3/ }],
    template: [/begin_tool_request/, /<\|plamo:/],
  },
  {
    format: iquest,
    models: [{ name: 'IQuest-Q1', match: /iquest-q1/ }],
    template: [/<iquest_tool_call>/],
  },
  {
    format: xing,
    models: [{ name: 'Xing 4', match: /\bxing-?4/ }],
    template: [/<param_key>/, /<param_value>/],
  },
  {
    format: functionary,
    models: [{ name: 'Functionary 3.2', match: /functionary.*v3\.2/ }],
    template: [/>>>all/],
  },
]

/** The formats that are used most, which have every kind of body. Benchmarks and the slower tests keep to these. */
export const mainFormats: readonly Format[] = [
  ...[qwen3, qwen3Coder, glm45, glm47, deepseekV3, deepseekV31, deepseekV32, deepseekV4, deepseekV41, kimiK2, kimiK3],
  ...[harmony, inkling, gemma4, minimaxM2, minimaxM3, mistral, llama3, pythonic, seedOss],
]

const OWN_TEMPLATE =
  "It stands for whatever a model's own response_template describes. Leave the format out, and give the model's folder."

/** Names that engines give to parsers which are no one format, each with the reason. */
export const notFormats: Readonly<Record<string, string>> = { hf: OWN_TEMPLATE, response_template: OWN_TEMPLATE }
