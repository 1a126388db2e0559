/**
 * Starts each real engine, in the current folder, and gives its model as { say(script), seen() }.
 * `seen` gives the generations since `say` or the last look, as { prompt, grammar, … }.
 */
import { execFile, spawn } from 'node:child_process'
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { basename, join, resolve } from 'node:path'
import { promisify } from 'node:util'
import { start } from '../server/processes.mjs'
import { ggufFor } from './gguf.mjs'
import { CACHE, ENGINE, ENGINE_PORT, LAB, SHARED } from './paths.mjs'

const PORT = String(ENGINE_PORT)
const python = (environment) => join(LAB, environment, 'bin/python')
const stub = (name) => join(SHARED, 'real-engines', name)
const weightsOf = ({ folder }) => join(LAB, 'models', folder)
const log = (text) => process.stdout.write(text)

function launch(command, args, options) {
  return start(command, args, ENGINE_PORT, { seconds: 600, onLog: log, ...options })
}

/** The model of real-engines/scripted.py, which reads one file and appends to another. */
function scriptedModel({ folder }) {
  const [scriptPath, seenPath] = ['script.json', 'seen.jsonl'].map((suffix) => `${basename(folder)}.${suffix}`)
  const model = {
    say(script) {
      writeFileSync(scriptPath, JSON.stringify(script))
      writeFileSync(seenPath, '')
    },
    seen() {
      const lines = readFileSync(seenPath, 'utf8').split('\n').filter(Boolean)
      writeFileSync(seenPath, '')
      const turns = []
      for (const { grammar, ...fields } of lines.map((line) => JSON.parse(line))) {
        if (!grammar) Object.assign(turns.at(-1) ?? {}, fields)
        else turns.push({ ...fields, grammar: Object.keys(grammar).length > 0 ? grammar : undefined })
      }
      return turns
    },
  }
  model.say(['Hello'])
  return model
}

const served = (engine) => async (setup) => {
  const model = scriptedModel(setup.family)
  const flags = ['--served-model-name', setup.model, '--port', PORT, ...setup.flags]
  const launcher = setup.launcher ? join(import.meta.dirname, setup.launcher) : stub(`${engine}_serve.py`)
  await launch(python(engine), [launcher, weightsOf(setup.family), ...flags], { route: '/v1/models' })
  return model
}

async function dynamo({ family, model: name, flags }) {
  const model = scriptedModel(family)
  Object.assign(process.env, {
    DYN_FILE_KV: resolve('discovery'),
    DYN_TCP_RPC_HOST: '127.0.0.1',
    DYN_TCP_RESPONSE_STREAM_HOST: 'lo',
  })
  const planes = ['--discovery-backend', 'file', '--event-plane', 'zmq']
  const http = ['--http-host', '127.0.0.1', '--http-port', PORT, '--enable-anthropic-api']
  spawn(python('vllm'), ['-m', 'dynamo.frontend', ...planes, ...http], { stdio: 'inherit' })
  const worker = [stub('dynamo_worker.py'), weightsOf(family), name, ...flags]
  await launch(python('vllm'), worker, { route: `/v1/models/${name}` })
  // The worker loads xgrammar for its first grammar, which can take longer than a case may.
  await fetch(`${ENGINE}/v1/completions`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ model: name, prompt: 'Hi', guided_regex: 'Hello' }),
  })
  return model
}

/** A model whose script is in its weights, so that `load` must be called with each new one. */
async function ggufModel(family, load, seen) {
  let loaded
  async function say(script) {
    const path = ggufFor(script, family)
    if (path !== loaded) await load(path)
    loaded = path
    await seen()
  }
  await say([`Hello${family.end}`])
  return { say, seen }
}

/** Its one slot shows only the last generation. */
function llama({ family, model, flags, router }) {
  process.env.LLAMA_SERVER_SLOTS_DEBUG = '1'
  const file = resolve('models', `${model}.gguf`)
  const source = router ? ['--models-dir', 'models'] : ['--model', file, '--alias', model]
  const quick = ['--threads', '1', '--parallel', '1', '--no-warmup', '--offline']
  let server
  let lastTask

  async function load(path) {
    await server?.stop()
    lastTask = undefined
    mkdirSync('models', { recursive: true })
    copyFileSync(path, file)
    server = await launch(join(CACHE, 'llama/bin/llama-server'), [...source, '--port', PORT, ...quick, ...flags])
  }
  async function seen() {
    // A router must not be made to load its model by this look.
    const response = await fetch(`${ENGINE}/slots${router ? `?model=${model}&autoload=false` : ''}`).catch(() => {})
    const [slot] = response?.ok ? await response.json() : []
    if (slot?.prompt === undefined || slot.id_task === lastTask) return []
    lastTask = slot.id_task
    return [{ prompt: slot.prompt, grammar: slot.params.grammar || undefined, said: slot.generated }]
  }
  return ggufModel(family, load, seen)
}

/** Its trace log has a line with each generation's format, and then one with its prompt. */
async function ollama({ family, model, modelfile, more = '' }) {
  Object.assign(process.env, {
    OLLAMA_HOST: ENGINE,
    OLLAMA_NO_CLOUD: '1',
    OLLAMA_DEBUG: '2',
    OLLAMA_MAX_LOADED_MODELS: '1',
  })
  const program = join(LAB, 'ollama/bin/ollama')
  let trace = ''
  function onLog(text) {
    trace += text
    log(text)
  }
  await launch(program, ['serve'], { route: '/api/version', onLog })

  function load(path) {
    const recipe = readFileSync(join(import.meta.dirname, 'modelfiles', modelfile), 'utf8')
    writeFileSync('Modelfile', `FROM ${path}\nPARAMETER num_thread 1\n${recipe}${more}`)
    return promisify(execFile)(program, ['create', model, '--file', 'Modelfile'])
  }
  function seen() {
    const requests = [
      ...trace.matchAll(/"completion request" images.* format=(.*)[\s\S]*?"completion request" prompt=(.*)/g),
    ]
    trace = ''
    const unquote = (value) => (value.startsWith('"') ? JSON.parse(value) : value)
    return requests.map(([, format, prompt]) => ({ prompt: unquote(prompt), grammar: unquote(format) || undefined }))
  }
  return ggufModel(family, load, seen)
}

export const engines = { vllm: served('vllm'), sglang: served('sglang'), dynamo, llama, ollama }
