/** The loads under which a gateway is measured. Each has a limit of time, so that a slow gateway serves fewer turns. */
import assert from 'node:assert/strict'
import { setTimeout as sleep } from 'node:timers/promises'
import { setPace, Turn } from './client.mjs'
import { agent, answers, chat } from './jobs.mjs'
import { now } from './setting.mjs'

/** A token a second keeps a short answer open while others are opened. */
const HELD = 50
const STREAMS = 32
const WAVES = 10
const SLICE_MS = 300
/** Node goes on compiling for its first ten thousand requests or so, which a gateway in service has behind it. */
const WARM_UP_SECONDS = 10

const times = (length, make) => Array.from({ length }, make)
const all = (turns, moment) => Promise.all(turns.map((turn) => turn[moment]))
const percentile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor(share * (values.length - 1))]
const letters = (text) => text.replace(/\s/g, '').length

/** Runs a task over and over, and gives its results. */
async function repeat({ seconds, least = 1, most = Infinity }, task) {
  const end = now() + 1000 * seconds
  const results = []
  while (results.length < least || (now() < end && results.length < most)) results.push(await task())
  return results
}

/**
 * The growth of resident memory for each open stream, as they open in waves of about a second's work. It is the median
 * over all pairs of waves, since allocators take and return memory in leaps.
 */
async function memory(gateway, open, requestMs, most) {
  const wave = Math.min(most / WAVES, Math.ceil(1000 / requestMs))
  const turns = []
  setPace(HELD)
  const sizes = await repeat({ seconds: 5, least: 4, most: WAVES }, async () => {
    turns.push(...times(wave, open))
    await all(turns, 'begun')
    return gateway.residentKb()
  })
  const areOpen = turns.every((turn) => turn.isOpen)
  assert(areOpen, 'A stream ended before all were open.')
  setPace(0)
  await all(turns, 'ended')
  const slopes = sizes.flatMap((last, to) => sizes.slice(0, to).map((first, from) => (last - first) / (to - from)))
  return percentile(slopes, 0.5) / wave
}

/** One request at a time, each answered at once. The time that the engine takes to begin is not the gateway's. */
async function requests(gateway, open, limits) {
  const before = await gateway.cpuMs()
  const turns = await repeat(limits, () => open().ended)
  const request = ((await gateway.cpuMs()) - before) / turns.length
  const added = turns.map(({ sent, log, pieces }) => log.begun - sent + (pieces[0]?.at - log.written[0]))
  return gateway.isBuffered ? { request } : { request, firstToken: percentile(added, 0.5) }
}

/** Opens streams, and then lets them all run at a token a step, with `meanwhile` beside them. */
async function streams(gateway, count, open, meanwhile) {
  setPace(HELD)
  const turns = times(count, open)
  await all(turns, 'begun')
  const start = now()
  setPace(1)
  const [readings] = await Promise.all([watchCpu(gateway, turns), all(turns, 'ended'), meanwhile?.(turns)])
  setPace(0)
  const delays = turns.flatMap((turn) => delaysOf(turn, gateway.script, start))
  return { token: cpuForAToken(readings, turns), delay: percentile(delays, 0.99) }
}

async function watchCpu(gateway, [turn]) {
  const readings = []
  for (; turn.isOpen; await sleep(SLICE_MS)) readings.push({ cpuMs: await gateway.cpuMs(), at: now() })
  return readings
}

/** The median over slices of time, since one collection of an earlier load's garbage can outweigh all the tokens. */
function cpuForAToken(readings, turns) {
  const written = turns.flatMap(({ log }) => log.written)
  const costs = readings.slice(1).map((to, at) => {
    const from = readings[at]
    return (1000 * (to.cpuMs - from.cpuMs)) / written.filter((time) => time > from.at && time <= to.at).length
  })
  return percentile(costs, 0.5)
}

/** How long each token of the thought took from the engine to the client. A parser may hold whitespace back. */
function delaysOf({ answer, pieces, log }, script, start) {
  const delays = []
  const total = letters(answers[answer].reasoning)
  let [written, received, next] = [0, 0, 0]
  for (const [at, delta] of script[answer].deltas.entries()) {
    written += letters(delta)
    if (written > total) break
    while (received < written) received += letters(pieces[next++].text)
    if (letters(delta) > 0 && log.written[at] > start) delays.push(pieces[next - 1].at - log.written[at])
  }
  return delays
}

/** Each job gives CPU µs a `token`, CPU ms a `request`, ms to the `firstToken`, p99 `delay` in ms, and KB of `memory`. */
export const jobs = {
  async chat(gateway) {
    const [short, long] = ['short', 'long'].map((answer) => () => new Turn(gateway, chat, answer))
    await Promise.all(times(8, () => repeat({ seconds: WARM_UP_SECONDS }, () => short().ended)))
    const asked = await requests(gateway, short, { seconds: 2 })
    if (gateway.isBuffered) return asked
    const streamed = await streams(gateway, STREAMS, long)
    return { ...asked, ...streamed, memory: await memory(gateway, short, asked.request, 1000) }
  },

  async agent(gateway) {
    const conversation = agent()
    const [call, file] = ['call', 'file'].map((answer) => () => new Turn(gateway, conversation, answer))
    await call().ended
    await repeat({ seconds: 1 }, () => call().ended)
    const asked = await requests(gateway, call, { seconds: 3, least: 2, most: 30 })
    if (gateway.isBuffered) return asked
    const held = await memory(gateway, call, asked.request, 100)
    const { token } = await streams(gateway, 4, file)
    // What matters here is how far an agent's requests hold up the streams of others.
    async function askEachSecond(chats) {
      while (chats[0].isOpen) await Promise.all([call().ended, sleep(1000)])
    }
    const { delay } = await streams(gateway, STREAMS, () => new Turn(gateway, chat, 'long'), askEachSecond)
    return { ...asked, token, delay, memory: held }
  },
}
