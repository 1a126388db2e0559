import { execFileSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'

/** Runs a script of this folder on JSON, and reads its answer as JSON. python-env.sh sets $PYTHON. */
export function python(script, input) {
  const path = fileURLToPath(new URL(script, import.meta.url))
  const options = { input: JSON.stringify(input), maxBuffer: 2 ** 30, stdio: ['pipe', 'pipe', 'inherit'] }
  return JSON.parse(execFileSync(process.env.PYTHON ?? 'python3', [path], options))
}

/** Where two renderings part, each a `text` or an `error`. */
export function difference(ours, theirs) {
  if (ours.error || theirs.error) return `ours: ${ours.error ?? 'renders'}; transformers: ${theirs.error ?? 'renders'}`
  let at = 0
  while (ours.text[at] === theirs.text[at]) at++
  const around = ({ text }) => JSON.stringify(text.slice(Math.max(0, at - 40), at + 60))
  return `ours: ${around(ours)}; transformers: ${around(theirs)}`
}
