// What each of the parser's options costs on an answer of real Markdown, against the bare parser on the same prose.
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { Command } from 'commander'
import { createParser, renderTurn } from 'unbraid'
import { learnFormat } from 'unbraid/tokens'
import { resolveFormat } from '../dist/src/catalog/index.js'
import { warmUpEveryFormat } from '../dist/src/cli/bench/time.js'
import { cutIntoTokens } from '../dist/src/cli/bench/tokens.js'
import { deliver, deltaSizes, splitStop, tools } from '../dist/src/cli/bench/workloads.js'
import { table } from '../dist/src/cli/terminal.js'
import { measure } from './measure.mjs'

const LIMIT = 1.5
const command = new Command()
  .argument('[folder]', 'Markdown files to use as the text', 'node_modules/undici/docs/docs/api')
  .option('-f, --format <id>', 'the format', 'qwen3')
  .option('-l, --length <characters>', 'how much of the text', Number, 20_000)
  .parse()
const [folder] = command.processedArgs
const { format: id, length } = command.opts()

const markdown = readdirSync(folder)
  .filter((name) => name.endsWith('.md'))
  .map((name) => readFileSync(join(folder, name), 'utf8'))
  .join('\n')
const prose = markdown.replace(/```.*?```/gs, '').replace(/[`{}<>~]/g, '')
const format = resolveFormat({ format: id })
const manyTools = Array.from({ length: 200 }, (_, at) => ({ type: 'function', function: { name: `tool_${at}` } }))

const rows = {
  bare: {},
  'a stop string': { stop: ['\nObservation:'] },
  'four stop strings': { stop: ['<|end|>', 'User:', '\n\nHuman:', '\nQuestion:'] },
  'a stop string of common words': { stop: ['the very end'] },
  'a trace': { trace() {} },
  holdCalls: { holdCalls: true },
  'a guessed start': { startsIn: undefined, holdDrafts: true },
  'reasoning left in': { separateReasoning: false },
  '200 tools': { tools: manyTools },
  'a learned format': { format: learnFormat(readFileSync('checks/engines/made-up.jinja', 'utf8')) },
  'inside a fence': { text: `Here it is:\n\n\`\`\`text\n${prose}` },
  'Markdown with many code spans': { text: markdown },
}

function taskOf({ text = prose, trace, ...given }, size) {
  const options = { format, tools, startsIn: 'content', ...given }
  const content = text.slice(0, length).trim()
  const [sent] = splitStop(options.format, renderTurn(options.format, { reasoning: 'Let me see.', content }))
  const { deltas } = deliver(cutIntoTokens(options.format, sent), size)
  return () => {
    const parser = createParser(options, trace)
    let events = 0
    for (const delta of deltas) events += parser.push(delta).length
    if (parser.stopped) throw new Error('The text holds a stop string, so its time would mean nothing.')
    return events + parser.end().length
  }
}

warmUpEveryFormat()
const sizes = Object.keys(deltaSizes)
const columns = []
for (const size of sizes) {
  const tasks = Object.fromEntries(Object.entries(rows).map(([name, row]) => [name, taskOf(row, size)]))
  columns.push(await measure(tasks, { rounds: 9, sampleMs: 5, warmUpMs: 40 }))
}
const figure = (ns, name) => {
  const ratio = ns[name] / ns.bare
  return name === 'bare' ? `${(ns.bare / 1000).toFixed(1)} µs` : `${ratio.toFixed(2)}x${ratio > LIMIT ? ' !' : ''}`
}
console.log(
  table([['', ...sizes], ...Object.keys(rows).map((name) => [name, ...columns.map((ns) => figure(ns, name))])]),
)
