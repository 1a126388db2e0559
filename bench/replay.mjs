/**
 * The time and peak memory of `unbraid replay`, on some transcripts and on one large file of recordings.
 *
 *     node bench/replay.mjs [PATH = fixtures] [MEGABYTES = 1024]
 */
import { execFileSync } from 'node:child_process'
import { createWriteStream, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { fileURLToPath } from 'node:url'
import { readCases } from 'unbraid/replay'

const inRepository = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url))
const [path = inRepository('fixtures'), megabytes = '1024'] = process.argv.slice(2)
const reportUsage = `data:text/javascript,process.on('exit', () => console.log(JSON.stringify(process.resourceUsage())))`

function replay(name, path) {
  const start = performance.now()
  const args = ['--import', reportUsage, inRepository('dist/src/cli/unbraid.cjs'), 'replay', path]
  const [score, usage] = execFileSync(process.execPath, args, { encoding: 'utf8' }).trim().split('\n').slice(-2)
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(usage)
  const seconds = (performance.now() - start) / 1000
  const cpu = (userCPUTime + systemCPUTime) / 1e6
  console.log(
    `${name}: ${score}; ${seconds.toFixed(2)} s, ${cpu.toFixed(2)} s of CPU, peak ${Math.round(maxRSS / 1024)} MiB`,
  )
}

/** Each format's whole turn with about 20 KB of reasoning, in token-sized chunks, as a recorder writes it. */
async function* recordings(bytes) {
  const lines = []
  for await (const turn of readCases(inRepository('fixtures'), { filter: ({ id }) => id.endsWith('-turn') })) {
    const { reasoning, content } = turn.expect
    const long = reasoning.repeat(350)
    const chunks = turn.text.replace(reasoning, long).match(/.{1,4}/gsu)
    const options = { ...turn.options, format: turn.options.format.id }
    lines.push(
      Buffer.from(`${JSON.stringify({ version: 1, ...options, chunks, expect: { reasoning: long, content } })}\n`),
    )
  }
  const block = Buffer.concat(lines)
  for (let written = 0; written < bytes; written += block.length) yield block
}

replay(path, path)
if (Number(megabytes) > 0) {
  const folder = mkdtempSync(join(tmpdir(), 'unbraid-replay-'))
  try {
    await pipeline(recordings(megabytes * 2 ** 20), createWriteStream(join(folder, 'large.jsonl')))
    replay(`${megabytes} MiB of recordings`, folder)
  } finally {
    rmSync(folder, { recursive: true })
  }
}
