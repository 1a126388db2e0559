// What each option costs on each interface of the stream layer, as a multiple of the same turn without it.
// Usage: node bench/stream-options.mjs [--format ID] [--workload NAME...]
import assert from 'node:assert/strict'
import { Command } from 'commander'
import { parseStream, wrapChunks, wrapResponse, wrapStream } from 'unbraid'
import { resolveFormat } from '../dist/src/catalog/index.js'
import { textSets } from '../dist/src/cli/bench/texts.js'
import { prepare, workloads } from '../dist/src/cli/bench/workloads.js'
import { engineFrames, engineResponse } from '../dist/src/fake-engine/index.js'
import { CHANGES, drain, readsOf } from './frames.mjs'
import { measure } from './measure.mjs'

/** The most that an option may cost on plain text. */
const LIMIT = 1.5

/** `choices` and `logprobs` also change what the engine sends. `parseStream` takes only a parser's options. */
const OPTIONS = {
  none: { forParser: true },
  record: { options: { record() {} } },
  holdCalls: { options: { holdCalls: true }, forParser: true },
  checkCalls: { options: { checkCalls: true } },
  stop: { options: { stop: ['\n\nUser:', '<|end|>', ' STOP'] }, forParser: true },
  n: { options: { n: 2 }, choices: 2 },
  logprobs: { logprobs: true },
  onDiagnostic: { options: { onDiagnostic() {} } },
}

async function exhaust(items) {
  let last
  for await (last of items);
  assert(last.type === 'finish' || last.choices[0].finish_reason)
}

const bytes =
  (size) =>
  ({ frames }, options) => {
    const reads = readsOf(frames, size)
    return () => drain(reads, (body) => wrapStream(body, options))
  }

/** Each gives the task to time, or nothing if it does not take the option. */
const INTERFACES = {
  'wrapStream, 1 frame a read': bytes(1),
  'wrapStream, 32': bytes(32),
  wrapChunks({ frames }, options) {
    const chunks = frames.slice(0, -1).map((frame) => JSON.parse(frame.slice('data: '.length)))
    return () => exhaust(wrapChunks(chunks, options))
  },
  wrapResponse({ response }, options) {
    return () => wrapResponse(response, options)
  },
  parseStream: ({ deltas, forParser }, options) => forParser && (() => exhaust(parseStream(deltas, options))),
}

function inputOf(deltas, { choices = 1, logprobs, forParser }) {
  const turns = Array(choices).fill({ chunks: deltas })
  const frames = engineFrames(turns)
  const response = JSON.parse(JSON.stringify(engineResponse(turns)))
  if (logprobs) response.choices[0].logprobs = { content: deltas.map((token) => ({ token, logprob: -0.1 })) }
  return { deltas, forParser, response, frames: logprobs ? frames.map(CHANGES.logprobs) : frames }
}

const { format, workload: chosen } = new Command()
  .option('-f, --format <id>', 'the format', 'qwen3-coder')
  .option('-w, --workload <names...>', 'the turns', ['english', 'code', 'calls', 'file-20k'])
  .parse()
  .opts()

for (const workload of workloads.filter(({ name }) => chosen.includes(name))) {
  const { deltas, options } = prepare(resolveFormat({ format }), workload, textSets['held-out'])('token')
  const inputs = Object.entries(OPTIONS).map(([name, option]) => [name, inputOf(deltas, option)])
  const rows = {}
  for (const [row, taskOf] of Object.entries(INTERFACES)) {
    const tasks = inputs.map(([name, input]) => [name, taskOf(input, { ...options, ...OPTIONS[name].options })])
    const { none, ...others } = await measure(Object.fromEntries(tasks.filter(([, task]) => task)), { warmUpMs: 40 })
    rows[row] = { 'ns a token': Math.round(none / deltas.length) }
    for (const [name, ns] of Object.entries(others)) {
      rows[row][name] = Number((ns / none / (OPTIONS[name].choices ?? 1)).toFixed(2))
      if (workload.bulk === 'text' && rows[row][name] > LIMIT) process.exitCode = 1
    }
  }
  console.log(workload.name)
  console.table(rows)
}
