// Times adjustRequest for each format, on a request with 50 tools and 200 messages and on one ten times as large.
// Usage: node bench/request.mjs [FORMAT...]
import { adjustRequest } from 'unbraid'
import { mainFormats } from '../dist/parsers/index.js'
import { measure } from './measure.mjs'

const MAX_MS = 1
/** Ten times the input may cost this many times as much. */
const MAX_GROWTH = 15

function toolOf(n) {
  const properties = {
    path: { type: 'string', description: 'The file to work on.' },
    mode: { type: 'string', enum: ['read', 'write', 'append'] },
    limit: { type: 'integer', minimum: 1 },
    recursive: { type: 'boolean' },
    tags: { type: 'array', items: { type: 'string' } },
  }
  const parameters = { type: 'object', properties, required: ['path'] }
  return { type: 'function', function: { name: `tool_${n}`, description: `Does job number ${n}.`, parameters } }
}

function roundOf(n) {
  const call = { name: 'tool_0', arguments: JSON.stringify({ path: `src/file-${n}.ts`, mode: 'read', limit: n + 1 }) }
  const tool_calls = [{ id: `call_${n}`, type: 'function', function: call }]
  return [
    { role: 'user', content: `Please look at file ${n}. `.repeat(8) },
    { role: 'assistant', content: null, reasoning_content: 'I should read it first. '.repeat(20), tool_calls },
    { role: 'tool', tool_call_id: `call_${n}`, content: 'export const answer = 42\n'.repeat(40) },
    { role: 'assistant', content: 'It exports one constant. '.repeat(8) },
  ]
}

/** As a server would get it: parsed from JSON, with no object shared. */
function requestOf(tools, messages) {
  const times = (length, make) => Array.from({ length }, (_, n) => make(n))
  return JSON.parse(JSON.stringify({ tools: times(tools, toolOf), messages: times(messages / 4, roundOf).flat() }))
}

const [small, large] = [requestOf(50, 200), requestOf(500, 2000)]
const chosen = process.argv.slice(2)
const rows = {}
for (const { id } of mainFormats.filter((format) => chosen.length === 0 || chosen.includes(format.id))) {
  const adjust = (request) => () => adjustRequest(request, { format: id, engine: 'vllm' })
  const ns = await measure({ small: adjust(small), large: adjust(large) }, { warmUpMs: 300, sampleMs: 40 })
  const [ms, growth] = [ns.small / 1e6, ns.large / ns.small]
  const kilobytes = JSON.stringify(adjust(small)().request.response_format).length / 1000
  rows[id] = { ms: Number(ms.toFixed(2)), 'at ten times': Number(growth.toFixed(1)), 'tag KB': Math.round(kilobytes) }
  if (ms > MAX_MS || growth > MAX_GROWTH) process.exitCode = 1
}
console.table(rows)
