// Each agent, set up only by `unbraid connect`, does a task on each model. .ci/checks/52-agents.sh starts this in a namespace.
// Usage: node checks/agents/run.mjs INSTALLED SHARED [AGENT or MODEL...]
import assert from 'node:assert/strict'
import { execFile, execFileSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { networkInterfaces, tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { BIN, startProxy } from '../server/processes.mjs'
import { agents } from './agents.mjs'
import { startEngine, startPython } from './engine.mjs'
import { modelsIn } from './models.mjs'
import { Task } from './task.mjs'

const [installed, shared, ...wanted] = process.argv.slice(2)
const SECONDS = 300
const KEY = 'dummy-key'
/** Any other warning shows that something of the agent's did not reach the model. */
const EXPECTED_WARNINGS = ['schema-relaxed', 'words-added', 'max-tokens-lowered']

execFileSync('ip', ['link', 'set', 'lo', 'up'], { env: { PATH: '/usr/sbin:/sbin:/usr/bin:/bin' } })
assert.deepEqual(Object.keys(networkInterfaces()), ['lo'], 'This must run in a network namespace of its own.')
const python = startPython(join(installed, 'python/bin/python'))

function sh(script, options) {
  return new Promise((done) => {
    const limits = { timeout: SECONDS * 1000, killSignal: 'SIGKILL' }
    const child = execFile('sh', ['-ec', script], { ...options, ...limits }, (error, stdout, stderr) =>
      done({ isOk: !error, stdout, stderr }),
    )
    child.stdin.end()
  })
}

async function attempt(name, agent, model) {
  const HOME = realpathSync(mkdtempSync(join(tmpdir(), 'unbraid-agent-')))
  const [cwd, TMPDIR] = [join(HOME, 'project'), join(HOME, 'tmp')]
  mkdirSync(TMPDIR)
  execFileSync('git', ['init', '--quiet', cwd])
  const task = new Task(agent, model, cwd)
  const engine = await startEngine(model, task, python)
  const proxy = await startProxy(engine.url, ['--api-key', KEY])
  const env = { HOME, TMPDIR, PATH: `${resolve(installed, 'bin')}:/usr/bin:/bin`, UNBRAID_API_KEY: KEY, ...agent.quiet }

  const settings = await sh(`'${process.execPath}' '${BIN}' connect ${name} ${proxy.url}`, { env })
  assert(settings.isOk, settings.stderr)
  const [, command] = /^# Then run: (.*)/m.exec(settings.stdout)
  const ask = (flags, words) => sh(`${settings.stdout}exec ${command} ${flags} '${words}'`, { env, cwd })
  let ran = await ask(agent.flags, 'Mend the tide.')
  if (agent.stops?.says.test(ran.stderr)) {
    task.log.push('told to compact')
    ran = await ask(agent.stops.flags, 'Go on.')
  }

  const metrics = await (await fetch(`${proxy.url}/metrics`)).text()
  const counted = (kind) =>
    [...metrics.matchAll(new RegExp(`^unbraid_${kind}_total\\{code="(.*)"`, 'gm'))].map((m) => m[1])
  const odd = [...counted('diagnostics'), ...counted('warnings').filter((code) => !EXPECTED_WARNINGS.includes(code))]
  const faults = [...task.faults, ...odd.map((code) => `The proxy reported ${code}.`)]
  // opencode ends with status 1 after any error, even one that it has recovered from.
  if (!ran.stdout.includes(task.answer)) faults.push('The agent did not give the answer.')
  const shown = [...model.markers, ...model.controls].filter((marker) => (ran.stdout + ran.stderr).includes(marker))
  if (shown.length > 0) faults.push(`The agent showed ${shown}.`)

  await proxy.stop()
  engine.close()
  rmSync(HOME, { recursive: true, force: true, maxRetries: 3 })
  const details = [...faults, ran.stdout.slice(-1500), ran.stderr.slice(-800), proxy.log.slice(-3000)]
  return { log: task.log, details: faults.length > 0 && details.join('\n') }
}

const among = (names) => names.filter((name) => wanted.includes(name) || !names.some((each) => wanted.includes(each)))
const models = modelsIn(resolve(shared))
const ids = among(models.map(({ id }) => id))
const results = []
async function onEachModel(name) {
  for (const model of models.filter(({ id }) => ids.includes(id))) {
    const start = Date.now()
    const { log, details } = await attempt(name, agents[name], model)
    const seconds = Math.round((Date.now() - start) / 1000)
    console.log(`${details ? 'FAILED' : 'ok'}  ${name} on ${model.id}, ${seconds} s: ${log.join(', ')}`)
    if (details) console.log(details.replace(/^/gm, '    '))
    results.push(!details)
  }
}
await Promise.all(among(Object.keys(agents)).map(onEachModel))
console.log(`${results.filter(Boolean).length} of ${results.length} tasks done`)
process.exit(results.every(Boolean) ? 0 : 1)
