/** What clients ask, and what the model answers. */
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { ROOT } from '../../checks/engines/paths.mjs'
import { textSets } from '../../dist/src/cli/bench/texts.js'
import { MODEL } from './setting.mjs'

const { english, source, short } = textSets['held-out']
const times = (length, make) => Array.from({ length }, (_, at) => make(at))
const lines = (from, count) => times(count, (at) => from[at % from.length]).join('\n')

/** Each is the message that a parser must give. */
export const answers = {
  short,
  long: { reasoning: lines(english, 7), content: short.content },
  call: { reasoning: short.reasoning, call: { name: 'tool_7', arguments: { path: 'src/index.ts' } } },
  file: {
    reasoning: english[0],
    call: { name: 'tool_7', arguments: { path: 'a.js', text: lines(source, 12).trim() } },
  },
}

/** An answer as Qwen3.8 writes it, after a prompt that has opened the thought. */
export function rawText({ reasoning, content, call }) {
  if (!call) return `${reasoning}\n</think>\n\n${content}`
  const values = Object.entries(call.arguments).map(([key, value]) => `<parameter=${key}>\n${value}\n</parameter>\n`)
  return `${reasoning}\n</think>\n\n<tool_call>\n<function=${call.name}>\n${values.join('')}</function>\n</tool_call>`
}

/** Real code and prose, which no tokenizer's cache of words can learn from a few lines. */
const TYPES = join(ROOT, 'node_modules/@types/node')
const corpus = readdirSync(TYPES)
  .filter((name) => name.endsWith('.d.ts'))
  .map((name) => readFileSync(join(TYPES, name), 'utf8'))
  .join('')
const excerpt = (at, size) => corpus.substr((at * size) % (corpus.length - size), size).toWellFormed()

function toolOf(at) {
  const properties = {
    path: { type: 'string', description: 'The file to work on.' },
    text: { type: 'string', description: excerpt(at, 100) },
    mode: { type: 'string', enum: ['read', 'write', 'append'] },
    limit: { type: 'integer', minimum: 1 },
    tags: { type: 'array', items: { type: 'string' } },
  }
  const parameters = { type: 'object', properties, required: ['path'] }
  return { type: 'function', function: { name: `tool_${at}`, description: excerpt(at, 500), parameters } }
}

function roundOf(at, result) {
  const call = { name: `tool_${at % 200}`, arguments: JSON.stringify({ path: `types/${at}.d.ts`, limit: at + 1 }) }
  const tool_calls = [{ id: `call_${at}`, type: 'function', function: call }]
  return [
    { role: 'assistant', content: english[at % english.length], tool_calls },
    { role: 'tool', tool_call_id: `call_${at}`, content: result },
  ]
}

const SYSTEM = { role: 'system', content: 'You are a careful assistant. Answer briefly.' }
const SETTINGS = { model: MODEL, stream: true, stream_options: { include_usage: true }, max_tokens: 1024 }

/** Gives the body of a request whose prompt ends with a turn's name. */
export const chat = (name) =>
  JSON.stringify({ ...SETTINGS, messages: [SYSTEM, { role: 'user', content: `${english[0]} @@${name}` }] })

/** The same for an agent, each of whose requests adds a call and its result to the last. */
export function agent() {
  const tools = times(200, toolOf)
  const rounds = times(249, (at) => roundOf(at, excerpt(at, 6800)))
  const messages = [SYSTEM, { role: 'user', content: 'Review these types.' }, ...rounds.flat()]
  let body = Buffer.from(JSON.stringify({ ...SETTINGS, tools, messages }))
  let count = rounds.length
  return (name) => {
    const added = JSON.stringify(roundOf(count, `${excerpt(count++, 500)} @@${name}`))
    body = Buffer.concat([body.subarray(0, -2), Buffer.from(`,${added.slice(1)}}`)])
    return body
  }
}
