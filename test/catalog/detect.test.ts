import { describe, expect, it } from 'vitest'
import { spellings } from '../../src/catalog/detect.ts'
import { detectFormat, formats, resolveFormat } from '../../src/index.ts'

const words = (text) => text.trim().split(/\s+/)

/** Hub ids. Each is also tried as people store it. */
const hubIds = {
  qwen3: `Qwen/Qwen2.5-7B-Instruct Qwen/Qwen2.5-0.5B-Instruct Qwen/Qwen2.5-Coder-32B-Instruct Qwen/QwQ-32B Qwen/Qwen3-0.6B Qwen/Qwen3-1.7B
    Qwen/Qwen3-8B Qwen/Qwen3-235B-A22B Qwen/Qwen3-30B-A3B-Instruct-2507 Qwen/Qwen3-4B-Thinking-2507 Qwen/Qwen3-Next-80B-A3B-Instruct
    Qwen/Qwen3-VL-8B-Thinking NousResearch/Hermes-2-Pro-Llama-3-8B NousResearch/Hermes-2-Pro-Mistral-7B NousResearch/Hermes-3-Llama-3.1-8B
    XiaomiMiMo/MiMo-VL-7B-RL ibm-granite/granite-4.0-h-small ibm-granite/granite-4.1-8b LGAI-EXAONE/EXAONE-4.0-32B LGAI-EXAONE/EXAONE-4.5-33B
    LGAI-EXAONE/K-EXAONE-236B-A23B JetBrains/Mellum2-12B ai21labs/AI21-Jamba2-Mini baichuan-inc/Baichuan-M3-235B`,
  'qwen3-coder': `Qwen/Qwen3-Coder-30B-A3B-Instruct Qwen/Qwen3-Coder-Next Qwen/Qwen3.5-0.8B Qwen/Qwen3.5-27B Qwen/Qwen3.6-35B-A3B
    Qwen/Qwen3.8-2.4T-A95B nvidia/NVIDIA-Nemotron-3-Nano-30B-A3B nvidia/NVIDIA-Nemotron-3-Super-120B-A12B nvidia/Nemotron-3-Ultra
    nvidia/Nemotron-3.5-Lightning nvidia/Nemotron-3.5-Bolt-30B stepfun-ai/Step-3.5-Flash stepfun-ai/Step-3.7-Flash XiaomiMiMo/MiMo-V2.5
    XiaomiMiMo/MiMo-V2-Flash ibm-granite/granite-4.2-8b LiquidAI/LFM3-8B Nanbeige/Nanbeige4.2-3B arcee-ai/Trinity-Large-Thinking
    internlm/Intern-S2-Preview openbmb/MiniCPM-V-4.6`,
  'glm-4.5':
    'zai-org/GLM-4.5 zai-org/GLM-4.5-Air zai-org/GLM-4.5V zai-org/GLM-4.6 zai-org/GLM-4.6V inclusionAI/Ling-3.0-flash inclusionAI/Ring-2.6-1T',
  'glm-4.7':
    'zai-org/GLM-4.7 zai-org/GLM-4.7-Flash zai-org/GLM-5 zai-org/GLM-5.1 zai-org/GLM-5.3-Flash org/Atria-Dawn org/Macaron-V1',
  'deepseek-v3': `deepseek-ai/DeepSeek-V3 deepseek-ai/DeepSeek-V3-0324 deepseek-ai/DeepSeek-R1 deepseek-ai/DeepSeek-R1-0528
    deepseek-ai/DeepSeek-R1-Distill-Qwen-32B deepseek-ai/DeepSeek-R1-Distill-Llama-70B deepseek-ai/DeepSeek-R1-0528-Qwen3-8B`,
  'deepseek-v3.1': 'deepseek-ai/DeepSeek-V3.1 deepseek-ai/DeepSeek-V3.1-Terminus deepseek-ai/DeepSeek-V3.2-Exp',
  'deepseek-v3.2': 'deepseek-ai/DeepSeek-V3.2 deepseek-ai/DeepSeek-V3.2-Speciale',
  'deepseek-v4': 'deepseek-ai/DeepSeek-V4-Pro deepseek-ai/DeepSeek-V4-Flash deepseek-ai/DeepSeek-V4-Flash-0731',
  'deepseek-v4.1': 'deepseek-ai/DeepSeek-V4.1-Flash',
  'kimi-k2': `moonshotai/Kimi-K2-Instruct moonshotai/Kimi-K2-Instruct-0905 moonshotai/Kimi-K2-Thinking moonshotai/Kimi-K2.5 moonshotai/Kimi-K2.7-Code
    moonshotai/Kimi-Linear-48B-A3B-Instruct`,
  'kimi-k3': 'moonshotai/Kimi-K3 moonshotai/Kimi-K3.1-Pro',
  harmony: 'openai/gpt-oss-20b openai/gpt-oss-120b openai/gpt-oss-safeguard-20b',
  inkling: 'thinkingmachines/Inkling thinkingmachines/Inkling-Small thinkingmachines/Inkling-2-Mini',
  'gemma-4':
    'google/gemma-4-E2B-it google/gemma-4-26B-A4B-it google/gemma-4-31B-it google/diffusiongemma-26B-A4B-it nvidia/Nemotron-3.5-Bolt-E4B',
  'minimax-m2': 'MiniMaxAI/MiniMax-M2 MiniMaxAI/MiniMax-M2.1 MiniMaxAI/MiniMax-M2.7',
  'minimax-m3': 'MiniMaxAI/MiniMax-M3 MiniMaxAI/MiniMax-M3.1-Flash',
  mistral: `mistralai/Mistral-7B-Instruct-v0.3 mistralai/Mixtral-8x22B-Instruct-v0.1 mistralai/Mistral-Nemo-Instruct-2407
    mistralai/Ministral-8B-Instruct-2410 mistralai/Mistral-Large-Instruct-2411 mistralai/Mistral-Small-3.2-24B-Instruct-2506
    mistralai/Magistral-Small-2509 mistralai/Ministral-3-14B-Reasoning-2512 mistralai/Devstral-2-123B-Instruct-2512 mistralai/Mistral-Medium-3.5-128B`,
  'llama-3':
    'meta-llama/Llama-3.1-8B-Instruct meta-llama/Meta-Llama-3.1-405B-Instruct meta-llama/Llama-3.2-1B-Instruct meta-llama/Llama-3.3-70B-Instruct',
  pythonic: `meta-llama/Llama-4-Scout-17B-16E-Instruct meta-llama/Llama-4-Maverick-17B-128E-Instruct LiquidAI/LFM2-1.2B LiquidAI/LFM2.5-8B-A1B
    allenai/Olmo-3-7B-Instruct allenai/Olmo-3.1-32B-Think`,
  'seed-oss': 'ByteDance-Seed/Seed-OSS-36B-Instruct',
  muse: 'meta-models/Muse-Glimmer-30B meta-models/Muse-Spark-Open-816B-A42B',
  command: 'CohereLabs/c4ai-command-a-03-2025 CohereLabs/North-Mini-Code-1.0 CohereForAI/c4ai-command-r-plus',
  'gigachat-3': 'ai-sage/GigaChat3-10B-A1.8B ai-sage/GigaChat3.1-10B-A1.8B',
  'hunyuan-a13b': 'tencent/Hunyuan-A13B-Instruct tencent/Hunyuan-1.8B-Instruct',
  'hunyuan-3': 'tencent/Hy3 tencent/Hy3-preview',
  jamba: 'ai21labs/AI21-Jamba-1.5-Mini ai21labs/AI21-Jamba-Large-1.7',
  'minimax-m1': 'MiniMaxAI/MiniMax-M1-80k',
  internlm: 'internlm/internlm2_5-7b-chat internlm/Intern-S1-mini',
  functiongemma: 'google/functiongemma-270m-it',
  'granite-3': 'ibm-granite/granite-3.1-8b-instruct ibm-granite/granite-3.3-8b-instruct',
  'phi-4': 'microsoft/Phi-4-mini-instruct fireworks-ai/llama-3-firefunction-v2',
  'nemotron-2': 'nvidia/NVIDIA-Nemotron-Nano-9B-v2 nvidia/Llama-3_3-Nemotron-Super-49B-v1',
  longcat: 'meituan-longcat/LongCat-Flash-Chat meituan-longcat/LongCat-Flash-Thinking',
  xlam: 'Salesforce/Llama-xLAM-2-8b-fc-r Salesforce/xLAM-2-32b-fc-r',
  'ernie-4.5': 'baidu/ERNIE-4.5-21B-A3B-Thinking',
}

function asStored(id) {
  const [owner, name] = id.split('/')
  return [
    id,
    name,
    id.toLowerCase(),
    ` ${id.toUpperCase()}\r\n`,
    ...[
      'FP8',
      'AWQ',
      'NVFP4',
      'GPTQ-Int4',
      '4bit',
      '8bit',
      '6bit',
      '5bit',
      '2bit',
      '1M',
      'bnb-4bit',
      'abliterated',
    ].map((suffix) => `someone/${name}-${suffix}`),
    `${name}-Q4_K_M.gguf`,
    `${name}.Q8_0.gguf`,
    `${owner}_${name}-IQ2_XXS-00001-of-00003.gguf`,
    `hf.co/unsloth/${name}-GGUF:UD-Q4_K_XL`,
    `/models/${name}/`,
    `/srv/qwen3-experiments/${name}`,
    `/models/${name}/Q4_K_M/model.gguf`,
    `./out/${name}/checkpoint-500`,
    `C:\\models\\${name}\\model.safetensors`,
    `/cache/hub/models--${owner}--${name}/snapshots/0123456789abcdef0123456789abcdef01234567`,
  ]
}

const otherNames = {
  qwen3:
    'qwen3 qwen3:8b qwen3:0.6b qwen3:latest qwen3:30b-a3b-q4_K_M qwen2.5:7b qwen2.5-coder:32b qwq qwq:32b hermes3:8b granite4:micro granite4:3b qwen3-vl:8b someone/Qwen3-8B-DeepSeek-R1-Distill',
  'qwen3-coder':
    'qwen3-coder:30b qwen3-coder-next qwen3.5 qwen3.5:9b qwen3.6:35b Qwen3_5-27B nemotron-3-nano:30b someone/Qwen3.5-27B-GLM-5-Distilled',
  'glm-4.5': 'glm-4.6:cloud z-ai/glm-4.5-air:free',
  'glm-4.7': 'glm-4.7-flash:q8_0 glm-5:cloud cerebras/GLM-4.7-REAP-218B-A32B',
  'deepseek-v3': 'deepseek-r1 deepseek-r1:1.5b deepseek-r1:8b-0528-qwen3-q4_K_M deepseek-v3:671b',
  'deepseek-v3.1': 'deepseek-v3.1:671b deepseek/deepseek-chat-v3.1 DeepSeek-V3_1',
  'deepseek-v3.2': 'deepseek-v3.2:cloud',
  'deepseek-v4.1': 'deepseek-v4.1-flash:cloud',
  'kimi-k2': 'kimi-k2:1t-cloud kimi-k2.5:cloud',
  harmony: 'gpt-oss gpt-oss:20b gpt-oss-20b-mxfp4.gguf',
  'gemma-4': 'gemma4 gemma4:e4b gemma4:31b',
  mistral:
    'mistral mistral:7b mistral:latest mistral:7b-instruct-q4_K_M mistral-nemo:12b mistral-small3.2:24b devstral:24b magistral mixtral:8x22b ministral-3:8b',
  'llama-3': 'llama3.1 llama3.1:8b llama3.2:1b llama3.3:70b-instruct-q4_0',
  pythonic: 'llama4:scout llama4:16x17b lfm2.5-thinking:1.2b olmo-3:7b-think',
}

const unknown = `gpt-4o gpt2 claude-sonnet-4 my-model model.gguf /models/ default
  THUDM/glm-4-9b-chat THUDM/GLM-4-32B-0414 THUDM/GLM-Z1-9B-0414 glm4:9b zai-org/GLM-4.1V-9B-Thinking THUDM/chatglm3-6b glm-4-5bit
  Qwen/Qwen2-7B-Instruct Qwen/Qwen1.5-7B-Chat Qwen/Qwen-7B-Chat qwen2:0.5b qwen:32b Qwen/Qwen-32B
  deepseek-ai/DeepSeek-V2.5 deepseek-ai/deepseek-coder-33b-instruct deepseek-ai/DeepSeek-V5 deepseek-ai/DeepSeek-VL2
  moonshotai/Moonlight-16B-A3B
  google/gemma-3-4b-it gemma3:4b gemma:4b google/gemma-3n-E4B-it google/medgemma-4b-it
  MiniMaxAI/MiniMax-Text-01
  mistralai/Mistral-7B-Instruct-v0.1 mistralai/Mixtral-8x7B-Instruct-v0.1 teknium/OpenHermes-2.5-Mistral-7B
  meta-llama/Llama-2-7b-chat-hf meta-llama/Meta-Llama-3-8B-Instruct llama3:8b llama3:70b codellama:34b meta-llama/Llama-Guard-4-12B
  nvidia/Nemotron-4-340B-Instruct
  /runs/tuned/step3 tencent/Hunyuan-MT-7B tencent/HunyuanVideo ibm-granite/granite-3b-code-base openbmb/MiniCPM-2B-sft-bf16
  rednote-hilab/dots.ocr someone/Amuse-7B someone/sunbeam-7b someone/beam-search-7b upstage/SOLAR-10.7B-Instruct-v1.0 microsoft/Phi-3-mini-4k-instruct
  allenai/OLMo-2-1124-7B-Instruct olmo2:13b allenai/Molmo-3B LGAI-EXAONE/EXAONE-3.5-7.8B-Instruct ByteDance-Seed/Seed-Coder-8B-Instruct
  inclusionAI/Ling-1T someone/Twinkling-7B someone/Sterling-3B /srv/qwen3/my-own-model Qwen/unknown-model __proto__ constructor`

describe('a model is known by its name', () => {
  const misread = (names, id) =>
    names
      .map((model) => [model, detectFormat({ model })?.id])
      .filter(([, found]) => found !== id)
      .map((pair) => pair.join(' → '))

  it.each(Object.entries(hubIds))('%s, on the Hub, quantised or on disk', (id, ids) => {
    expect(misread(words(ids).flatMap(asStored), id)).toEqual([])
  })

  it.each(Object.entries(otherNames))('%s, as a tag or a fine-tune', (id, names) => {
    expect(misread(words(names), id)).toEqual([])
  })

  it('and a near miss is not', () => {
    expect(misread(words(unknown), undefined)).toEqual([])
  })

  it("also where a Hub id looks like a checkpoint's folder", () => {
    expect(misread(['stepfun-ai/step3', 'step3'], 'step-3')).toEqual([])
    expect(misread(['Qwen3-8B/step3'], 'qwen3')).toEqual([])
  })

  it('and nothing is known from nothing', () => {
    for (const clues of [{}, { model: '' }, { model: null, chatTemplate: null }, { chatTemplate: '' }])
      expect(detectFormat(clues)).toBeUndefined()
  })
})

describe('a chat template', () => {
  const xml = "{{ '<tool_call>\\n<function=' + name + '>\\n<parameter=' + key + '>' }}"

  it('outranks the name', () => {
    expect(detectFormat({ model: 'Qwen/Qwen3-8B', chatTemplate: xml }).id).toBe('qwen3-coder')
    expect(detectFormat({ model: 'openai/gpt-oss-20b', chatTemplate: xml }).id).toBe('qwen3-coder')
  })

  it.each([
    ['plain ChatML', "{{ '<|im_start|>' + role + '\\n' + content + '<|im_end|>' }}<think>"],
    ['Nemotron Nano v2', '<TOOLCALL>[{"name": "{{ name }}", "arguments": {{ arguments }}}]</TOOLCALL>'],
    ['Hunyuan-A13B', '<tool_calls>[{"name": "{{ name }}", "arguments": {{ arguments }}}]</tool_calls>'],
    [
      'Hy3',
      '<tool_calls>\n<tool_call>{{ name }}<tool_sep>\n<arg_key>{{ key }}</arg_key>\n<arg_value>{{ value }}</arg_value>\n</tool_call></tool_calls>',
    ],
    ['Muse', '<|start|>assistant<|channel|>commentary<|message|><atem:invoke name="{{ name }}">'],
  ])('of %s says nothing', (_, chatTemplate) => {
    expect(detectFormat({ chatTemplate })?.id).toBeUndefined()
  })

  it('that says nothing leaves the name to decide', () => {
    expect(detectFormat({ model: 'Qwen/Qwen3-8B', chatTemplate: '{{ messages }}' }).id).toBe('qwen3')
  })
})

describe("engines' parser names", () => {
  const aliases = {
    qwen3: 'hermes qwen25 qwen3-thinking qwen_3 granite4 exaone',
    'qwen3-coder':
      'qwen3_coder qwen3_xml qwen_3_5 qwen_3_coder nemotron_v3 nemotron_3 nemotron_nano step3p5 mimo granite_thinking_parser',
    'glm-4.5': 'glm45 glm ling3',
    'glm-4.7': 'glm47 glm_4_7 poolside_v1 laguna',
    'deepseek-v3': 'deepseek_v3 deepseekv3 deepseek_r1 deepseek-r1',
    'deepseek-v3.1': 'deepseek_v31 deepseekv31 deepseek_v3_1',
    'deepseek-v3.2': 'deepseek_v32 deepseekv32 deepseek_v3_2',
    'deepseek-v4': 'deepseek_v4 deepseekv4',
    'deepseek-v4.1': 'deepseek_v41 deepseekv41 deepseek_v4_1',
    'kimi-k2': 'kimi_k2 kimi_k25',
    'kimi-k3': 'kimi_k3',
    harmony: 'openai openai_gptoss gpt-oss gpt_oss',
    inkling: 'inkling2',
    'gemma-4': 'gemma4 gemma4-no-thinking',
    'minimax-m2': 'minimax_m2 minimax minimax_m2_append_think minimax-append-think',
    'minimax-m3': 'minimax_m3',
    mistral: 'mistral_v13 ministral',
    'llama-3': 'llama3_json llama4_json llama3 llama',
    pythonic: 'llama4_pythonic llama4 lfm2 lfm2.5 olmo3 olmo3-think',
    'seed-oss': 'seed_oss',
  }

  it('that are no format say why', () => {
    for (const format of ['hf', 'Response-Template'])
      expect(() => resolveFormat({ format })).toThrow(/no format.*response_template/)
  })

  it('are never given to two formats', () => {
    for (const format of spellings)
      for (const name of [format.variant ?? format.id, ...format.aliases])
        expect(resolveFormat({ format: name }), name).toBe(format)
  })

  it.each(Object.entries(aliases))('stand for %s, in any letter case', (id, names) => {
    for (const format of [id, ...words(names)].flatMap((name) => [name, name.toUpperCase()]))
      expect(resolveFormat({ format }).id).toBe(id)
  })

  it('each stand for one format', () => {
    for (const { id, aliases } of formats) for (const format of aliases) expect(resolveFormat({ format }).id).toBe(id)
  })
})
