/**
 * loops.mjs SHARED VALKEY_BIN COMMAND...: each command is a program of clients, such as "python clients.py". They run a
 * tool loop on three servers: one with no store, one with `memory`, and two replicas that share a Valkey and take
 * requests in turn. The model says a script, and the last prompt is rendered by its real template and judged.
 */
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer, request } from 'node:http'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { serve } from '@hono/node-server'
import { createFakeEngine } from 'unbraid/replay'
import { createRenderer } from 'unbraid/tokens'
import { startProxy } from '../server/processes.mjs'
import { startValkey } from './valkey.mjs'

/** With no store, these cannot work. Each must be told of the flag, and of its own setting. */
const REFUSED = {
  'js openai previous_response_id': 'the whole conversation',
  'js ai openai': 'providerOptions: { openai: { store: false } }',
  'py openai previous_response_id': 'the whole conversation',
  'py langchain previous_response_id': 'use_previous_response_id',
  'py agents previous_response_id': 'auto_previous_response_id',
  'py pydantic-ai previous_response_id': 'openai_previous_response_id',
}
/** With no store, these finish, but do not send all their reasoning back, as docs/clients.md says. */
const FORGETFUL = [
  'js openai chat',
  'js ai openai chat',
  'js agents chat',
  'js langchain chat',
  'py agents chat',
  'py langchain chat',
]

const [shared, valkeyPrograms, ...commands] = process.argv.slice(2)
const chatTemplate = readFileSync(join(shared, 'templates/qwen3-coder--Qwen3.8.jinja'), 'utf8')
const { renderPrompt } = createRenderer(chatTemplate)

const call = (city) =>
  `<tool_call>\n<function=weather>\n<parameter=city>\n${city}\n</parameter>\n</function>\n</tool_call>`
const thoughts = (trip) => [`Trip ${trip} needs two forecasts.\n\nI ask for both.`, `Trip ${trip} might go on to Köln.`]
const answer = (trip) => `Trip ${trip} will be sunny.`
/** The latest prompt of each trip. */
const prompts = new Map()
const streamed = new Set()

function turns(body) {
  const prompt = renderPrompt(body)
  const trip = /Plan trip ([\w-]+)/.exec(prompt)?.[1]
  prompts.set(trip, prompt)
  if (body.stream) streamed.add(trip)
  const [first, second] = thoughts(trip)
  if (prompt.includes('Sunny in Köln')) return { text: `That is all.\n</think>\n\n${answer(trip)}` }
  if (prompt.includes('Sunny in')) return { text: `${second}\n</think>\n\nOne more.\n\n${call('Köln')}` }
  return { text: `${first}\n</think>\n\n${call('Oslo')}\n${call('Rome')}` }
}

/** Whether the text has each piece just once, and in this order. */
function shows(text, pieces) {
  const places = pieces.map((piece) => (text.split(piece).length === 2 ? text.indexOf(piece) : Number.NaN))
  return places.every((place, at) => place > (places[at - 1] ?? -1))
}

function outcomeOf(run) {
  if (run.error) return run.error.includes('--store') && run.error.includes(REFUSED[run.client]) ? 'refused' : run.error
  if (run.answer !== answer(run.trip)) return `answered ${JSON.stringify(run.answer)}`
  if (streamed.has(run.trip) !== run.stream) return `was asked with stream: ${!run.stream}`
  const prompt = prompts.get(run.trip)
  const start = ['The weather in a city.', 'You plan trips.', `Plan trip ${run.trip}`]
  const one = [call('Oslo'), call('Rome'), 'Sunny in Oslo.', 'Sunny in Rome.']
  const two = ['One more.', call('Köln'), 'Sunny in Köln.']
  const [first, second] = thoughts(run.trip).map((thought) => `<think>\n${thought}\n</think>`)
  if (!shows(prompt, [...start, ...one, ...two])) return `prompted ${JSON.stringify(prompt.slice(-900))}`
  return shows(prompt, [...start, first, ...one, second, ...two]) ? 'whole' : 'no reasoning'
}

function expectedOf({ client, server }) {
  if (server !== 'none') return 'whole'
  if (client in REFUSED) return 'refused'
  return FORGETFUL.includes(client) ? 'no reasoning' : 'whole'
}

async function urlOf(server) {
  // To close an idle connection would race with a client that is about to use it.
  server.keepAliveTimeout = 0
  await once(server, 'listening')
  return `http://127.0.0.1:${server.address().port}`
}

/** Sends each request to the other replica than the last one with its user agent. */
function balancer(replicas) {
  const counts = new Map()
  return createServer((incoming, outgoing) => {
    const { method, headers, url } = incoming
    const count = (counts.get(headers['user-agent']) ?? 0) + 1
    counts.set(headers['user-agent'], count)
    const onReply = (reply) => reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers))
    incoming.pipe(request(replicas[count % 2].url + url, { method, headers }, onReply))
  }).listen(0, '127.0.0.1')
}

/** The fake engine gives every completion one id, and LangChain takes two messages with one id for the same. */
async function withOwnId(answering) {
  const response = await answering
  const id = `chatcmpl-${crypto.randomUUID()}`
  const transform = (bytes, controller) =>
    controller.enqueue(
      Buffer.from(
        Buffer.from(bytes)
          .toString()
          .replace(/chatcmpl-\w{8}(?=")/g, id),
      ),
    )
  return new Response(response.body.pipeThrough(new TransformStream({ transform })), response)
}

const fake = createFakeEngine({ model: 'Qwen/Qwen3.8-27B', chatTemplate, turns, prompt: renderPrompt })
const upstream = await urlOf(
  serve({ fetch: (request) => withOwnId(fake.fetch(request)), hostname: '127.0.0.1', port: 0 }),
)
const valkey = await startValkey(valkeyPrograms)
const proxies = []
for (const store of [[], ['--store', 'memory'], ['--store', valkey.url], ['--store', valkey.url]])
  proxies.push(await startProxy(upstream, store))
const servers = { none: proxies[0].url, memory: proxies[1].url, valkey: await urlOf(balancer(proxies.slice(2))) }

const runs = []
const faults = []
await Promise.all(
  commands.map(async (command) => {
    const child = spawn('sh', ['-c', `exec ${command} "$0"`, JSON.stringify(servers)], {
      stdio: ['ignore', 'pipe', 'inherit'],
    })
    const exited = once(child, 'exit')
    const before = runs.length
    for await (const line of createInterface(child.stdout)) runs.push(JSON.parse(line))
    if ((await exited)[0] !== 0 || runs.length === before) faults.push(`${command} failed.`)
  }),
)

const table = {}
for (const run of runs.sort((a, b) => a.client.localeCompare(b.client))) {
  const [outcome, expected] = [outcomeOf(run), expectedOf(run)]
  const column = run.server + (run.stream ? ', streamed' : '')
  table[run.client] = { ...table[run.client], [column]: outcome.slice(0, 12) }
  if (outcome !== expected) faults.push(`${run.client} (${column}): expected ${expected}, got ${outcome}`)
}
for (const { log } of proxies) faults.push(...log.split('\n').filter((line) => /"level":[45]0/.test(line)))
console.table(table)
console.log([...faults, `${runs.length} tool loops, ${faults.length} faults`].join('\n'))
process.exit(faults.length > 0 ? 1 : 0)
