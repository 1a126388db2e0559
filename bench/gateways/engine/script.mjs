/**
 * The scripted model. A prompt ends with its turn's name, such as `@@long-17`, and gets the answer `long` of answers.json.
 * The file `pace` holds the steps that a token takes, and turns.jsonl gets the time at which each was written.
 */
import { appendFileSync, readFileSync } from 'node:fs'
import { loadModel } from 'unbraid/tokens'
import { MODEL_FOLDER, now, STEP_MS } from '../setting.mjs'

export const model = await loadModel(MODEL_FOLDER)
export const answers = JSON.parse(readFileSync('answers.json', 'utf8'))
export const TAIL_TOKENS = 48

/** The name of a prompt's turn and of its answer, or nothing. */
export const namesIn = (prompt) => /^@@((\w+)-\d+)/.exec(prompt.slice(prompt.lastIndexOf('@@')))?.slice(1) ?? []

const open = new Set()
const pace = () => Number(readFileSync('pace', 'utf8'))

/** Calls `write(at, isLast)` for each token of the answer. `turn` has `name`, `begun` and the prompt's `size`. */
export function play(turn, answer, write) {
  const written = []
  function next() {
    const isLast = written.push(now()) === answer.ids.length
    if (isLast) {
      open.delete(next)
      appendFileSync('turns.jsonl', `${JSON.stringify({ ...turn, written })}\n`)
    }
    write(written.length - 1, isLast)
  }
  open.add(next)
  if (pace() > 0) next()
  else while (open.has(next)) next()
}

let waited = 0
setInterval(() => {
  if (open.size === 0 || ++waited < pace()) return
  waited = 0
  do for (const next of open) next()
  while (open.size > 0 && pace() === 0)
}, STEP_MS)
