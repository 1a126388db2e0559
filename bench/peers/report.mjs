// Turns the measurements into tables, and writes them into docs/performance.md.
import { readFileSync, writeFileSync } from 'node:fs'
import { chart } from './chart.mjs'
import { peers } from './peers.mjs'
import { verdict } from './race.mjs'

const distinct = (cells, key) => [...new Set(cells.map((cell) => cell[key]))]
const count = (cells, result) => cells.filter((cell) => verdict(cell).result === result).length
const number = (value) => Math.round(value).toLocaleString('en-US')
/** Rounded down, so that a lost cell never reads as 2.0. */
const ratio = (value) =>
  value < 1 ? (Math.floor(value * 100) / 100).toFixed(2) : (Math.floor(value * 10) / 10).toFixed(1)

function groups(cells) {
  return distinct(cells, 'size').flatMap((size) =>
    distinct(cells, 'workload').map((workload) => ({
      workload,
      size,
      group: cells.filter((cell) => cell.workload === workload && cell.size === size),
    })),
  )
}

/** The count of cells won, lost and uncontested, as a sentence. */
export function tally(cells) {
  const slower = cells.filter((cell) => verdict(cell).speedup < 1).length
  return (
    `Of ${cells.length} cells, unbraid wins ${count(cells, 'won')}, is faster by less than twice in ` +
    `${count(cells, 'lost') - slower} and is slower in ${slower}. ` +
    `In the other ${count(cells, 'uncontested')}, no peer gives the right result in time.`
  )
}

/** For each workload, the median speedup over the formats and how many of the contested cells are won. */
export function tallyRows(cells) {
  const summary = (group) => {
    const speedups = group.flatMap((cell) => verdict(cell).speedup ?? []).sort((a, b) => a - b)
    if (speedups.length === 0) return 'uncontested'
    return `${ratio(speedups[(speedups.length - 1) >> 1])}x, won ${count(group, 'won')} of ${speedups.length}`
  }
  const all = groups(cells)
  return [
    ['Workload', ...distinct(cells, 'size')],
    ...distinct(cells, 'workload').map((name) => [
      name,
      ...all.filter(({ workload }) => workload === name).map(({ group }) => summary(group)),
    ]),
  ]
}

const lost = (cells) =>
  cells
    .map((cell) => ({ ...cell, ...verdict(cell) }))
    .filter(({ result }) => result === 'lost')
    .sort((a, b) => a.speedup - b.speedup)

/** A row for each lost cell, worst first. */
export function lostRows(cells) {
  const perDelta = (ns, deltas) => (typeof ns === 'number' ? number(ns / deltas) : (ns ?? '-'))
  return [
    ['Lost', 'Workload', 'Size', 'ns/delta', 'Peer', 'ns/delta', 'Speedup'],
    ...lost(cells).map(({ format, workload, size, deltas, times, peer = '-', speedup }) => [
      ...[format, workload, size, perDelta(times.unbraid, deltas)],
      ...[peer, perDelta(times[peer], deltas), ratio(speedup)],
    ]),
  ]
}

function groupedLostRows(cells) {
  const rows = groups(cells).map(({ workload, size, group }) => [
    `${workload}, ${size}`,
    lost(group)
      .map(({ format, peer, speedup }) => `${format} ${ratio(speedup)} (${peer})`)
      .join(', '),
  ])
  return [['Workload', 'Format, speedup and fastest peer'], ...rows.filter(([, formats]) => formats)]
}

/** Every parser's time on one format. */
function formatRows(cells, format) {
  const shown = cells.filter((cell) => cell.format === format && cell.size === 'token')
  const names = ['unbraid', ...peers.filter(({ parsers }) => parsers[format]).map(({ name }) => name)]
  const figure = (ns, deltas) => (typeof ns === 'number' ? number(ns / deltas) : ns)
  return [
    ['Workload', ...names],
    ...shown.map(({ workload, deltas, times }) => [workload, ...names.map((name) => figure(times[name], deltas))]),
  ]
}

/** Each parser's score on the corpus. */
export function scoreRows(scores) {
  const share = (passed, cases) => `${passed} (${(Math.floor((passed / cases) * 1000) / 10).toFixed(1)}%)`
  return [
    ['Parser', 'Cases in its formats', 'Passed, streamed', 'Passed, whole'],
    ...Object.entries(scores)
      .filter(([, { cases }]) => cases > 0)
      .map(([name, { cases, token, whole }]) => [name, String(cases), share(token, cases), share(whole, cases)]),
  ]
}

function peerRows(cells) {
  const row = ({ name, what, parsers }) => {
    const times = cells.flatMap((cell) => cell.times[name] ?? [])
    const faults = (fault) => times.filter((time) => time === fault).length
    const fastest = cells.filter((cell) => verdict(cell).peer === name).length
    return [name, what, Object.keys(parsers).length, times.length, fastest, faults('wrong'), faults('slow')]
  }
  return [['Peer', 'What', 'Formats', 'Cells', 'Fastest peer in', 'Wrong', 'Slow'], ...peers.map(row)]
}

/** The parser's own costs, each for the format that does worst. */
function costRows(targets) {
  const row = ({ what, unit, value, where }) => [what, `${value.toFixed(2)}${unit}`, where]
  return [['Measure', 'Result', 'Worst case'], ...targets.map(row)]
}

function markdown([heading, ...rows]) {
  return [heading, heading.map(() => '---'), ...rows].map((row) => `| ${row.join(' | ')} |`).join('\n')
}

/** Rewrites the chart, and whatever stands between the page's `<!-- NAME -->` and `<!-- /NAME -->`. */
export function publish({ date, machine, targets, corpus }, cells) {
  const sections = {
    tally: `${tally(cells)}\nMeasured on ${date}, on ${machine}.`,
    workloads: markdown(tallyRows(cells)),
    format: markdown(formatRows(cells, 'qwen3-coder')),
    lost: markdown(groupedLostRows(cells)),
    peers: markdown(peerRows(cells)),
    targets: markdown(costRows(targets)),
    scores: corpus ? markdown(scoreRows(corpus.scores)) : 'No corpus was given.',
  }
  const page = new URL('../../docs/performance.md', import.meta.url)
  const fill = (_, name) => `<!-- ${name} -->\n${sections[name]}\n<!-- /${name} -->`
  writeFileSync(page, readFileSync(page, 'utf8').replace(/<!-- (\w+) -->.*?<!-- \/\1 -->/gs, fill))
  writeFileSync(new URL('performance.svg', page), chart(cells))
}
