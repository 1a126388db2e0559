// Runs the parser's properties on many random outputs: npm run fuzz -- [INPUTS] [SEED] [FORMAT...]
import fc from 'fast-check'
import * as api from 'unbraid'
import { spellings } from '../../dist/src/catalog/detect.js'
import { anyOutput } from '../../test/parser/properties.mjs'

const [inputs = 1_000_000, seed = Date.now() % 2 ** 31] = process.argv.slice(2, 4).map(Number)
const ids = process.argv.slice(4)
const formats = ids.length === 0 ? spellings : ids.map((format) => api.resolveFormat({ format }))

let failed = 0
for (const format of formats) {
  const result = fc.check(anyOutput(api, format), { seed, numRuns: Math.ceil(inputs / formats.length) })
  console.log(`${format.variant ?? format.id}: ${result.numRuns} inputs, ${result.failed ? 'FAILED' : 'ok'}`)
  if (!result.failed) continue
  failed++
  const [text, { tools, ...options }, reason, sizes] = result.counterexample
  console.log(JSON.stringify({ text, tools: tools?.length, ...options, reason, sizes }))
  const { message, actual, expected } = result.errorInstance
  console.log(message.split('\n')[0], ...[actual, expected].map((value) => `\n  ${JSON.stringify(value)}`))
}
console.log(`Seed ${seed}`)
console.log(`${formats.length - failed} passed, ${failed} failed`)
process.exitCode = failed > 0 ? 1 : 0
