// Who is measured, and what each calls our formats: a tool parser, then a reasoning parser where it has both.
// Where a peer has several ways to read a format, it is credited with the best.
import { mainFormats } from '../../dist/parsers/index.js'
import { mistral } from '../../dist/parsers/mistral.js'
import { llama4 } from '../../dist/parsers/pythonic.js'
import { defineFormat } from '../../dist/src/index.js'

const rust = (name) => ['.cache/rust/release/rust-peers', name]
const python = (environment, name) => [`.cache/${environment}/bin/python`, `bench/peers/python/${name}_driver.py`]
const node = (name) => [process.execPath, `bench/peers/node/${name}.mjs`]

/** Mistral as it was before its v11 tokenizer: no reasoning, and one array of calls. */
const olderMistral = defineFormat({
  ...mistral,
  reasoning: undefined,
  section: { open: '[TOOL_CALLS] [', close: ']' },
  call: mistral.otherCalls[0].call,
})

export const unbraid = {
  name: 'unbraid',
  command: node('unbraid'),
  parsers: Object.fromEntries(mainFormats.map(({ id }) => [id, [[id]]])),
}

export const peers = [
  {
    name: 'symphony',
    what: 'SMG, Rust: smg-symphony 0.1.0',
    command: rust('symphony'),
    parsers: {
      qwen3: [['qwen3']],
      'qwen3-coder': [['qwen3_tagged']],
      'glm-4.5': [['glm4']],
      'glm-4.7': [['glm']],
      'deepseek-v4.1': [['deepseek_v4.1']],
      'kimi-k3': [['kimi_k3']],
      inkling: [['inkling']],
      'gemma-4': [['gemma4']],
      'minimax-m2': [['minimax_m2']],
      'minimax-m3': [['minimax_m3']],
      mistral: [['mistral_v13']],
      'llama-3': [['json']],
      pythonic: [['lfm2.5'], ['olmo3']],
      'seed-oss': [['seed_oss']],
    },
  },
  {
    name: 'smg',
    what: 'SMG, Rust: tool-parser and reasoning-parser 1.10.0',
    command: rust('smg'),
    // Where it cannot read a turn, it is given the same in this spelling.
    spellings: { mistral: olderMistral, pythonic: llama4 },
    parsers: {
      qwen3: [['qwen', 'qwen3']],
      'qwen3-coder': [['qwen_xml', 'qwen3']],
      'glm-4.5': [['glm45_moe', 'glm45']],
      'glm-4.7': [['glm47_moe', 'glm45']],
      'deepseek-v3': [
        ['deepseek', 'deepseek_v31'],
        ['deepseek', 'deepseek_r1'],
      ],
      'deepseek-v3.1': [['deepseek31', 'deepseek_v31']],
      'deepseek-v3.2': [['deepseek32', 'deepseek_v31']],
      'deepseek-v4': [['deepseek_v4', 'deepseek_v4']],
      'deepseek-v4.1': [['deepseek_v41', 'deepseek_v41']],
      'kimi-k2': [['kimik2', 'kimi_k25']],
      'kimi-k3': [['kimi_k3', 'kimi_k3']],
      inkling: [['inkling', 'inkling']],
      'gemma-4': [['gemma4', 'gemma4']],
      'minimax-m2': [
        ['minimax_m2', 'minimax'],
        ['minimax_m2', 'qwen3'],
      ],
      'minimax-m3': [['minimax_m3', 'minimax_m3']],
      mistral: [['mistral', 'passthrough']],
      'llama-3': [['llama', 'passthrough']],
      pythonic: [['pythonic', 'qwen3']],
    },
  },
  {
    name: 'dynamo',
    what: 'Dynamo, Rust: dynamo-parsers-v2 0.9.6',
    command: rust('dynamo'),
    parsers: {
      'qwen3-coder': [['qwen3_coder']],
      'glm-4.5': [['glm47']],
      'glm-4.7': [['glm47']],
      'deepseek-v4': [['deepseek_v4']],
      'deepseek-v4.1': [['deepseek_v41']],
      'kimi-k2': [['kimi_k2']],
      'kimi-k3': [['kimi_k3']],
      harmony: [['harmony']],
      'gemma-4': [['gemma4']],
      'minimax-m3': [['minimax_m3']],
    },
  },
  {
    name: 'vllm',
    what: 'Python: vLLM 0.36.0',
    command: python('vllm', 'vllm'),
    parsers: {
      qwen3: [
        ['hermes', 'qwen3'],
        ['qwen3_json', 'qwen3'],
      ],
      'qwen3-coder': [['qwen3_coder', 'qwen3']],
      'glm-4.5': [['glm45', 'glm45']],
      'glm-4.7': [['glm47', 'glm47']],
      'deepseek-v3': [['deepseek_v3', 'deepseek_v3']],
      'deepseek-v3.1': [['deepseek_v31', 'deepseek_v3']],
      'deepseek-v3.2': [['deepseek_v32', 'deepseek_v3']],
      'deepseek-v4': [['deepseek_v4', 'deepseek_v4']],
      'deepseek-v4.1': [['deepseek_v41', 'deepseek_v41']],
      'kimi-k2': [['kimi_k2', 'kimi_k2']],
      'kimi-k3': [['kimi_k3', 'kimi_k3']],
      harmony: [['openai', 'openai_gptoss']],
      inkling: [['inkling', 'inkling']],
      'gemma-4': [['gemma4', 'gemma4']],
      'minimax-m2': [['minimax_m2', 'minimax_m2']],
      'minimax-m3': [['minimax_m3', 'minimax_m3']],
      // It tells Mistral's older syntax by a vocabulary that lacks this token.
      mistral: [
        ['mistral', 'mistral'],
        ['mistral', '', '[ARGS]'],
      ],
      'llama-3': [['llama3_json', '']],
      pythonic: [
        ['lfm2', 'qwen3'],
        ['llama4_pythonic', ''],
        ['olmo3', 'olmo3'],
      ],
      'seed-oss': [['seed_oss', 'seed_oss']],
    },
  },
  {
    name: 'sglang',
    what: 'Python: SGLang 1.0.1',
    command: python('sglang', 'sglang'),
    parsers: {
      qwen3: [
        ['qwen', 'qwen3'],
        ['hermes', 'qwen3'],
      ],
      'qwen3-coder': [['qwen3_coder', 'qwen3']],
      'glm-4.5': [['glm', 'glm45']],
      'glm-4.7': [['glm47', 'glm45']],
      'deepseek-v3': [['deepseekv3', 'deepseek-v3']],
      'deepseek-v3.1': [['deepseekv31', 'deepseek-v3']],
      'deepseek-v3.2': [['deepseekv32', 'deepseek-v3']],
      'deepseek-v4': [['deepseekv4', 'deepseek-v4']],
      'deepseek-v4.1': [['deepseekv41', 'deepseek-v41']],
      'kimi-k2': [['kimi_k2', 'kimi_k2']],
      'kimi-k3': [['kimi_k3', 'kimi_k3']],
      harmony: [['gpt-oss', 'gpt-oss']],
      inkling: [['inkling', 'inkling']],
      'gemma-4': [['gemma4', 'gemma4']],
      'minimax-m2': [
        ['minimax-m2', 'minimax'],
        ['minimax-m2', 'qwen3'],
      ],
      'minimax-m3': [['minimax-m3', 'minimax-m3']],
      mistral: [['mistral', 'mistral']],
      'llama-3': [['llama3', '']],
      pythonic: [
        ['lfm2', 'qwen3'],
        ['pythonic', ''],
      ],
    },
  },
  {
    name: 'transformers',
    what: 'Python: transformers 5.27.1',
    command: python('transformers', 'transformers'),
    // A model type, and the header from which it reads the prompt.
    parsers: {
      qwen3: [['qwen3', '<|im_start|>assistant\n']],
      'qwen3-coder': [['qwen3_5', '<|im_start|>assistant\n']],
      'gemma-4': [['gemma4', '<|turn>model\n']],
    },
  },
  {
    name: 'harmony',
    what: 'Rust called from Python: openai-harmony 0.0.8',
    command: python('transformers', 'harmony'),
    parsers: { harmony: [[]] },
  },
  {
    name: 'ai-sdk',
    what: 'JavaScript: @ai-sdk-tool/parser 4.1.26',
    command: node('ai-sdk'),
    parsers: { qwen3: [['hermesProtocol']], 'qwen3-coder': [['qwen3CoderProtocol']] },
  },
]
