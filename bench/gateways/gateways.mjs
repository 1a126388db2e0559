/**
 * How each gateway is started. `from` is what its engine gives it: `text`, over OpenAI's API, or token `ids`, in which
 * case it also renders and encodes the prompt. `does` is what it does with the model's text.
 */
import { randomUUID } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { BIN, LAB, SHARED } from '../../checks/engines/paths.mjs'
import { CONTEXT, GRPC_PORT, HOME, HTTP_PORT, MODEL, MODEL_FOLDER } from './setting.mjs'

const ENGINE = `http://127.0.0.1:${HTTP_PORT}`
const words = (text) => text.trim().split(/\s+/)

/** LiteLLM does not start without a key, so every gateway is sent this one. */
export const KEY = `sk-${randomUUID()}`

/** Nothing reports home or downloads, and only loopback exists in any case. */
export const environment = {
  DO_NOT_TRACK: '1',
  HF_HUB_OFFLINE: '1',
  LITELLM_LOCAL_MODEL_COST_MAP: 'True',
  LITELLM_MASTER_KEY: KEY,
  LITELLM_MODE: 'PRODUCTION',
  LITELLM_LOG: 'ERROR',
  PYTHONPATH: `${join(import.meta.dirname, 'engine')}:${join(SHARED, 'real-engines')}`,
  PYTHONPYCACHEPREFIX: join(LAB, 'bytecode'),
}

const unbraid = (...flags) => [process.execPath, BIN, 'serve', '--upstream', ENGINE, '--log-level', 'warn', ...flags]

/** With one worker there is nothing to route, and without retries a request need not be kept. */
const smg = (worker, ...flags) => [
  join(HOME, 'smg/bin/smg'),
  ...words(`launch --host 127.0.0.1 --prometheus-host 127.0.0.1 --worker-urls ${worker} --policy passthrough
    --log-level warn --history-backend none --disable-retries --disable-load-monitoring`),
  ...flags,
]

const smgParsing = (flags) =>
  smg(`grpc://127.0.0.1:${GRPC_PORT}`, '--model-path', MODEL_FOLDER, '--tokenizer-cache-enable-l1', ...words(flags))

function litellm() {
  const model_list = [
    { model_name: MODEL, litellm_params: { model: `hosted_vllm/${MODEL}`, api_base: `${ENGINE}/v1` } },
  ]
  writeFileSync('litellm.yaml', JSON.stringify({ model_list, litellm_settings: { telemetry: false } }))
  return [join(HOME, 'litellm/bin/litellm'), ...words('--config litellm.yaml --host 127.0.0.1 --telemetry False')]
}

/** A whole prompt fits one step, so that each step gives each turn a token. */
const vllm = () => [
  join(LAB, 'vllm/bin/python'),
  join(SHARED, 'real-engines/vllm_serve.py'),
  MODEL_FOLDER,
  ...words(`--served-model-name ${MODEL} --worker-cls vllm_paced.Worker --max-num-seqs 1024
    --max-num-batched-tokens ${8 * CONTEXT} --disable-log-stats --disable-uvicorn-access-log
    --enable-auto-tool-choice --tool-call-parser qwen3_coder --reasoning-parser qwen3`),
]

/** With pages of one token, the scheduler would spend 40 ms on its list of free ones after each request. */
const sglang = () => [
  join(LAB, 'sglang/bin/python'),
  join(import.meta.dirname, 'engine/sglang_paced.py'),
  MODEL_FOLDER,
  ...words(`--served-model-name ${MODEL} --max-running-requests 1024 --max-total-tokens ${16 * CONTEXT}
    --chunked-prefill-size -1 --max-prefill-tokens ${8 * CONTEXT} --mem-fraction-static 0.5 --page-size 256
    --sleep-on-idle --log-level warning --tool-call-parser qwen3_coder --reasoning-parser qwen3`),
]

export const gateways = {
  unbraid: { title: 'unbraid', from: 'text', does: 'parses', command: () => unbraid() },
  pipe: {
    title: 'A pipe in Node',
    from: 'text',
    does: 'relays',
    isBaseline: true,
    command: () => [process.execPath, join(import.meta.dirname, '../proxy-pipe.mjs'), '--upstream', ENGINE],
  },
  'smg-http': { title: 'SMG, HTTP', from: 'text', does: 'relays', command: () => smg(ENGINE), route: '/readiness' },
  litellm: { title: 'LiteLLM', from: 'text', does: 'relays', command: litellm, route: '/health/liveliness' },
  forge: {
    title: 'forge',
    from: 'text',
    does: 'rescues calls',
    isBuffered: true,
    // It says `keep-alive`, but closes each connection after one request.
    reset: true,
    command: () => [join(HOME, 'forge/bin/python'), ...words(`-m forge.proxy --backend vllm --backend-url ${ENGINE}`)],
  },
  'unbraid-ids': {
    title: 'unbraid, `--tokenizer`',
    from: 'ids',
    does: 'parses',
    command: () => unbraid('--tokenizer', MODEL_FOLDER, '--mode', 'completions'),
  },
  'smg-grpc': {
    title: 'SMG, gRPC',
    from: 'ids',
    does: 'parses',
    command: () => smgParsing('--reasoning-parser qwen3_thinking --tool-call-parser qwen_xml'),
    route: '/readiness',
  },
  'smg-symphony': {
    title: 'SMG, gRPC, Symphony',
    from: 'ids',
    does: 'parses',
    command: () => smgParsing('--parser symphony --reasoning-parser qwen3_tagged --tool-call-parser qwen3_tagged'),
    route: '/readiness',
  },
  vllm: { title: 'vLLM', from: 'ids', does: 'parses', command: vllm, engine: /EngineCore/ },
  'vllm-rust': {
    title: 'vLLM, Rust',
    from: 'ids',
    does: 'parses',
    command: () => ['env', 'VLLM_USE_RUST_FRONTEND=1', ...vllm()],
    engine: /EngineCore/,
  },
  sglang: {
    title: 'SGLang',
    from: 'ids',
    does: 'parses',
    command: sglang,
    engine: /sglang::scheduler/,
  },
}
