/**
 * What a request costs `unbraid serve` on its way to the engine. It reads the main thread's time from Linux's /proc.
 *
 *     node bench/request-path.mjs [agent] [images] [held] [short] [--bin OTHER_BUILD/unbraid.cjs]
 */
import assert from 'node:assert/strict'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { finished } from 'node:stream/promises'
import { setTimeout as sleep } from 'node:timers/promises'
import { parseArgs } from 'node:util'
import { Agent } from 'undici'
import { MODEL } from '../checks/server/load.mjs'
import { BIN, startNode } from '../checks/server/processes.mjs'
import { AGENT_PATHS, agentRequest } from './agent-request.mjs'

const CHAT = '/v1/chat/completions'
const MB = 1e6
const { values, positionals } = parseArgs({
  options: { bin: { type: 'string', default: BIN } },
  allowPositionals: true,
})
const here = (file) => new URL(file, import.meta.url).pathname
const engine = await startNode([here('request-engine.mjs')])
const startProxy = (...flags) => startNode([values.bin, 'serve', '--upstream', engine.url, ...flags])
const startPipe = () => startNode([here('proxy-pipe.mjs'), '--upstream', engine.url])
const client = new Agent()

const rounded = (number) => Number(number.toPrecision(3))
const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1]
const bodyOf = (request) => Buffer.from(JSON.stringify({ model: MODEL, stream: true, ...request }))
const mainMs = ({ child: { pid } }) => readFileSync(`/proc/${pid}/task/${pid}/schedstat`, 'utf8').split(' ')[0] / 1e6

function judge(met) {
  if (!met) process.exitCode = 1
  return met ? 'yes' : 'NO'
}

async function open({ url }, path, body) {
  const response = await client.request({ origin: url, path, method: 'POST', body })
  if (response.statusCode !== 200) assert.fail(await response.body.text())
  return response.body
}

const ask = async (...request) => assert.match(await (await open(...request)).text(), /Hello/)

async function repeat(count, task) {
  const results = []
  for (let at = 0; at < count; at++) results.push(await task())
  return results
}

async function mainMsOf(proxy, task) {
  const before = mainMs(proxy)
  await task()
  await proxy.gauge()
  return mainMs(proxy) - before
}

/** The timer that watches for stalls ticks each millisecond, which is counted too. */
async function stallOf(proxy, task) {
  await proxy.gauge({ watch: true })
  await sleep(5)
  await task()
  return (await proxy.gauge()).stallMs
}

function unitOf(text) {
  const start = performance.now()
  JSON.stringify(JSON.parse(text))
  return performance.now() - start
}

async function agent() {
  const rows = {}
  for (const mode of ['chat', 'completions']) {
    const proxy = await startProxy('--mode', mode)
    for (const path of AGENT_PATHS) {
      const body = bodyOf(agentRequest(path))
      const turn = () => ask(proxy, path, body)
      await repeat(20, turn)
      const text = body.toString()
      const turns = await repeat(21, async () => ({ unit: unitOf(text), main: await mainMsOf(proxy, turn) }))
      const unit = median(turns.map((each) => each.unit))
      const main = turns.reduce((sum, each) => sum + each.main, 0) / turns.length / unit
      const stall = median(await repeat(11, () => stallOf(proxy, turn))) / unit
      const met = judge(stall <= 3 && (mode !== 'chat' || main <= 2.5))
      rows[`${mode} mode, ${path}`] = { 'unit, ms': rounded(unit), main: rounded(main), stall: rounded(stall), met }
    }
    await proxy.stop()
  }
  console.log("An agent's 2.2 MB request, in units of its JSON.parse and JSON.stringify")
  console.table(rows)
}

async function images() {
  const rows = {}
  for (const path of AGENT_PATHS) {
    const proxy = await startProxy()
    await ask(proxy, path, bodyOf(agentRequest(path, { tools: 5, messages: 4 })))
    const before = await proxy.gauge({ collect: true })
    const body = bodyOf(agentRequest(path, { tools: 5, messages: 4, images: 40 }))
    const stall = await stallOf(proxy, () => ask(proxy, path, body))
    rows[path] = { 'stall, ms': rounded(stall), 'MB added': rounded(((await proxy.gauge()).peak - before.rss) / MB) }
    await proxy.stop()
  }
  console.log('A request with 40 images, of 56 MB')
  console.table(rows)
}

async function held() {
  const STREAMS = 30
  const rows = {}
  for (const path of AGENT_PATHS) {
    const proxy = await startProxy()
    const body = bodyOf(agentRequest(path, { last: 'Wait.' }))
    const liveAfter = async (streams) => {
      for (const stream of await repeat(STREAMS, () => open(proxy, path, body)))
        streams.push(stream.on('error', () => {}))
      await proxy.gauge({ collect: true })
      return (await proxy.gauge({ collect: true })).live
    }
    const streams = []
    const before = await liveAfter(streams)
    const each = ((await liveAfter(streams)) - before) / STREAMS
    rows[path] = {
      KB: rounded(each / 1000),
      'of its body': rounded(each / body.length),
      met: judge(each < body.length),
    }
    for (const stream of streams) stream.destroy()
    await proxy.stop()
  }
  console.log("What an agent's open stream holds")
  console.table(rows)
}

/** One request at a time, so that each pays for waking the proxy. */
async function short() {
  const TURNS = 300
  const proxies = { pipe: await startPipe(), unbraid: await startProxy() }
  const bodyWith = (path, tools) =>
    bodyOf({ ...agentRequest(path, { tools, messages: 0 }), ...(!tools && { tools: undefined }) })
  const cases = [
    ['pipe', proxies.pipe, CHAT, 0],
    ...AGENT_PATHS.map((path) => [path, proxies.unbraid, path, 0]),
    [`${CHAT}, 5 tools`, proxies.unbraid, CHAT, 5],
  ]
  const best = {}
  for (let round = 0; round < 8; round++) {
    for (const [name, proxy, path, tools] of cases) {
      const body = bodyWith(path, tools)
      const waits = []
      const turn = async () => {
        const start = performance.now()
        const stream = await open(proxy, path, body)
        await Promise.all([once(stream, 'data').then(() => waits.push(performance.now() - start)), finished(stream)])
      }
      const main = (await mainMsOf(proxy, () => repeat(TURNS, turn))) / TURNS
      best[name] = [main, median(waits)].map((ms, at) => Math.min(ms, best[name]?.[at] ?? ms))
    }
  }
  const row = ([main, wait]) => ({
    'main, ms': rounded(main),
    "of the pipe's": rounded(main / best.pipe[0]),
    'first bytes, ms': rounded(wait),
  })
  console.log('A short chat')
  console.table(Object.fromEntries(Object.entries(best).map(([name, times]) => [name, row(times)])))
  await Promise.all(Object.values(proxies).map((proxy) => proxy.stop()))
}

const parts = { agent, images, held, short }
for (const name of positionals.length > 0 ? positionals : Object.keys(parts)) await parts[name]()
await client.close()
await engine.stop()
