// `npm run bench:peers`: unbraid and its peers side by side. See docs/performance.md.
import { execFileSync } from 'node:child_process'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { cpus } from 'node:os'
import { fileURLToPath } from 'node:url'
import { Option } from 'commander'
import { prepare } from '../../dist/src/cli/bench/workloads.js'
import { table } from '../../dist/src/cli/terminal.js'
import { benchCommand, selection } from '../flags.mjs'
import { score } from './corpus.mjs'
import { Driver } from './driver.mjs'
import { peers, unbraid } from './peers.mjs'
import { CAP_NS, race, ranking } from './race.mjs'
import { lostRows, publish, scoreRows, tally, tallyRows } from './report.mjs'

const command = benchCommand('Time unbraid beside its peers. A run that is not narrowed rewrites docs/performance.md.')
  .argument('[corpus]', 'transcripts on which to score each parser')
  .addOption(new Option('-p, --peer <names...>', 'only these peers').choices(peers.map(({ name }) => name)))
  .addOption(
    new Option('--again <who>', 'keep the last times, but for these').choices(['fastest', 'unbraid', 'nobody']),
  )
  .option('-v, --verbose', 'print every time, and each case that a parser fails')
  .parse()
const flags = command.opts()
const [corpus] = command.args
const { formats, workloads, sizes, texts, textSet } = selection(flags)

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url))
const narrowed = ['format', 'workload', 'size', 'peer', 'quick'].some((flag) => flags[flag])
const publishing = textSet === 'held-out' && !narrowed
const resultsFile = path(textSet === 'held-out' ? 'results.jsonl' : '../../.cache/results-tuning.jsonl')

const keyOf = ({ format, workload, size }) => `${format} ${workload} ${size}`
const readLines = (file) => (existsSync(file) ? readFileSync(file, 'utf8').trim().split('\n') : [])
const [lastRun = {}, ...lastCells] = readLines(resultsFile).map((line) => JSON.parse(line))
const known = new Map(lastCells.map((cell) => [keyOf(cell), cell]))

const chosenPeers = peers.filter(({ name }) => flags.peer?.includes(name) ?? true)
const drivers = [unbraid, ...chosenPeers].map((peer) => new Driver(peer))

/** The times that stand from the last run. */
function keptTimes(cell) {
  const last = flags.again && known.get(keyOf(cell))
  if (!last) return {}
  const ranked = flags.again === 'fastest' ? ranking(last) : []
  const close = ranked.filter(([, ns]) => ns <= 2 * ranked[0][1]).map(([name]) => name)
  const retimed = flags.again === 'nobody' ? [] : ['unbraid', ...close]
  const isKept = (name) => !retimed.includes(name) && drivers.some(({ peer }) => peer.name === name)
  return Object.fromEntries(Object.entries(last.times).filter(([name]) => isKept(name)))
}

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
      const delivery = deliveryOf(size)
      const cell = { format: format.id, workload: workload.name, size, deltas: delivery.deltas.length }
      const tenth = cells.find((other) => other.workload === workload.tenTimes && other.size === size)
      const settled = { ...foregoneTimes(tenth), ...keptTimes(cell) }
      const entrants = drivers.filter(({ peer }) => peer.parsers[format.id] && !(peer.name in settled))
      cell.times = { ...settled, ...(await race(entrants, delivery, flags.quick ? 2 : 5)) }
      if (flags.verbose) console.error(keyOf(cell), JSON.stringify(cell.times))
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

const run = { ...lastRun }

/** Saved as it goes, so that `--again unbraid` picks up a run that was cut short. */
function save(cells) {
  if (!publishing && textSet !== 'tuning') return
  for (const cell of cells) {
    const untimed = narrowed ? known.get(keyOf(cell))?.times : {}
    known.set(keyOf(cell), { ...cell, times: { ...untimed, ...cell.times } })
  }
  writeFileSync(resultsFile, [run, ...known.values()].map((line) => `${JSON.stringify(line)}\n`).join(''))
}

const cells = []
try {
  if (corpus) run.corpus = await score(drivers, corpus, formats, flags.verbose && console.error)
  if (corpus) console.log(table(scoreRows(run.corpus.scores)))
  for (const format of formats) {
    cells.push(...(await timeFormat(format)))
    save(cells)
  }
} finally {
  for (const driver of drivers) driver.stop()
}

console.log(table(lostRows(cells)))
console.log(table(tallyRows(cells)))
console.log(tally(cells))

if (publishing && flags.again !== 'nobody') {
  const machine = `${cpus().length} cores of ${cpus()[0].model}, Node ${process.versions.node}`
  Object.assign(run, { date: new Date().toISOString().slice(0, 10), machine, targets: ownTargets() })
  save(cells)
}
if (publishing) publish(run, cells)
if (cells.some(({ times }) => typeof times.unbraid !== 'number')) process.exitCode = 1
