/**
 * The ways in which the engines are started.
 *
 *   engine, family   from engines.mjs and families.mjs
 *   flags, env       for the engine
 *   model            the name that it serves, if not the family's
 *   launcher         a file here that starts vLLM or SGLang, if not the usual stub
 *   router           llama-server loads its model on demand
 *   modelfile        Ollama's template or renderer, from modelfiles/
 *   more             further lines of the Modelfile
 *   ci               it runs without --all
 *   cannot           what no proxy could do here: in these `cases` these `checks` may fail, if that `warning` is given
 *                    or the request gets that `refusal`, and the engine alone fails too
 */
import { deepseek, glm, gptOss, inkling, kimi, madeUp, minimax, mistral, qwen3, qwen38 } from './families.mjs'

const noSwitch = { cases: /-off$/, checks: ['switch'], warning: 'thinking-not-switchable' }
const noRoomToThink = { cases: /required|named|schema/, checks: ['reasoning'], warning: 'reasoning-skipped' }
const noPlaceForThoughts = { cases: /second-turn/, checks: ['history'], warning: 'field-dropped' }
const looseSchema = { cases: /schema-(length|multiple)/, checks: ['text'], warning: 'schema-relaxed' }
const looseTool = { cases: /strict-tool/, checks: ['grammar', 'calls'], warning: 'schema-relaxed' }
const noTags = [noRoomToThink, looseTool]

/** What each engine's grammars cannot do, however it was started. */
const LIMITS = {
  // Only xgrammar takes the tag that leaves room to think, and only the other backends know these keywords.
  vllm: [looseSchema, { ...noRoomToThink, cases: looseSchema.cases }],
  sglang: [looseSchema, { ...looseSchema, checks: ['error'], refusal: /not supported by xgrammar/ }],
  dynamo: [looseSchema, ...noTags],
  llama: [looseSchema, ...noTags],
  ollama: [looseSchema, ...noTags],
}

const on =
  (engine) =>
  (family, flags = '', { cannot = [], ...more } = {}) => ({
    engine,
    family,
    model: family.name,
    // A chat client sends a thought back under the name that its engine gave it.
    thoughtField: ['vllm', 'ollama'].includes(engine) ? 'reasoning' : 'reasoning_content',
    flags: flags.split(' ').filter(Boolean),
    cannot: [...LIMITS[engine], ...(family.alwaysThinks ? [noSwitch] : []), ...cannot],
    ...more,
  })
export const [vllm, sglang, dynamo, llama, ollama] = Object.keys(LIMITS).map(on)

const ci = true
export const parsers = (reasoning, calls = reasoning) => `--reasoning-parser ${reasoning} --tool-call-parser ${calls}`
export const vllmParsers = (...names) => `--enable-auto-tool-choice ${parsers(...names)}`
const VLLM_RUST = { VLLM_USE_RUST_FRONTEND: '1' }
const SGLANG_RUST = { SGLANG_RUST_SERVER: '1' }
const launcher = 'vllm_inkling.py'
const denseGptOss = { ...gptOss, folder: 'dense/gpt-oss-20b' }

export const setups = {
  'vllm-qwen3': vllm(qwen3),
  'vllm-qwen3-hermes': vllm(qwen3, vllmParsers('qwen3', 'hermes')),
  'vllm-qwen3.8': vllm(qwen38),
  'vllm-qwen3.8-parsers': vllm(qwen38, vllmParsers('qwen3', 'qwen3_coder'), { ci }),
  'vllm-qwen3.8-reasoning': vllm(qwen38, '--reasoning-parser qwen3', { ci }),
  'vllm-qwen3-exclude': vllm(qwen3, '--exclude-tools-when-tool-choice-none'),
  'vllm-qwen3.8-rust': vllm(qwen38, '', { env: VLLM_RUST }),
  'vllm-glm': vllm(glm),
  'vllm-glm-parsers': vllm(glm, vllmParsers('glm47')),
  'vllm-deepseek': vllm(deepseek, '--tokenizer-mode deepseek_v4', { ci }),
  'vllm-deepseek-parsers': vllm(deepseek, `--tokenizer-mode deepseek_v4 ${vllmParsers('deepseek_v4')}`),
  'vllm-kimi': vllm(kimi, '', { ci }),
  'vllm-kimi-parsers': vllm(kimi, vllmParsers('kimi_k2')),
  'vllm-gpt-oss': vllm(gptOss),
  'vllm-gpt-oss-parsers': vllm(gptOss, vllmParsers('openai_gptoss', 'openai')),
  'vllm-inkling': vllm(inkling, '--tokenizer-mode inkling', { launcher, ci }),
  'vllm-inkling-parsers': vllm(inkling, `--tokenizer-mode inkling ${vllmParsers('inkling')}`, { launcher }),
  'vllm-mistral': vllm(mistral, '--tokenizer-mode mistral'),
  'vllm-mistral-parsers': vllm(mistral, `--tokenizer-mode mistral ${vllmParsers('mistral')}`),
  'vllm-made-up': vllm(madeUp, '', { ci }),

  'sglang-qwen3.8': sglang(qwen38),
  'sglang-qwen3.8-parsers': sglang(qwen38, parsers('qwen3', 'qwen3_coder')),
  'sglang-qwen3-rust': sglang(qwen3, '', { env: SGLANG_RUST, cannot: noTags }),
  'sglang-glm-parsers': sglang(glm, parsers('glm45', 'glm47'), { ci }),
  'sglang-kimi-parsers': sglang(kimi, parsers('kimi_k2')),
  'sglang-gpt-oss': sglang(denseGptOss, '', { ci }),
  'sglang-gpt-oss-parsers': sglang(denseGptOss, parsers('gpt-oss')),
  'sglang-mistral': sglang(mistral),
  'sglang-made-up': sglang(madeUp),

  'dynamo-qwen3': dynamo(qwen3, '', { ci }),
  'dynamo-qwen3-parsers': dynamo(qwen3, 'qwen3 hermes', { ci }),
  'dynamo-qwen3.8-parsers': dynamo(qwen38, 'qwen3 qwen3_coder'),
  'dynamo-gpt-oss': dynamo(gptOss),

  // These names tell no family, so the format must come from the template.
  'llama-qwen3': llama(qwen3, '', { model: 'local' }),
  'llama-qwen3-unparsed': llama(qwen3, '--skip-chat-parsing', { model: 'local', ci }),
  'llama-qwen3.8': llama(qwen38, '', { model: 'local', ci }),
  'llama-glm': llama(glm, '', { model: 'local' }),
  'llama-minimax': llama(minimax, '', { model: 'local' }),
  'llama-kimi': llama(kimi, '', { model: 'local' }),
  'llama-made-up': llama(madeUp, '', { model: 'Zorblat-9B', ci }),
  'llama-router': llama(qwen3, '', { model: 'support-bot', router: true, ci }),

  'ollama-qwen3': ollama(qwen3, '', { model: 'qwen3:8b', modelfile: 'qwen3', ci }),
  'ollama-qwen3-unparsed': ollama(qwen3, '', {
    model: 'support-bot',
    modelfile: 'qwen3-unparsed',
    cannot: [noSwitch, noPlaceForThoughts],
    ci,
  }),
  'ollama-qwen3.5-builtin': ollama(qwen38, '', { model: 'qwen3.5:27b', modelfile: 'qwen3.5', ci }),
  'ollama-glm-builtin': ollama(glm, '', { model: 'glm-4.7-flash', modelfile: 'glm-4.7' }),
}
