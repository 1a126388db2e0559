// `npm run bench:peers`: unbraid and its peers side by side. See docs/performance.md.
import { execFileSync } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { cpus } from 'node:os'
import { fileURLToPath } from 'node:url'
import { Option } from 'commander'
import { prepare } from '../../dist/src/cli/bench/workloads.js'
import { table } from '../../dist/src/cli/terminal.js'
import { benchCommand, selection } from '../flags.mjs'
import { score } from './corpus.mjs'
import { Driver } from './driver.mjs'
import { peers, unbraid } from './peers.mjs'
import { CAP_NS, race } from './race.mjs'
import { lostRows, publish, scoreRows, tally, tallyRows } from './report.mjs'

const command = benchCommand('Time unbraid beside its peers. A run that is not narrowed rewrites docs/performance.md.')
  .argument('[corpus]', 'transcripts on which to score each parser')
  .addOption(new Option('-p, --peer <names...>', 'only these peers').choices(peers.map(({ name }) => name)))
  .option('--report', 'time nothing, and rewrite the page from the last full run')
  .option('-v, --verbose', 'print every time, and each case that a parser fails')
  .parse()
const flags = command.opts()
const [corpus] = command.args
const { formats, workloads, sizes, texts, textSet } = selection(flags)

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url))
const narrowed = ['format', 'workload', 'size', 'peer', 'quick'].some((flag) => flags[flag])
const publishing = textSet === 'held-out' && !narrowed
const resultsFile = path('results.jsonl')

const chosenPeers = peers.filter(({ name }) => flags.peer?.includes(name) ?? true)
const drivers = [unbraid, ...chosenPeers].map((peer) => new Driver(peer))

/** The peers that would pass the cap even at linear cost, going by a tenth of the text. */
function foregoneTimes(tenth) {
  const isSlow = ([name, ns]) => name !== 'unbraid' && (ns === 'slow' || ns * 10 > CAP_NS)
  return Object.fromEntries(
    Object.entries(tenth?.times ?? {})
      .filter(isSlow)
      .map(([name]) => [name, 'slow']),
  )
}

async function timeFormat(format) {
  const cells = []
  for (const workload of workloads) {
    const deliveryOf = prepare(format, workload, texts)
    for (const size of sizes) {
      const deliveryIn = (spelling) => (spelling === format ? deliveryOf : prepare(spelling, workload, texts))(size)
      const cell = { format: format.id, workload: workload.name, size, deltas: deliveryOf(size).deltas.length }
      const tenth = cells.find((other) => other.workload === workload.tenTimes && other.size === size)
      const settled = foregoneTimes(tenth)
      const entrants = drivers.filter(({ peer }) => peer.parsers[format.id] && !(peer.name in settled))
      cell.times = { ...settled, ...(await race(entrants, format, deliveryIn, flags.quick ? 2 : 5)) }
      if (flags.verbose) console.error(format.id, workload.name, size, JSON.stringify(cell.times))
      cells.push(cell)
    }
  }
  console.error(`${format.id}: ${tally(cells)}`)
  return cells
}

function ownTargets() {
  const output = execFileSync(process.execPath, [path('../parser.mjs'), '--json', '--size', 'token'], {
    encoding: 'utf8',
  })
  return JSON.parse(output).targets
}

async function measureAll() {
  const run = {}
  const cells = []
  try {
    if (corpus) run.corpus = await score(drivers, corpus, formats, flags.verbose && console.error)
    for (const format of formats) cells.push(...(await timeFormat(format)))
  } finally {
    for (const driver of drivers) driver.stop()
  }
  if (!publishing) return [run, ...cells]
  const machine = `${cpus().length} cores of ${cpus()[0].model}, Node ${process.versions.node}`
  const results = [{ ...run, date: new Date().toISOString().slice(0, 10), machine, targets: ownTargets() }, ...cells]
  writeFileSync(resultsFile, results.map((line) => `${JSON.stringify(line)}\n`).join(''))
  return results
}

function lastResults() {
  const lines = readFileSync(resultsFile, 'utf8').trim().split('\n')
  return lines.map((line) => JSON.parse(line))
}

const [run, ...cells] = flags.report ? lastResults() : await measureAll()
if (run.corpus) console.log(table(scoreRows(run.corpus.scores)))
console.log(table(lostRows(cells)))
console.log(table(tallyRows(cells)))
console.log(tally(cells))
if (publishing) publish(run, cells)
if (cells.some(({ times }) => typeof times.unbraid !== 'number')) process.exitCode = 1
