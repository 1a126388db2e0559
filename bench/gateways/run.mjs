/** `unbraid serve` beside other gateways, over one scripted engine. Prints Markdown tables; README.md has the method. */
import { spawnSync } from 'node:child_process'
import { existsSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Command, Option } from 'commander'
import { SHARED } from '../../checks/engines/paths.mjs'
import { gateways } from './gateways.mjs'
import { jobs } from './loads.mjs'
import { report } from './report.mjs'
import { MODEL_FOLDER } from './setting.mjs'

const TRIAL_MS = 300_000
/** The network has nothing but loopback. */
const ISOLATION = ['--map-root-user', '--net', '--pid', '--mount-proc', '--kill-child']

const someOf = (flags, names) => new Option(flags, 'only these').choices(names).default(names, 'all')
const command = new Command()
  .addOption(someOf('-g, --gateway <names...>', Object.keys(gateways)))
  .addOption(someOf('-j, --job <names...>', Object.keys(jobs)))
const { gateway: names, job: chosen } = command.parse().opts()
if (!existsSync(MODEL_FOLDER)) command.error('Install the gateways first: bench/gateways/install.sh')

/** Gives the figures of each job up to the first that fails. */
function measure(name) {
  const cwd = mkdtempSync(join(tmpdir(), `unbraid-${name}-`))
  const trial = [process.execPath, join(import.meta.dirname, 'trial.mjs'), name, ...chosen]
  const begun = performance.now()
  const { status, stdout } = spawnSync('unshare', [...ISOLATION, ...trial], {
    cwd,
    env: { ...process.env, SHARED },
    stdio: ['ignore', 'pipe', 'inherit'],
    encoding: 'utf8',
    timeout: TRIAL_MS,
    killSignal: 'SIGKILL',
  })
  const seconds = Math.round((performance.now() - begun) / 1000)
  console.error(status === 0 ? `${name} took ${seconds} s.` : `${name} failed. Its log is in ${cwd}.`)
  if (status === 0) rmSync(cwd, { recursive: true })
  else process.exitCode = 1
  const results = stdout.split('\n').filter(Boolean).map(JSON.parse)
  return { name, ...gateways[name], figures: Object.fromEntries(results.map((result) => [result.job, result])) }
}

console.log(report(names.map(measure), chosen))
