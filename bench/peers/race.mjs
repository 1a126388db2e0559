// Times one cell: a format, a workload and a size of delta.
import { isRight } from '../../dist/src/cli/bench/time.js'

/** CPU time after which a parser is stopped. Some are quadratic, and would take hours. */
export const CAP_NS = 1e9
const SAMPLE_NS = 8e6
const LONG_RUN_NS = 50e6
/** A peer this many times slower than the fastest will not turn out to be it, so one sample will do. */
const OUT_OF_REACH = 3

/**
 * Each driver's CPU nanoseconds for a turn or, where it has none, 'wrong' (its message, or it threw) or 'slow' (it passed the cap).
 * `deliveryIn` spells the turn in a format.
 */
export async function race(drivers, format, deliveryIn, rounds) {
  const delivery = deliveryIn(format)
  const runners = []
  for (const driver of drivers) {
    const first = await qualify(driver, delivery)
    const spelling = first.fault === 'wrong' && driver.peer.spellings?.[format.id]
    runners.push({ driver, ...(spelling ? await qualify(driver, deliveryIn(spelling)) : first) })
  }
  const timed = runners.filter((runner) => !runner.fault)
  for (let round = 0; round < rounds; round++) {
    const fastestPeer = Math.min(...timed.filter(({ driver }) => driver.peer.what).map(({ ns }) => ns))
    for (const runner of timed) {
      if (!runner.driver.peer.what || runner.ns <= fastestPeer * OUT_OF_REACH) await sample(runner)
    }
  }
  return Object.fromEntries(runners.map(({ driver, fault, ns }) => [driver.peer.name, fault ?? Math.round(ns)]))
}

/** Finds the driver's fastest right way to read the delivery, and leaves it loaded and warm. */
async function qualify(driver, delivery) {
  const ways = []
  for (const parsers of driver.peer.parsers[delivery.options.format.id])
    ways.push(await attempt(driver, delivery, parsers))
  const [best] = ways.filter(({ fault }) => !fault).sort((a, b) => a.ns - b.ns)
  if (!best) return ways.find(({ fault }) => fault === 'slow') ?? ways[0]
  return best === ways.at(-1) ? best : attempt(driver, delivery, best.parsers)
}

async function attempt(driver, delivery, parsers) {
  const { outcome, overCap, ns, size } = await driver.check(delivery, parsers, CAP_NS)
  if (overCap) return { fault: 'slow' }
  if (!outcome || !isRight(delivery, outcome)) return { fault: 'wrong' }
  const runner = { driver, parsers, ns, size }
  // The first run was cold, so the first sample is too short to count on.
  for (let round = 0; round < 2 && runner.ns < LONG_RUN_NS; round++) await sample(runner)
  return runner
}

async function sample(runner) {
  const { ns, size } = await runner.driver.time(Math.ceil(SAMPLE_NS / Math.max(runner.ns, 200)))
  if (size !== runner.size) throw new Error(`${runner.driver.peer.name} gave other output when timed than when checked`)
  runner.ns = Math.min(runner.ns, ns)
}

/** The peers that were right in a cell, as `[name, ns]`, fastest first. */
function ranking({ times }) {
  return Object.entries(times)
    .filter(([name, ns]) => name !== 'unbraid' && typeof ns === 'number')
    .sort((a, b) => a[1] - b[1])
}

/** A cell is won at half the time of the fastest right peer. `speedup` is that peer's time over ours. */
export function verdict(cell) {
  const [[peer, ns] = []] = ranking(cell)
  if (typeof cell.times.unbraid !== 'number') return { result: 'lost', peer, speedup: 0 }
  if (!peer) return { result: 'uncontested' }
  const speedup = ns / cell.times.unbraid
  return { result: speedup >= 2 ? 'won' : 'lost', peer, speedup }
}
