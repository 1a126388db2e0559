// `npm run bench`: every format on every workload, beside one JSON.stringify(delta) per delta.
import benny from 'benny'
import { baseline, cellsOf, consume, timeCells, warmUpEveryFormat } from '../dist/src/cli/bench/time.js'
import { prepare } from '../dist/src/cli/bench/workloads.js'
import { table } from '../dist/src/cli/terminal.js'
import { benchCommand, selection } from './flags.mjs'
import { bundleBytes, creationTime, openParserBytes } from './footprint.mjs'
import { judge, targetRows } from './targets.mjs'

const flags = benchCommand('Time the parser beside one JSON.stringify(delta) per delta')
  .option('--json', 'print the measurements as JSON')
  .parse()
  .opts()
const { formats, workloads, sizes, texts, textSet } = selection(flags)
const effort = flags.quick ? { rounds: 3, sampleMs: 3, warmUpMs: 3 } : { rounds: 7, sampleMs: 5, warmUpMs: 10 }

/** Turns a second by the wall clock, with benny's margins of error. */
async function runSuite(workload) {
  const turns = formats.map((format) => prepare(format, workload, texts)('token'))
  await benny.suite(
    `${workload.name}, a token a delta`,
    benny.configure({ cases: { minSamples: 5, minTime: 0.005, maxTime: 0.05, delay: 0 } }),
    benny.add('baseline', () => void baseline(turns[0])),
    ...turns.map((turn) => benny.add(turn.options.format.id, () => void consume(turn))),
    benny.complete(({ results }) => {
      console.log(table(results.map(({ name, ops, margin }) => [name, `${ops} turns/s`, `±${margin}%`])), '\n')
    }),
  )
}

function printGrid(timings, size) {
  const figure = ({ ns, deltas, baselineNs, wrong }) =>
    wrong ? 'WRONG' : `${Math.round(ns / deltas)} ${(ns / baselineNs).toFixed(2)}x`
  const rows = formats.map(({ id }) => [
    id,
    ...timings.filter((one) => one.format === id && one.size === size).map(figure),
  ])
  console.log(`Deltas of size "${size}", ${textSet} texts: CPU ns a delta, and against the baseline`)
  console.log(table([['', ...workloads.map(({ name }) => name)], ...rows]), '\n')
}

warmUpEveryFormat()
if (!flags.quick && !flags.json) for (const workload of workloads) await runSuite(workload)

const timings = []
for (const format of formats) timings.push(...(await timeCells(cellsOf(format, workloads, sizes, texts), effort)))

const footprints = []
for (const format of flags.workload ? [] : formats) {
  const creationNs = await creationTime(format, effort)
  footprints.push({ format: format.id, creationNs, openBytes: openParserBytes(format, texts) })
}
const targets = judge({ timings, footprints, bundle: await bundleBytes() })

if (flags.json) {
  console.log(JSON.stringify({ targets, footprints, timings }))
} else {
  for (const size of sizes) printGrid(timings, size)
  console.log(table(targetRows(targets)))
}
if (timings.some(({ wrong }) => wrong)) {
  console.error('A message was wrong, so its time means nothing.')
  process.exitCode = 1
}
