/**
 * Engines in good health, and engines that are broken on purpose. Besides what ../setups.mjs describes, each has:
 *
 *   causes    all that the doctor must blame, and it may blame nothing else
 *   cure      text that one of the cures must hold
 *   status    its exit status, if not 0
 *   doctor    its flags
 *   habits    turns that the model says in place of the right ones, by question
 */
import { join } from 'node:path'
import { glm, kimi, madeUp, mistral, qwen3, qwen38 } from '../families.mjs'
import { SHARED } from '../paths.mjs'
import { dynamo, llama, ollama, parsers, sglang, vllm, vllmParsers } from '../setups.mjs'

const templateOf = ({ template }) => join(SHARED, 'templates', `${template}.jinja`)
const blames = (causes, cure, setup, more) => ({ ...setup, causes: causes.split(' '), cure, ...more })
const healthy = (setup) => ({ ...setup, causes: [] })
const fails = { status: 1 }

const local = (family, flags) => llama(family, flags, { model: 'local' })
const imported = (family, modelfile, more) => ollama(family, '', { model: 'support-bot', modelfile, more })
/** As in a GGUF whose converter took every added token for a control token. */
const allSpecial = { ...qwen3, controls: [...qwen3.controls, ...qwen3.markers] }
const talks = { text: 'It is probably raining' }

const setups = {
  'llama-healthy': healthy(local(qwen3)),
  'llama-healthy-learned': healthy(local(madeUp)),
  'llama-healthy-glm': healthy(local(glm)),
  'llama-foreign-template': blames(
    'wrong-template',
    '--chat-template-file',
    local(qwen3, `--chat-template-file ${templateOf(kimi)}`),
    fails,
  ),
  'llama-sibling-template': blames(
    'wrong-template',
    '--chat-template-file',
    local(qwen38, `--chat-template-file ${templateOf(qwen3)}`),
    fails,
  ),
  'llama-no-tools': blames(
    'template-lacks-tools template-lacks-reasoning',
    '--chat-template-file',
    local(qwen3, '--chat-template chatml'),
  ),
  'llama-no-parsing': blames(
    'no-tool-parser no-reasoning-parser no-grammar',
    '--skip-chat-parsing',
    local(qwen3, '--skip-chat-parsing'),
  ),
  'llama-no-reasoning-parser': blames(
    'no-reasoning-parser',
    '--reasoning-format',
    local(qwen3, '--reasoning-format none'),
  ),
  'llama-stripped': blames(
    'stripped-tokens no-tool-parser no-grammar',
    '--special',
    local(allSpecial, '--skip-chat-parsing'),
    fails,
  ),
  'llama-tiny-context': blames('small-context', '--ctx-size', local(qwen3, '--ctx-size 256'), fails),
  'llama-wrong-format': blames('wrong-format', '--format qwen3', local(qwen3), {
    ...fails,
    doctor: ['--format', 'kimi-k2'],
  }),
  'llama-weak-model': blames('no-call', 'larger', local(qwen3), { ...fails, habits: { call: talks, parallel: talks } }),

  'ollama-healthy': healthy(imported(qwen3, 'qwen3')),
  'ollama-healthy-builtin': healthy(imported(glm, 'glm-4.7')),
  'ollama-wrong-parser': blames(
    'wrong-tool-parser no-reasoning-parser',
    'PARSER qwen3',
    imported(qwen3, 'qwen3', 'PARSER functiongemma'),
    fails,
  ),
  'ollama-foreign-template': blames('wrong-template', 'TEMPLATE', imported(qwen3, 'glm-4.7')),
  'ollama-no-tools': blames(
    'template-lacks-tools template-lacks-reasoning',
    'TEMPLATE',
    imported(qwen3, 'chatml'),
    fails,
  ),
  'ollama-tiny-context': blames(
    'small-context',
    'OLLAMA_CONTEXT_LENGTH',
    imported(qwen3, 'qwen3', 'PARAMETER num_ctx 256'),
    fails,
  ),

  'vllm-healthy': healthy(vllm(qwen38, vllmParsers('qwen3', 'qwen3_coder'))),
  'vllm-no-parsers': blames('no-tool-parser no-reasoning-parser', '--tool-call-parser hermes', vllm(qwen3)),
  'vllm-wrong-parser': blames(
    'wrong-tool-parser',
    '--tool-call-parser qwen3_coder',
    vllm(qwen38, vllmParsers('qwen3', 'hermes')),
  ),
  'vllm-discarding-parser': blames(
    'wrong-tool-parser',
    '--tool-call-parser hermes',
    vllm(qwen3, vllmParsers('qwen3', 'qwen3_coder')),
  ),
  'vllm-wrong-reasoning-parser': blames(
    'wrong-reasoning-parser',
    '--reasoning-parser qwen3',
    vllm(qwen3, vllmParsers('deepseek_r1', 'hermes')),
    fails,
  ),
  'vllm-foreign-template': blames(
    'wrong-template',
    '--chat-template',
    vllm(qwen3, `${vllmParsers('qwen3', 'hermes')} --chat-template ${templateOf(glm)}`),
  ),
  'vllm-tiny-context': blames(
    'small-context',
    '--max-model-len',
    vllm(qwen3, `${vllmParsers('qwen3', 'hermes')} --max-model-len 192`),
    fails,
  ),

  'sglang-healthy': healthy(sglang(glm, parsers('glm45', 'glm47'))),
  'sglang-wrong-parser': blames(
    'wrong-tool-parser',
    '--tool-call-parser qwen3_coder',
    sglang(qwen38, parsers('qwen3', 'llama3')),
  ),
  'sglang-no-grammar': blames(
    'no-grammar',
    '--grammar-backend xgrammar',
    sglang(qwen38, `${parsers('qwen3', 'qwen3_coder')} --grammar-backend none`),
    fails,
  ),
  'sglang-stripped': blames(
    'stripped-tokens no-tool-parser no-reasoning-parser',
    'skip_special_tokens',
    sglang(mistral),
  ),

  'dynamo-healthy': healthy(dynamo(qwen3, 'qwen3 hermes')),
  'dynamo-no-parsers': blames('no-tool-parser no-reasoning-parser', '--dyn-tool-call-parser hermes', dynamo(qwen3)),
}

/** The prefix keeps their folders apart from those of the matrix. */
export const doctorSetups = Object.fromEntries(Object.entries(setups).map(([name, it]) => [`doctor-${name}`, it]))
