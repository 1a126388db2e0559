/**
 * trial.mjs GATEWAY JOB...: measures one gateway in the current folder, and prints a line of JSON for each job. It is the
 * first process of its namespaces, so all that it starts ends with it.
 */
import { execFileSync } from 'node:child_process'
import { appendFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { loadModel } from 'unbraid/tokens'
import { start } from '../../checks/server/processes.mjs'
import { setPace } from './client.mjs'
import { environment, gateways } from './gateways.mjs'
import { answers, rawText } from './jobs.mjs'
import { jobs } from './loads.mjs'
import { HTTP_PORT, MODEL_FOLDER } from './setting.mjs'
import { usageOf } from './usage.mjs'

const PORT = 8080
const [name, ...chosen] = process.argv.slice(2)
const { command, route = '/v1/models', engine, ...traits } = gateways[name]
const onLog = (text) => appendFileSync('log', text)

/** Each answer's token ids, and the text that each adds. The stop token adds none. */
async function scriptOf(model) {
  const tokensOf = (answer) => {
    const ids = model.encode(rawText(answer))
    const decoder = model.createDecoder()
    return { ids: [...ids, ...model.encode('<|im_end|>')], deltas: [...ids.map((id) => decoder.push([id])), ''] }
  }
  return Object.fromEntries(Object.entries(answers).map(([key, answer]) => [key, tokensOf(answer)]))
}

execFileSync('ip', ['link', 'set', 'lo', 'up'])
Object.assign(process.env, environment, { HOME: process.cwd() })
const script = await scriptOf(await loadModel(MODEL_FOLDER))
writeFileSync('answers.json', JSON.stringify(script))
setPace(0)

if (!engine) await start(process.execPath, [join(import.meta.dirname, 'engine/serve.mjs')], HTTP_PORT, { onLog })
const [program, ...flags] = command()
const { url, child } = await start(program, [...flags, '--port', PORT], PORT, { route, seconds: 300, onLog })
const gateway = { ...traits, ...usageOf(child.pid, engine), url, script }
for (const job of chosen) console.log(JSON.stringify({ job, ...(await jobs[job](gateway)) }))
process.exit()
