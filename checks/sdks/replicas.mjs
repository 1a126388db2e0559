/** replicas.mjs VALKEY_BIN: two replicas share a real Valkey, also while it is slow, full, frozen or restarted. */
import assert from 'node:assert/strict'
import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import Anthropic from '@anthropic-ai/sdk'
import { serve } from '@hono/node-server'
import OpenAI from 'openai'
import { createFakeEngine } from 'unbraid/replay'
import { startProxy } from '../server/processes.mjs'
import { PASSWORD, startValkey } from './valkey.mjs'

const model = 'Qwen/Qwen3-8B'
const apiKey = 'key-of-the-client'
const user = (content) => ({ role: 'user', content })

/** It says how many messages and how many thoughts it was shown. */
function turns({ messages }) {
  const thoughts = messages.filter((message) => message.reasoning_content).length
  return { text: `<think>\nI count.\n</think>\n\n${messages.length} ${thoughts}` }
}

const fake = createFakeEngine({ model, turns, keepRequests: 1 })
const engine = serve({ fetch: (request) => fake.fetch(request), hostname: '127.0.0.1', port: 0 })
await once(engine, 'listening')
let valkey = await startValkey(process.argv[2])
const started = []

async function replica(store, ...flags) {
  const proxy = await startProxy(`http://127.0.0.1:${engine.address().port}`, ['--store', store, ...flags])
  const openai = new OpenAI({ baseURL: `${proxy.url}/v1`, apiKey, maxRetries: 0 })
  const anthropic = new Anthropic({ baseURL: proxy.url, apiKey, maxRetries: 0 })
  const ask = (previous, input = 'Hi', client = openai) =>
    client.responses.create({ model, input, previous_response_id: previous?.id })
  started.push(proxy)
  return Object.assign(proxy, { openai, anthropic, ask })
}
const [a, b] = [await replica(valkey.url), await replica(valkey.url.replace('redis', 'valkey'))]
const GONE = { status: 400, code: 'previous_response_not_found' }
const DOWN = { status: 503, code: 'store-unavailable' }

async function check(claim, run) {
  console.log([`ok  ${claim}`, (await run()) ?? []].flat().join(': '))
}

/** Reads a stream no further than the first event that shows its end. */
async function until(isEnd, stream) {
  const events = []
  for await (const event of await stream) if (events.push(event) && isEnd(event)) return events
  assert.fail('The stream had no end.')
}

await check('a reply is kept before its end is seen, though writes are slow', async () => {
  async function slowly(ask) {
    await valkey.cli('client', 'pause', '400', 'write')
    const reply = await ask()
    // Unlike the proxy's reads, which renew an entry, this is not paused.
    assert.notEqual(await valkey.cli('dbsize'), '0')
    return reply
  }
  const stream = true
  const [{ response }] = await slowly(() =>
    until(({ type }) => type === 'response.completed', a.openai.responses.create({ model, input: 'Hi', stream })),
  )
  assert.equal((await b.ask(response)).output_text, '3 1')
  await valkey.cli('flushall')

  const asked = { model, max_tokens: 100, messages: [user('Hi')] }
  const creating = () => a.anthropic.beta.messages.create({ ...asked, thread: { type: 'create' }, stream })
  const [{ message }] = await slowly(() => until(({ type }) => type === 'message_delta', creating()))
  const thread = { type: 'continue', previous_message_id: message.id }
  assert.equal((await b.anthropic.beta.messages.create({ ...asked, thread })).content.at(-1).text, '3 1')
  await valkey.cli('flushall')

  await slowly(() =>
    until(({ choices }) => choices[0].finish_reason, a.openai.chat.completions.create({ ...asked, stream })),
  )
  const messages = [user('Hi'), { role: 'assistant', content: '1 0' }, user('Hi')]
  assert.equal((await b.openai.chat.completions.create({ model, messages })).choices[0].message.content, '3 1')
  await valkey.cli('flushall')

  assert.equal((await b.ask(await slowly(() => a.ask()))).output_text, '3 1')
})

await check('another key sees nothing, and a deletion holds for both replicas', async () => {
  const one = await a.ask()
  await assert.rejects(b.ask(one, 'Hi', b.openai.withOptions({ apiKey: 'another' })), GONE)
  await b.openai.responses.delete(one.id)
  await assert.rejects(a.ask(one), GONE)
  assert.ok(!(await valkey.cli('keys', '*')).includes(apiKey))
})

await check('every entry expires, and a conversation in use does not', async () => {
  assert.match(await valkey.cli('info', 'keyspace'), /keys=(\d+),expires=\1,/)
  await valkey.cli('flushall')
  const brief = await replica(valkey.url, '--store-ttl', '3')
  let last = await brief.ask()
  for (let turn = 0; turn < 4; turn++) last = await sleep(1000).then(() => brief.ask(last))
  assert.equal(last.output_text, '9 4')
  await sleep(3100)
  await assert.rejects(brief.ask(last), GONE)
  assert.equal(await valkey.cli('keys', '*'), '')
})

for (const chains of [true, false]) {
  await check(`space grows in step with a conversation that is ${chains ? 'chained' : 'sent whole'}`, async () => {
    const used = async () => Number(/used_memory_dataset:(\d+)/.exec(await valkey.cli('info', 'memory'))[1])
    await valkey.cli('flushall', 'sync')
    const sizes = [await used()]
    const input = []
    let last
    for (let turn = 1; turn <= 200; turn++) {
      input.push(user(`${turn} `.padEnd(2000, 'x')))
      last = await (turn % 2 ? a : b).ask(...(chains ? [last, input.slice(-1)] : [undefined, input]))
      input.push(...last.output)
      if (turn % 100 === 0) sizes.push(await used())
    }
    assert.equal(last.output_text, '399 199')
    const [first, second] = [sizes[1] - sizes[0], sizes[2] - sizes[1]]
    // Were it quadratic, the second would be three times the first.
    assert.ok(second < 1.5 * first, `${first} bytes, then ${second}`)
    return `100 turns of 2 KB took ${Math.round(first / 1000)} KB, and the next 100 ${Math.round(second / 1000)} KB`
  })
}

await check('a conversation that has lost a message is refused, not shortened', async () => {
  await valkey.cli('flushall')
  const two = await b.ask(await a.ask(undefined, 'Forget me'))
  for (const key of (await valkey.cli('keys', '*')).split('\n'))
    if ((await valkey.cli('get', key)).includes('Forget me')) await valkey.cli('del', key)
  await assert.rejects(a.ask(two), GONE)
})

await check('a full store costs no reply', async () => {
  await valkey.cli('config', 'set', 'maxmemory', '1')
  const one = await a.ask()
  await valkey.cli('config', 'set', 'maxmemory', '0')
  await assert.rejects(b.ask(one), GONE)
  assert.match(a.log, /The store fails \(OOM\)/)
})

async function recovered(proxy) {
  for (let tries = 0; tries < 200; tries++) {
    const { status } = await proxy.openai.responses.retrieve('resp_0').catch((error) => error)
    if (status === 404) return
    await sleep(50)
  }
  assert.fail('The replica did not connect again.')
}

await check('a frozen store is given up on, and used again when it thaws', async () => {
  const one = await a.ask()
  valkey.child.kill('SIGSTOP')
  await assert.rejects(b.ask(one), DOWN)
  assert.equal((await b.ask()).output_text, '1 0')
  valkey.child.kill('SIGCONT')
  await recovered(b)
  assert.equal((await b.ask(one)).output_text, '3 1')
})

await check('a thread outlives a restart of the store', async () => {
  const one = await a.ask()
  const thread = a.anthropic.beta.messages.thread({ model, max_tokens: 100 })
  const say = async () => (await thread.send(user('Hi'))).content.at(-1).text
  assert.equal(await say(), '1 0')
  await valkey.stop()
  await assert.rejects(b.ask(one), DOWN)
  assert.equal(await say(), '3 1')
  valkey = await startValkey(process.argv[2], valkey.port)
  await Promise.all([a, b].map(recovered))
  await assert.rejects(b.ask(one), GONE)
  assert.deepEqual([await say(), await say()], ['5 2', '7 3'])
})

await check('a wrong password is named, and no password is logged', async () => {
  const refused = await replica(valkey.url.replace('42', '43'))
  await assert.rejects(refused.ask(await a.ask()), DOWN)
  assert.match(refused.log, /The store fails \(WRONGPASS\)/)
  for (const { log } of started) assert.ok(!log.includes(/\w{6}/.exec(PASSWORD)[0]), log)
})

await check('every replica ends cleanly', async () => {
  for (const proxy of started) assert.equal(await proxy.stop(), 0)
})
process.exit(0)
