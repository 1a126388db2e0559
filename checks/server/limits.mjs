/** A request just under the default limit of 64 MiB and one just over, on each route, with the proxy's heap capped. */
import assert from 'node:assert/strict'
import { disconnect, MODEL, post, routes, startEngine, Tally } from './load.mjs'
import { BIN, startNode } from './processes.mjs'

const LIMIT = 64 * 2 ** 20
const HEAP_MB = 384
const engine = await startEngine()
const proxy = await startNode([`--max-old-space-size=${HEAP_MB}`, BIN, 'serve', '--upstream', engine.url])

/** The bulk is the message's text, so that it goes all the way to the engine. */
function bodyOf(path, size) {
  const spell = (padding) =>
    JSON.stringify({ model: MODEL, ...routes[path].ask(JSON.stringify({ name: 'big', frames: 1, padding })) })
  return spell('x'.repeat(size - spell('').length))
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
console.log(`limits: with a ${HEAP_MB} MB heap, 64 MiB is served, a byte more gets a 413, and other streams go on`)
await disconnect()
assert.equal(await proxy.stop(), 0)
await engine.stop()
