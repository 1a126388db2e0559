/**
 * trained.mjs [PATTERN...] [-v]: runs `unbraid doctor` on a trained model, behind a real llama-server that is healthy or
 * broken. The model is too small to pass, so it may be blamed for anything, but nothing else may be unless it is broken.
 * `$MODEL` names another of the SmolLM2 family in .cache/trained.
 */
import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { BIN, SHARED } from '../paths.mjs'
import { llamaServer } from '../trained/servers.mjs'
import { judge } from './judge.mjs'
import { pick } from './pick.mjs'

const model = process.env.MODEL ?? 'SmolLM2-135M-Instruct'
const template = (name) => ['--chat-template-file', join(SHARED, 'templates', `${name}.jinja`)]
/** It has the model's own turns, and tools too. */
const suitable = template('qwen3--Qwen2.5-7B-Instruct')

const setups = {
  healthy: { flags: suitable, causes: [] },
  'healthy-sampled': { flags: suitable, causes: [], doctor: ['--repeat', '3'] },
  'healthy-thinking': { flags: template('qwen3--Qwen3'), causes: [] },
  'foreign-template': { flags: template('glm-4.7--GLM-4.7-Flash'), causes: ['wrong-template'] },
  'no-tools': { flags: [], causes: ['template-lacks-tools'] },
  // Only a model that writes a call can show that none is parsed.
  'no-grammar': { flags: [...suitable, '--skip-chat-parsing'], causes: ['no-grammar'], may: 'no-tool-parser' },
  'tiny-context': { flags: [...suitable, '--ctx-size', '256'], causes: ['small-context'] },
}

const { names, verbose } = pick(Object.keys(setups))
for (const name of names) {
  const began = Date.now()
  const { flags, doctor = [], may } = setups[name]
  const engine = await llamaServer(model, flags)
  const args = [BIN, 'doctor', '--upstream', engine.url, '--json', '--max-tokens', '100', '--timeout', '600', ...doctor]
  const out = await new Promise((resolve) => execFile(process.execPath, args, (_, stdout) => resolve(stdout)))
  await engine.stop()
  const excuses = ({ whose, cause }) => whose === 'model' || cause === may
  judge(name, setups[name], { report: JSON.parse(out || 'null'), began }, { verbose, excuses })
}
