/** Two replicas behind nginx, set up by examples/nginx.conf, serve tool loops while each in turn is restarted. */
import assert from 'node:assert/strict'
import { once } from 'node:events'
import { chmodSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { serve } from '@hono/node-server'
import OpenAI from 'openai'
import { joinChunks } from 'unbraid'
import { createFakeEngine } from 'unbraid/replay'
import { freePort, start, startProxy } from './processes.mjs'

const model = 'Qwen/Qwen3-8B'
const tools = [{ type: 'function', function: { name: 'look_up', parameters: { type: 'object' } } }]

/** It calls a tool with the question, and then answers with the reasoning that came back in the history. */
function turns({ messages: [question, assistant] }) {
  if (assistant) return { text: `<think>\nDone.\n</think>\n\n${assistant.reasoning_content}` }
  const call = JSON.stringify({ name: 'look_up', arguments: { q: question.content } })
  return { text: `<think>\nAbout ${question.content}\n</think>\n\n<tool_call>\n${call}\n</tool_call>` }
}

const fake = createFakeEngine({ model, turns, pace: 10 })
const engine = serve({ fetch: (request) => fake.fetch(request), hostname: '127.0.0.1', port: 0 })
await once(engine, 'listening')
const upstream = `http://127.0.0.1:${engine.address().port}`
const replicas = [await startProxy(upstream), await startProxy(upstream)]

const folder = mkdtempSync(join(tmpdir(), 'unbraid-nginx-'))
chmodSync(folder, 0o755)
const ports = { 8080: await freePort(), 8081: replicas[0].port, 8082: replicas[1].port }
const config = readFileSync('examples/nginx.conf', 'utf8').replace(/808[012]/g, (port) => ports[port])
writeFileSync(join(folder, 'nginx.conf'), config)
const nginx = await start(
  process.argv[2] ?? 'nginx',
  ['-e', 'stderr', '-p', folder, '-c', join(folder, 'nginx.conf')],
  ports[8080],
)

const client = new OpenAI({ baseURL: `${nginx.url}/v1`, apiKey: 'none', maxRetries: 0 })
let loops = 0
let restarting = true

async function keepLooping() {
  while (restarting) {
    const q = `question ${loops++}`
    const messages = [{ role: 'user', content: q }]
    const first = await joinChunks(await client.chat.completions.create({ model, messages, tools, stream: true }))
    assert.deepEqual(JSON.parse(first.tool_calls[0].function.arguments), { q })
    messages.push(first, { role: 'tool', tool_call_id: first.tool_calls[0].id, content: 'found' })
    const second = await client.chat.completions.create({ model, messages, tools })
    assert.equal(second.choices[0].message.content, `About ${q}`)
  }
}

async function openStreams({ url }) {
  return Number(/^unbraid_open_streams (\d+)/m.exec(await (await fetch(`${url}/metrics`)).text())[1])
}

async function restartEach() {
  for (const at of [0, 1, 0, 1]) {
    await sleep(500)
    while ((await openStreams(replicas[at])) === 0) await sleep(10)
    assert.equal(await replicas[at].stop(), 0)
    replicas[at] = await startProxy(upstream, [], replicas[at].port)
  }
  restarting = false
}

await Promise.all([restartEach(), ...Array.from({ length: 16 }, keepLooping)])
await Promise.all([nginx, ...replicas].map((program) => program.stop()))
engine.close()
rmSync(folder, { recursive: true })
console.log(`nginx: ${loops} tool loops through 4 restarts with streams open, and no failed request`)
