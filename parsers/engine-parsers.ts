/** An engine's parser for a format's calls, and the one for its reasoning if it has one. */
export type ParserNames = readonly [calls: string, reasoning?: string]

type ByEngine = Readonly<Partial<Record<'vllm' | 'sglang' | 'dynamo' | 'ollama', ParserNames>>>

const both = (name: string): ParserNames => [name, name]

/** What each engine calls its own parsers, by format or variant, so that `unbraid doctor` can give a whole flag. */
export const engineParsers: Readonly<Record<string, ByEngine | undefined>> = {
  qwen3: {
    vllm: ['hermes', 'qwen3'],
    sglang: ['qwen', 'qwen3'],
    dynamo: ['hermes', 'qwen3'],
    ollama: ['qwen3', 'qwen3-thinking'],
  },
  'qwen3-coder': {
    vllm: ['qwen3_coder', 'qwen3'],
    sglang: ['qwen3_coder', 'qwen3'],
    dynamo: ['qwen3_coder', 'qwen3'],
    ollama: ['qwen3-coder', 'qwen3.5'],
  },
  mimo: { vllm: both('mimo'), sglang: both('mimo') },
  'glm-4.5': { vllm: both('glm45'), sglang: ['glm', 'glm45'], dynamo: both('glm45') },
  'glm-4.7': { vllm: both('glm47'), sglang: ['glm47', 'glm45'], dynamo: both('glm47'), ollama: both('glm-4.7') },
  'deepseek-v3': {
    vllm: ['deepseek_v3', 'deepseek_r1'],
    sglang: ['deepseekv3', 'deepseek-r1'],
    dynamo: ['deepseek_v3', 'deepseek_r1'],
  },
  'deepseek-v3.1': {
    vllm: ['deepseek_v31', 'deepseek_v3'],
    sglang: ['deepseekv31', 'deepseek-v3'],
    dynamo: both('deepseek_v3_1'),
    ollama: both('deepseek3'),
  },
  'deepseek-v3.2': {
    vllm: ['deepseek_v32', 'deepseek_v3'],
    sglang: ['deepseekv32', 'deepseek-v3'],
    dynamo: both('deepseek_v3_2'),
  },
  'deepseek-v4': { vllm: both('deepseek_v4'), sglang: ['deepseekv4', 'deepseek-v4'], dynamo: both('deepseek_v4') },
  'deepseek-v4.1': {
    vllm: both('deepseek_v41'),
    sglang: ['deepseekv41', 'deepseek-v41'],
    dynamo: both('deepseek_v41'),
  },
  'kimi-k2': { vllm: both('kimi_k2'), sglang: both('kimi_k2'), dynamo: ['kimi_k2', 'kimi_k25'] },
  'kimi-k3': { vllm: both('kimi_k3'), sglang: both('kimi_k3'), dynamo: both('kimi_k3') },
  harmony: {
    vllm: ['openai', 'openai_gptoss'],
    sglang: both('gpt-oss'),
    dynamo: ['harmony', 'gpt_oss'],
    ollama: both('harmony'),
  },
  inkling: { vllm: both('inkling'), sglang: both('inkling'), dynamo: both('inkling') },
  'gemma-4': { vllm: both('gemma4'), sglang: both('gemma4'), dynamo: both('gemma4'), ollama: both('gemma4') },
  'minimax-m2': { vllm: both('minimax_m2'), sglang: ['minimax-m2', 'minimax'], dynamo: both('minimax_m2') },
  'minimax-m3': { vllm: both('minimax_m3'), sglang: both('minimax-m3'), dynamo: both('minimax_m3') },
  mistral: { vllm: both('mistral'), sglang: both('mistral'), dynamo: both('mistral'), ollama: both('ministral') },
  'llama-3': { vllm: ['llama3_json'], sglang: ['llama3'], dynamo: ['llama3_json'] },
  pythonic: { vllm: ['pythonic'], sglang: ['pythonic'], dynamo: ['pythonic'] },
  llama4: { vllm: ['llama4_pythonic'], sglang: ['pythonic'], dynamo: ['pythonic'] },
  lfm2: { vllm: ['lfm2'], sglang: ['lfm2'], ollama: ['lfm2', 'lfm2-thinking'] },
  olmo3: { vllm: both('olmo3'), ollama: ['olmo3', 'olmo3-think'] },
  'seed-oss': { vllm: both('seed_oss') },
  muse: { vllm: both('muse'), sglang: both('muse'), dynamo: both('muse') },
  beam: { vllm: both('beam'), sglang: both('beam') },
  command: { vllm: both('cohere_command3') },
  'command-4': { vllm: both('cohere_command4'), sglang: both('cohere_command4') },
  'k2-horizon': { vllm: both('k2_horizon'), sglang: both('k2_horizon') },
  'hunyuan-a13b': { vllm: both('hunyuan_a13b') },
  'hunyuan-3': { vllm: both('hy_v3'), sglang: both('hunyuan') },
  'hunyuan-4': { vllm: both('hy_v4') },
  apertus: { vllm: ['apertus'], sglang: both('apertus2509') },
  'step-3': { vllm: both('step3'), sglang: both('step3') },
  functiongemma: { vllm: ['functiongemma'], ollama: ['functiongemma'] },
  'granite-3': { vllm: both('granite') },
  'phi-4': { vllm: ['phi4_mini_json'], dynamo: ['phi4'] },
  'ernie-4.5': { vllm: both('ernie45') },
  'ernie-5.5': { sglang: both('ernie55') },
  'plamo-3': { vllm: both('plamo3') },
  ergo: { vllm: both('ergo'), sglang: both('ergo') },
}
