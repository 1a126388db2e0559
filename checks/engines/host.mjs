/**
 * host.mjs SETUP: the first process of a setup's namespaces. It starts the engine, and lets others set the model's script
 * (POST) and ask what reached it (GET). When it ends, so does all that it started.
 */
import { execFileSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { json } from 'node:stream/consumers'
import { doctorSetups } from './doctor/setups.mjs'
import { engines } from './engines.mjs'
import { HOST_PORT, LAB, SHARED } from './paths.mjs'
import { setups } from './setups.mjs'

const setup = { ...setups, ...doctorSetups }[process.argv[2]]
Object.assign(process.env, setup.env, {
  LAB: process.cwd(),
  HOME: process.cwd(),
  PYTHONPATH: join(SHARED, 'real-engines'),
  PYTHONPYCACHEPREFIX: join(LAB, 'bytecode'),
  DO_NOT_TRACK: '1',
  HF_HUB_OFFLINE: '1',
})
execFileSync('ip', ['link', 'set', 'lo', 'up'])
const model = await engines[setup.engine](setup)

createServer(async (request, response) => {
  try {
    const result = await (request.method === 'POST' ? model.say(await json(request)) : model.seen())
    response.end(JSON.stringify(result ?? null))
  } catch (error) {
    response.writeHead(500).end(error.stack)
  }
}).listen(HOST_PORT, '127.0.0.1', () => writeFileSync('ready', ''))
