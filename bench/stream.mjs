// wrapStream, bytes to bytes, beside a relay that parses no markup at all.
// Usage: node bench/stream.mjs [--changing FIELD] [ENGINE...].
// FIELD changes from frame to frame beside the text: logprobs, token_ids, usage, or index for two choices.
import { parseArgs } from 'node:util'
import { createParser as createSseParser } from 'eventsource-parser'
import { wrapStream } from 'unbraid'
import { engineFrames, fakeEngineNames } from '../dist/src/fake-engine/index.js'
import { CHANGES, drain, readsOf } from './frames.mjs'
import { measure } from './measure.mjs'

/** How many times as fast as the relay wrapStream must be, by frames in a read. */
const TARGETS = new Map([
  [1, 2],
  [32, 3],
])

const prose = 'The user wants a plan, so I should weigh each option first. If "fast" matters most, caching wins.\n\n'
const code = 'export function area(shape) {\n  if (shape.sides < 3) throw new Error("not a polygon")\n  return 0\n}\n'
const chinese = '用户想要一个方案，所以我先比较每个选项 🤔。如果“速度”最重要，缓存就是最好的办法 🚀！\n\n'
const parameters = { type: 'object', properties: { path: { type: 'string' }, text: { type: 'string' } } }
const tools = [{ type: 'function', function: { name: 'write', parameters } }]

const workloads = {
  text: { format: 'qwen3', text: `<think>\n${prose.repeat(150)}</think>\n\n${prose.repeat(50)}` },
  'Chinese, emoji': { format: 'qwen3', text: `<think>\n${chinese.repeat(300)}</think>\n\n${chinese.repeat(100)}` },
  '100 deltas': { format: 'qwen3', text: `<think>\n${prose.repeat(3)}</think>\n\n${prose}` },
  '20 deltas': { format: 'qwen3', text: prose.slice(0, 80) },
  'JSON arguments': {
    format: 'qwen3',
    text: `<tool_call>\n${JSON.stringify({ name: 'write', arguments: { path: 'a.js', text: code.repeat(200) } })}\n</tool_call>`,
  },
  'XML arguments': {
    format: 'qwen3-coder',
    text: `<tool_call>\n<function=write>\n<parameter=text>\n${code.repeat(200)}\n</parameter>\n</function>\n</tool_call>`,
  },
}

const encoder = new TextEncoder()
const STREAMING = { stream: true }

/** Reads each frame and writes it out again, with one encode for each read, in the same pull loop as wrapStream. */
function relay(body) {
  const decoder = new TextDecoder()
  let output = ''
  const sse = createSseParser({
    onEvent({ data }) {
      output += `data: ${data === '[DONE]' ? data : JSON.stringify(JSON.parse(data))}\n\n`
    },
  })
  const source = body.getReader()
  let client
  const read = () => void source.read().then(onRead)
  function onRead({ done, value }) {
    if (done) return client.close()
    output = ''
    sse.feed(decoder.decode(value, STREAMING))
    if (output) client.enqueue(encoder.encode(output))
    else read()
  }
  function pull(controller) {
    client = controller
    read()
  }
  return new ReadableStream({ pull }, { highWaterMark: 0 })
}

/** SGLang and llama.cpp read the clock for every frame, so at 50 frames a second `created` ticks every 50. */
const ticking = (frame, at) => frame.replace(/(?<="created":)\d+/, (time) => Number(time) + Math.floor(at / 50))
const TICKS = ['sglang', 'llama.cpp']

function framesOf(text, engine, changing) {
  const turns = changing === 'index' ? [{ text }, { text }] : { text }
  const frames = engineFrames(turns, { engine, includeUsage: true })
  const timed = TICKS.includes(engine) ? frames.map(ticking) : frames
  return changing && changing !== 'index' ? timed.map(CHANGES[changing]) : timed
}

const { values, positionals } = parseArgs({ options: { changing: { type: 'string' } }, allowPositionals: true })
const rows = []
for (const engine of positionals.length > 0 ? positionals : fakeEngineNames) {
  for (const [workload, { format, text }] of Object.entries(workloads)) {
    const frames = framesOf(text, engine, values.changing)
    for (const [size, target] of TARGETS) {
      const reads = readsOf(frames, size)
      const ns = await measure({
        ours: () => drain(reads, (body) => wrapStream(body, { format, tools, startsIn: 'content' })),
        relay: () => drain(reads, relay),
      })
      const speedUp = ns.relay / ns.ours
      rows.push({
        engine,
        workload,
        'frames a read': size,
        'ns a frame': Math.round(ns.ours / frames.length),
        "relay's": Math.round(ns.relay / frames.length),
        'times as fast': Number(speedUp.toFixed(2)),
        'meets target': speedUp >= target,
      })
    }
  }
}
console.table(rows)
