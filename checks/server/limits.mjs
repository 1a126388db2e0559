/** With the proxy's heap capped: bodies at the limit of 64 MiB, several at once, and some that swell when parsed. */
import assert from 'node:assert/strict'
import { disconnect, MODEL, post, routes, startEngine, Tally } from './load.mjs'
import { BIN, startNode } from './processes.mjs'

const LIMIT = 64 * 2 ** 20
const HEAP_MB = 384
const engine = await startEngine()
const proxy = await startNode([`--max-old-space-size=${HEAP_MB}`, BIN, 'serve', '--upstream', engine.url])
process.on('exit', (status) => status && console.error(proxy.log.slice(-3000)))

/** The bulk is the message's text, so that it goes all the way to the engine. */
function bodyOf(path, size, { text = '', extra = '' } = {}) {
  const ask = (padding) => routes[path].ask(JSON.stringify({ name: 'big', frames: 1, padding: text + padding }))
  const spell = (padding) => `{${extra}${JSON.stringify({ model: MODEL, ...ask(padding) }).slice(1)}`
  return spell('x'.repeat(size - Buffer.byteLength(spell(''))))
}

for (const path of Object.keys(routes)) {
  const order = { name: 'bystander', frames: 100, every: 20 }
  const bystander = new Tally(order.name)
  const standing = bystander.read((await post(proxy.url, path, order)).body, routes[path])

  const under = await fetch(proxy.url + path, { method: 'POST', body: bodyOf(path, LIMIT) })
  assert.match(routes[path].whole(await under.json()), /^big\.0@/)
  const body = bodyOf(path, LIMIT + 1)
  for (const init of [{ body }, { body: new Blob([body]).stream(), duplex: 'half' }]) {
    const over = await fetch(proxy.url + path, { method: 'POST', ...init })
    assert.deepEqual([over.status, (await over.json()).error.message.includes(LIMIT)], [413, true])
  }
  await standing
  assert.deepEqual([bystander.words, bystander.finished], [order.frames, true])
}

async function statusOf(path, body) {
  const response = await fetch(proxy.url + path, { method: 'POST', body })
  await response.text()
  return response.status
}

// One character beyond Latin-1 doubles a string's size, and a large integer has the body read twice.
for (const variant of [{}, { text: '€' }, { text: '€', extra: '"seed":9223372036854775807,' }]) {
  const path = '/v1/chat/completions'
  const body = Buffer.from(bodyOf(path, 61 * 2 ** 20, variant))
  const statuses = await Promise.all(Array.from({ length: 6 }, () => statusOf(path, body)))
  assert.ok(statuses.every((status) => status === 200 || status === 503))
  assert.ok(statuses.filter((status) => status === 200).length >= 3, `Too few were served: ${statuses}`)
}

// The bulk of this is in texts that are too short to be read apart.
const texts = `"seed":9223372036854775807,"metadata":[${Array(66_000).fill(`"€${'x'.repeat(900)}"`)}],`
assert.equal(
  await statusOf('/v1/chat/completions', bodyOf('/v1/chat/completions', 61 * 2 ** 20, { extra: texts })),
  200,
)

// These are valid, so they are also written for the engine.
const many = (spell) => Array.from({ length: 500_000 }, (_, at) => spell(at))
for (const value of [`{${many((at) => `"k${at}":0`)}}`, `${'['.repeat(100)}${many(() => '"x"')}${']'.repeat(100)}`]) {
  const path = '/v1/chat/completions'
  assert.equal(await statusOf(path, bodyOf(path, 7 * 2 ** 20, { extra: `"metadata":${value},` })), 200)
}

for (const path of Object.keys(routes)) {
  for (const item of ['{}', '1']) {
    for (const count of [100_000, 300_000, 650_000, 9_000_000]) {
      const list = `[${Array(count).fill(item)}]`
      const field = { '/v1/responses': 'input', '/v1/completions': 'stop' }[path] ?? 'messages'
      const status = await statusOf(path, `{"model":"${MODEL}","max_tokens":1,"${field}":${list}}`)
      assert.ok(status === 400 || status === 413, `${count} of ${item} got ${status} on ${path}`)
    }
  }
}
console.log(`limits: with a ${HEAP_MB} MB heap, 64 MiB is served, and no number or shape of bodies ends the process`)
await disconnect()
assert.equal(await proxy.stop(), 0)
await engine.stop()
