import { execFileSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'

/** Runs a script of this folder on JSON, and reads its answer as JSON. python-env.sh sets $PYTHON. */
export function python(script, input) {
  const path = fileURLToPath(new URL(script, import.meta.url))
  const options = { input: JSON.stringify(input), maxBuffer: 2 ** 30, stdio: ['pipe', 'pipe', 'inherit'] }
  return JSON.parse(execFileSync(process.env.PYTHON ?? 'python3', [path], options))
}
