// The parser's own targets, each judged by the format that does worst.
import { workloads } from '../dist/src/cli/bench/workloads.js'

const workloadNamed = new Map(workloads.map((workload) => [workload.name, workload]))

function againstBaseline(timings, bulk) {
  return timings
    .filter(({ workload, size }) => size === 'token' && workloadNamed.get(workload).bulk === bulk)
    .map(({ format, workload, ns, baselineNs }) => ({ where: `${format}, ${workload}`, value: ns / baselineNs }))
}

function growth(timings) {
  const streamed = timings.filter(({ size }) => size === 'token')
  return streamed.flatMap(({ format, workload, ns }) => {
    const tenth = streamed.find(
      (other) => other.format === format && other.workload === workloadNamed.get(workload).tenTimes,
    )
    return tenth ? { where: `${format}, ${workload}`, value: ns / tenth.ns } : []
  })
}

/** One `{ what, unit, limit, where, value }` for each target of which something was measured. */
export function judge({ timings, footprints, bundle }) {
  const byFormat = (key, scale) => footprints.map((one) => ({ where: one.format, value: one[key] / scale }))
  const targets = [
    ['Text, against the baseline', 'x', 0.6, againstBaseline(timings, 'text')],
    ['Long arguments, against the baseline', 'x', 1.5, againstBaseline(timings, 'arguments')],
    ['Cost of ten times the text', 'x', 12, growth(timings)],
    ['`createParser` with 50 tools', ' µs', 10, byFormat('creationNs', 1000)],
    ['Memory of an open parser', ' KB', 2, byFormat('openBytes', 1000)],
    ['Bundle of `createParser` with one format, gzipped', ' KB', 25, [{ where: 'qwen3', value: bundle / 1000 }]],
  ]
  return targets
    .filter(([, , , figures]) => figures.length > 0)
    .map(([what, unit, limit, figures]) => ({ what, unit, limit, ...figures.toSorted((a, b) => b.value - a.value)[0] }))
}

/** The verdicts as rows of a table. */
export function targetRows(verdicts) {
  return [
    ['Target', 'At most', 'Measured', 'Worst case', 'Met'],
    ...verdicts.map(({ what, unit, limit, value, where }) => [
      what,
      `${limit}${unit}`,
      `${value.toFixed(2)}${unit}`,
      where,
      value <= limit ? 'yes' : 'no',
    ]),
  ]
}
