/**
 * Sends requests on every route through `unbraid serve`, with the engine and the clients failing in every way.
 * It fails on a crash, a wrong or foreign word, a failure passed off as an answer, a leaked socket or growing memory.
 *
 *     node checks/server/soak.mjs [REQUESTS]
 */
import assert from 'node:assert/strict'
import { setTimeout as sleep } from 'node:timers/promises'
import { disconnect, post, routes, startEngine, Tally } from './load.mjs'
import { startProxy } from './processes.mjs'

const total = Number(process.argv[2] ?? 100_000)
const CLIENTS = 64
const ROUNDS = 10
const MAX_GROWTH_MB = 3
setTimeout(() => assert.fail('The soak took more than 15 minutes.'), 15 * 60_000).unref()

/** Their number shares no factor with that of the routes or of the whole responses, so every mix occurs. */
const FATES = ['reset', 'stall', 'garbage', 'error', 'end', 'refuse', 'drop', 'hang-up', ...Array(15).fill('fine')]
const paths = Object.keys(routes)
const engine = await startEngine()
const proxy = await startProxy(engine.url, ['--log-level', 'error'])
const counts = {}

async function one(number) {
  const fate = FATES[number % FATES.length]
  const path = paths[number % paths.length]
  const stream = number % 5 > 0
  const leaves = fate === 'stall' || fate === 'hang-up'
  const fault = fate === 'fine' || fate === 'hang-up' ? undefined : fate
  const order = { name: `r${number}`, frames: 1 + (number % 19), every: fate === 'hang-up' ? 2 : undefined, fault }
  const signal = leaves ? AbortSignal.timeout(number % 31) : undefined
  const tally = new Tally(order.name)
  counts[fate] = (counts[fate] ?? 0) + 1
  try {
    const { statusCode, body } = await post(proxy.url, path, order, { stream, signal })
    if (statusCode !== 200) {
      assert.ok((await body.json()).error.message)
      assert.equal(statusCode, fate === 'refuse' ? 503 : 502)
      tally.failed = true
    } else if (stream) await tally.read(body, routes[path])
    else {
      tally.add(routes[path].whole(await body.json()))
      tally.finished = true
    }
  } catch (error) {
    if (error === signal?.reason) return
    throw error
  }
  const what = `${fate} on ${path}`
  assert.deepEqual([tally.finished, tally.failed], [!fault, Boolean(fault)], what)
  if (!fault || (stream && ['garbage', 'error', 'end'].includes(fault))) assert.equal(tally.words, order.frames, what)
}

const started = performance.now()
const memory = []
let sent = 0
for (let round = 1; round <= ROUNDS; round++) {
  const client = async () => {
    while (sent < (total * round) / ROUNDS) await one(sent++)
  }
  await Promise.all(Array.from({ length: CLIENTS }, client))
  await sleep(200)
  memory.push((await proxy.gauge({ collect: true })).live / 2 ** 20)
}
const seconds = (performance.now() - started) / 1000

const metrics = await (await fetch(`${proxy.url}/metrics`, { headers: { connection: 'close' } })).text()
assert.match(metrics, /^unbraid_open_streams 0$/m)
await disconnect()
// Idle connections to the engine are kept for 4 s.
for (let tries = 0; tries < 100 && (await engine.gauge()).sockets + (await proxy.gauge()).sockets > 0; tries++)
  await sleep(100)
const sockets = (await engine.gauge()).sockets + (await proxy.gauge()).sockets
const growth = Math.min(...memory.slice(-3)) - Math.max(...memory.slice(1, 4))

console.log(`soak: ${sent} requests in ${seconds.toFixed(0)} s:`, counts)
console.log(
  `live memory after each tenth, MB: ${memory.map((size) => size.toFixed(1)).join(' ')}; sockets left: ${sockets}`,
)
assert.equal(sockets, 0)
assert.ok(growth < MAX_GROWTH_MB, `Memory grew by ${growth} MB.`)
assert.doesNotMatch(proxy.log, /internal-error/)
assert.equal(await proxy.stop(), 0)
await engine.stop()
