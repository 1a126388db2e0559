// Our renderer beside Python's Jinja2, as transformers sets it up. Both get the same variables, and must give the same text.
// Usage: source checks/tokens/python-env.sh && node bench/templates.mjs TEMPLATE...
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { basename } from 'node:path'
import { createRenderer } from 'unbraid/tokens'
import { python } from '../checks/tokens/python.mjs'
import { compileTemplate } from '../dist/src/tokens/jinja/interpreter.js'
import { conversation } from './conversation.mjs'
import { measure } from './measure.mjs'

const MIN_RATIO = 2
const SHAPES = {
  '2 messages': { tools: 0, messages: 2 },
  '10, and 5 tools': { tools: 5, messages: 10 },
  '250, and 20': { tools: 20, messages: 250 },
  '1,000, and 20': { tools: 20, messages: 1000 },
}

const inputs = Object.values(SHAPES).map((shape) => {
  const { tools, messages } = conversation({ ...shape, resultSize: 800 })
  for (const call of messages.flatMap((message) => message.tool_calls ?? []))
    call.function.arguments = JSON.parse(call.function.arguments)
  const tokens = { bos_token: '<s>', eos_token: '</s>' }
  return JSON.parse(JSON.stringify({ messages, ...(shape.tools && { tools }), ...tokens, add_generation_prompt: true }))
})

const rows = {}
for (const path of process.argv.slice(2)) {
  const source = readFileSync(path, 'utf8')
  const render = compileTemplate(source)
  const { renderPrompt } = createRenderer(source)
  const theirs = python('../../bench/templates.py', { source, inputs })
  const row = {}
  for (const [at, shape] of Object.keys(SHAPES).entries()) {
    const { text, ns } = theirs[at]
    if (text === undefined) continue
    assert.equal(render(inputs[at]), text)
    // To read a character makes V8 join the pieces of a text.
    const tasks = { ours: () => render(inputs[at]).at(0), whole: () => renderPrompt(inputs[at]).at(0) }
    const { ours, whole } = await measure(tasks, { rounds: 3, warmUpMs: 150 })
    row[shape] = `${(ours / 1e6).toPrecision(3)} (${(ns / ours).toFixed(1)}, ${(ns / whole).toFixed(1)})`
    if (ns / ours < MIN_RATIO) process.exitCode = 1
  }
  rows[basename(path, '.jinja')] = row
}
console.log('Our milliseconds of CPU, and how many times as long Jinja2 takes. A gap is a chat that it refuses.')
console.log('The second ratio is to renderPrompt, which also checks the request and fits it to the template.')
console.table(rows)
