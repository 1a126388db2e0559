/** How long `unbraid parse` takes from start to exit, against a bare `node -e 0`. */
import { execFileSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'

const ROUNDS = 40
const bin = fileURLToPath(new URL('../dist/src/cli/unbraid.cjs', import.meta.url))
const input = '<think>Hm.</think>Yes.<tool_call>{"name": "f", "arguments": {"n": 1}}</tool_call>'
// Variables such as NODE_EXTRA_CA_CERTS slow both sides alike, which would flatter the ratio.
const env = {}
const commands = {
  'node -e 0': ['-e', '0'],
  'unbraid parse --format': [bin, 'parse', '--format', 'qwen3'],
  'unbraid parse --model --json': [bin, 'parse', '--model', 'Qwen/Qwen3-8B', '--json'],
}

const best = Object.fromEntries(Object.keys(commands).map((name) => [name, Infinity]))
for (let round = 0; round < ROUNDS; round++) {
  for (const [name, args] of Object.entries(commands)) {
    const start = performance.now()
    execFileSync(process.execPath, args, { input: args[0] === bin ? input : undefined, env })
    best[name] = Math.min(best[name], performance.now() - start)
  }
}
for (const [name, ms] of Object.entries(best)) {
  console.log(`${name.padEnd(30)} ${ms.toFixed(1).padStart(6)} ms  ${(ms / best['node -e 0']).toFixed(2)}x`)
}
