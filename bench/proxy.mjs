/**
 * `unbraid serve` beside a Node proxy that only pipes bytes. The engine, each proxy and the clients are processes of
 * their own on loopback, and only the proxy's CPU time and memory are counted.
 *
 *     node bench/proxy.mjs [frames] [crowd] [stall]
 */
import assert from 'node:assert/strict'
import { createHistogram } from 'node:perf_hooks'
import { finished } from 'node:stream/promises'
import { setTimeout as sleep } from 'node:timers/promises'
import { disconnect, post, routes, startEngine, Tally } from '../checks/server/load.mjs'
import { startNode, startProxy } from '../checks/server/processes.mjs'

const CHAT = '/v1/chat/completions'
const engine = await startEngine()
const start = {
  pipe: () => startNode([new URL('proxy-pipe.mjs', import.meta.url).pathname, '--upstream', engine.url]),
  unbraid: () => startProxy(engine.url),
}
const times = (count, task) => Promise.all(Array.from({ length: count }, (_, at) => task(at)))

function judge(met) {
  if (!met) process.exitCode = 1
  return met ? 'yes' : 'NO'
}

/** A frame a read is how engines stream. In a burst, one read holds many. Short turns show the cost of a request. */
const LOADS = {
  'a frame a read': { clients: 100, turns: 1, frames: 200, every: 10 },
  bursts: { clients: 8, turns: 1, frames: 20_000 },
  'short turns': { clients: 16, turns: 40, frames: 200 },
}

async function framesPerCpuSecond(proxy, path, { clients, turns, ...order }) {
  const before = await proxy.gauge()
  await times(clients, async () => {
    for (let turn = 0; turn < turns; turn++) {
      const { statusCode, body } = await post(proxy.url, path, { name: 'w', ...order })
      assert.equal(statusCode, 200)
      await finished(body.resume())
    }
  })
  return (clients * turns * order.frames) / ((await proxy.gauge()).cpuSeconds - before.cpuSeconds)
}

/** Best of four interleaved rounds, of which the first warms up. */
async function frames() {
  const [pipe, unbraid] = [await start.pipe(), await start.unbraid()]
  const rows = {}
  for (const [name, load] of Object.entries(LOADS)) {
    const best = {}
    for (let round = 0; round < 4; round++) {
      for (const key of ['pipe', ...Object.keys(routes)]) {
        const rate = await framesPerCpuSecond(...(key === 'pipe' ? [pipe, CHAT] : [unbraid, key]), load)
        best[key] = Math.max(best[key] ?? 0, rate)
      }
    }
    const shares = Object.keys(routes).map((path) => [path, Math.round((100 * best[path]) / best.pipe)])
    const met = judge(shares.every(([, share]) => share >= 70))
    rows[name] = { 'pipe, frames/s': Math.round(best.pipe), ...Object.fromEntries(shares), 'all ≥ 70%': met }
  }
  console.log("Frames per CPU second, in % of the pipe's")
  console.table(rows)
  await Promise.all([pipe.stop(), unbraid.stop()])
}

/** The streams begin over 4 s, which spreads their frames evenly, and all 2,000 are then open for 30 s. */
async function crowdThrough(proxy, paths) {
  const STREAMS = 2000
  const run = async (name, path, order, onDelay) => {
    const tally = new Tally(name, onDelay)
    await tally.read((await post(proxy.url, path, { name, ...order })).body, routes[path])
    return tally.finished && tally.words === order.frames
  }
  await times(40, (at) => run('warm', paths[at % paths.length], { frames: 300, every: 1 }))
  const idle = await proxy.gauge({ collect: true })
  const delays = createHistogram()
  let open = 0
  const streams = times(STREAMS, async (at) => {
    await sleep(at * 2)
    open++
    const onDelay = (delay) => open === STREAMS && delays.record(Math.max(delay, 1))
    return run(`s${at}`, paths[at % paths.length], { frames: 170, every: 200 }, onDelay).finally(() => open--)
  })
  await sleep(33_000)
  const busy = await proxy.gauge()
  return {
    wrong: (await streams).filter((right) => !right).length,
    'p50 ms': delays.percentile(50) / 1000,
    'p99 ms': delays.percentile(99) / 1000,
    'KB a stream': Math.round((busy.rss - idle.rss) / 1024 / STREAMS),
  }
}

async function crowd() {
  const rows = {}
  for (const [name, paths] of Object.entries({ pipe: [CHAT], unbraid: Object.keys(routes) })) {
    const proxy = await start[name]()
    rows[name] = await crowdThrough(proxy, paths)
    await disconnect()
    await proxy.stop()
  }
  const { pipe, unbraid } = rows
  unbraid.met = judge(unbraid.wrong === 0 && unbraid['p99 ms'] <= pipe['p99 ms'] + 5 && unbraid['KB a stream'] <= 100)
  console.log('2,000 streams at 5 frames a second, on all four routes')
  console.table(rows)
}

/** The most resident memory, in MB, that a stalled reader adds after the proxy has served this many frames. */
async function stallAfter(proxy, path, frames) {
  await finished((await post(proxy.url, path, { name: 'first', frames })).body.resume())
  await sleep(3000)
  const before = await proxy.gauge()
  const { body } = await post(proxy.url, path, { name: 'endless', frames: 1e12 })
  let added = 0
  for (let second = 0; second < 30; second++) {
    await sleep(1000)
    added = Math.max(added, ((await proxy.gauge()).rss - before.rss) / 2 ** 20)
  }
  body.on('error', () => {}).destroy()
  return Number(added.toFixed(1))
}

async function stall() {
  const rows = {}
  await Promise.all(
    Object.keys(routes).map(async (path) => {
      const proxy = await start.unbraid()
      // V8 grows its young generation once, at the first burst of any stream, stalled or not.
      const fresh = await stallAfter(proxy, path, 20)
      const warm = await stallAfter(proxy, path, 300_000)
      rows[path] = { 'MB added, just started': fresh, 'MB added, in service': warm, 'under 10': judge(warm < 10) }
      await proxy.stop()
    }),
  )
  console.log('A reader that stalls for 30 s on an endless stream')
  console.table(rows)
}

const parts = { frames, crowd, stall }
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(parts)) await parts[name]()
await disconnect()
await engine.stop()
