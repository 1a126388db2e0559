// What a parser costs apart from parsing: to create, to keep open and to ship.
import { fileURLToPath } from 'node:url'
import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import { gzipSync } from 'node:zlib'
import { build } from 'esbuild'
import { createParser } from 'unbraid'
import { prepare, tools, workloads } from '../dist/src/cli/bench/workloads.js'
import { measure } from './measure.mjs'

setFlagsFromString('--expose-gc')
const collectGarbage = runInNewContext('gc')

const fiftyTools = Array.from({ length: 50 }, (_, index) => {
  const tool = structuredClone(tools[index % tools.length])
  tool.function.name += `_${index}`
  return tool
})

/** Nanoseconds for `createParser` with 50 tools. The list is new each time, as a request's is. */
export async function creationTime(format, options) {
  const { create } = await measure(
    { create: () => createParser({ format: format.id, tools: [...fiftyTools] }) },
    options,
  )
  return create
}

function heapUsed() {
  collectGarbage()
  return process.memoryUsage().heapUsed
}

/** Bytes that a parser holds with no call open: near the end of long reasoning or after three calls, whichever is more. */
export function openParserBytes(format, texts) {
  const held = workloads
    .filter(({ name }) => name === 'english' || name === 'calls')
    .map((workload) => {
      const { options, deltas } = prepare(format, workload, texts)('token')
      const received = workload.name === 'calls' ? deltas : deltas.slice(0, deltas.length * 0.9)
      const parsers = Array.from({ length: 1000 }, () => createParser(options))
      for (const delta of received) for (const parser of parsers) parser.push(delta)
      const withParsers = heapUsed()
      const count = parsers.length
      parsers.fill(undefined)
      return (withParsers - heapUsed()) / count
    })
  return Math.max(...held)
}

/** Gzipped bytes of a minified bundle of `createParser` from `unbraid/core`, with one format. */
export async function bundleBytes() {
  const { outputFiles } = await build({
    stdin: {
      contents: "export { createParser } from 'unbraid/core'; export { qwen3 } from 'unbraid/formats/qwen3'",
      resolveDir: fileURLToPath(new URL('..', import.meta.url)),
    },
    bundle: true,
    minify: true,
    format: 'esm',
    write: false,
  })
  return gzipSync(outputFiles[0].contents, { level: 9 }).length
}
