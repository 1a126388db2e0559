import { connect } from 'node:net'
import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib'
import { expect, onTestFinished, test, vi } from 'vitest'
import { Memory } from '../../src/server/memory.ts'
import { bodies, listen, model, paths, proxyTo, question, setUp } from './helpers.ts'

const CHAT = '/v1/chat/completions'
const MiB = 2 ** 20
const plain = JSON.stringify(bodies[CHAT])
const sized = (size) => ({ messages: [{ role: 'user', content: 'x'.repeat(size) }] })
const outcome = async (response) => [response.status, (await response.json()).error?.message]

test('large requests take turns, and small ones go on', async () => {
  const held = []
  const intercept = async (path, body) => {
    if (path === CHAT && body.messages[0].content.length > MiB) await new Promise((resolve) => held.push(resolve))
  }
  const { post } = await setUp({ intercept }, { maxBodySize: 4 * MiB, maxBytesInFlight: 4 * MiB })
  const large = [1, 2, 3].map(() => post(CHAT, sized(3 * MiB)))
  for (const turn of [1, 2, 3]) {
    await vi.waitFor(() => expect(held.length).toBe(turn), 10_000)
    expect((await post(CHAT)).status).toBe(200)
    expect(held.length).toBe(turn)
    held.at(-1)()
  }
  expect((await Promise.all(large)).map(({ status }) => status)).toEqual([200, 200, 200])
}, 30_000)

test('more than can wait get a 503, and every way that a request ends frees its room', async () => {
  const turns = [{ text: 'Hm', failure: { kind: 'stall' } }, { text: 'Yes.' }, { failure: { kind: 'status' } }]
  const { post } = await setUp({ turns }, { maxBodySize: 2 * MiB, maxBytesInFlight: 2 * MiB })
  const large = sized(1.9 * MiB)
  const stream = await post(CHAT, { ...large, stream: true })
  const waiting = Array.from({ length: 6 }, () => post(CHAT, { ...large, n: 0 }))
  const refused = await Promise.race(waiting)
  expect([await outcome(refused), refused.headers.get('retry-after')]).toEqual([
    [503, expect.stringContaining('--max-bytes-in-flight')],
    '1',
  ])
  await stream.body.cancel()
  expect((await Promise.all(waiting)).map(({ status }) => status)).toContain(400)
  expect((await post(CHAT, large)).status).toBe(200)
  expect((await post(CHAT, large)).status).toBe(500)
  expect((await post(CHAT, { ...large, n: 0 })).status).toBe(400)
}, 30_000)

test('a length that is only promised takes no room', async () => {
  const { post, url } = await setUp({}, { maxBodySize: 2 * MiB, maxBytesInFlight: 2 * MiB })
  for (let count = 0; count < 8; count++) {
    const socket = connect(Number(new URL(url).port), '127.0.0.1')
    socket.write(`POST ${CHAT} HTTP/1.1\r\nhost: localhost\r\ncontent-length: ${2 * MiB}\r\n\r\n{`)
    onTestFinished(() => void socket.destroy())
  }
  await sleep(50)
  expect((await post(CHAT, sized(1.9 * MiB))).status).toBe(200)
})

test.each([
  ['content-length: 4000', '', ''],
  ['transfer-encoding: chunked', 'fa0\r\n', '\r\n0\r\n\r\n'],
])('a slow client that is refused for %s keeps its connection', async (header, opening, closing) => {
  const { url } = await setUp({}, { maxBodySize: 1000 })
  const socket = connect(Number(new URL(url).port), '127.0.0.1')
  const answers = text(socket)
  socket.write(`POST ${CHAT} HTTP/1.1\r\nhost: localhost\r\n${header}\r\n\r\n${opening}${' '.repeat(2000)}`)
  await sleep(800)
  socket.write(`${' '.repeat(2000)}${closing}GET /health HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\n\r\n`)
  expect((await answers).match(/HTTP\/1.1 \d+/g)).toEqual(['HTTP/1.1 413', 'HTTP/1.1 200'])
})

test('a slow upload gives way, and a wait ends in a 503', async () => {
  vi.useFakeTimers()
  onTestFinished(() => void vi.useRealTimers())
  const memory = new Memory(2 * MiB, 2 * MiB)
  const upload = () => {
    const buffer = memory.buffer()
    buffer.add(new Uint8Array(2 * MiB))
    return buffer
  }
  const slow = [upload(), upload(), upload(), upload()]
  expect(upload().end).toThrow('in flight')
  vi.advanceTimersByTime(6000)
  expect(upload().end().length).toBe(2 * MiB)
  expect(slow[0].end).toThrow('in flight')
  expect(slow[1].end().length).toBe(2 * MiB)

  const { signal } = new AbortController()
  await memory.admit(2 * MiB, signal)
  const waiting = memory.admit(2 * MiB, signal)
  vi.advanceTimersByTime(30_000)
  await expect(waiting).rejects.toMatchObject({ status: 503 })
})

test('a body that would swell when parsed gets a 413, and the same characters as text do not', async () => {
  const { post } = await setUp()
  const items = '{},'.repeat(1_100_000)
  const body = `${plain.slice(0, -1)},"metadata":[${items}1]}`
  expect(await outcome(await post(CHAT, {}, { body }))).toEqual([413, expect.stringContaining('JSON values')])
  expect((await post(CHAT, { user: `"${items}` })).status).toBe(200)
}, 20_000)

test.each([
  ['long', `{"choices":[{"text":"${'x'.repeat(10 * MiB)}"}]}`],
  ['swelling', `{"choices":[${'{},'.repeat(300_000)}{}]}`],
])('a whole response that is too %s costs only its request', async (_, answer) => {
  const { url } = await listen((request, response) => response.end(request.method === 'POST' ? answer : '{}'))
  const { post } = await proxyTo(url, { maxBodySize: MiB, maxBytesInFlight: MiB })
  expect(await outcome(await post('/v1/completions'))).toEqual([502, expect.stringContaining('Ask for a stream')])
})

test('so does one that is gathered from a stream, to watch for a stop string', async () => {
  const turns = [{ chunks: Array(11).fill('x'.repeat(MiB)) }]
  const { post } = await setUp({ turns }, { maxBodySize: MiB, maxBytesInFlight: MiB })
  expect(await outcome(await post(CHAT, { stop: 'END' }))).toEqual([502, expect.stringContaining('Ask for a stream')])
}, 20_000)

test.each([...paths, '/v1/messages/count_tokens'])('%s refuses a name that is too long', async (path) => {
  const { post, engine } = await setUp()
  const response = await post(path, { messages: [question], model: 'm'.repeat(1025) })
  expect(await outcome(response)).toEqual([400, expect.stringMatching(/^model: .{0,50}1024 characters/)])
  expect(engine.requests).toEqual([])
})

test("a tool's name has the same limit", async () => {
  const { post } = await setUp()
  const tools = [{ name: 'f'.repeat(1025), input_schema: { type: 'object' } }]
  expect(await outcome(await post('/v1/messages', { tools }))).toEqual([
    400,
    expect.stringMatching(/^tools\[0\]\.name: /),
  ])
})

test.each([
  ['GZIP', gzipSync(plain), 200, undefined],
  ['deflate', deflateSync(plain), 200, undefined],
  ['br', brotliCompressSync(plain), 200, undefined],
  ['gzip', gzipSync(plain + ' '.repeat(100_000)), 413, '1000 bytes'],
  ['gzip', gzipSync(plain).subarray(0, 30), 400, 'not valid gzip'],
  ['identity', gzipSync(plain), 400, 'Content-Encoding: gzip'],
  ['zstd', plain, 415, 'zstd'],
])('a body in %s is decoded within the limit, or the cause is named (%#)', async (encoding, body, status, words) => {
  const { post } = await setUp({}, { maxBodySize: 1000 })
  const response = await post(CHAT, {}, { body, headers: { 'content-encoding': encoding } })
  expect(await outcome(response)).toEqual([status, words && expect.stringContaining(words)])
})

const ID = '1234567890123456789'
const schema = `{"type":"object","properties":{"id":{"type":"integer","enum":[${ID}]}}}`
const used = `{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"f","input":{"id":${ID}}}]}`
const result = '{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":"Done."}]}'
const asked = JSON.stringify(question)

test.each([
  [CHAT, `"messages":[${asked}],"seed":9223372036854775807`, '"seed":9223372036854775807'],
  ['/v1/completions', '"prompt":"Hi","seed":-9223372036854775807', '"seed":-9223372036854775807'],
  [
    CHAT,
    `"messages":[${asked}],"tools":[{"type":"function","function":{"name":"f","parameters":${schema}}}]`,
    `[${ID}]`,
  ],
  ['/v1/responses', `"input":"Hi","tools":[{"type":"function","name":"f","parameters":${schema}}]`, `[${ID}]`],
  ['/v1/messages', `"max_tokens":9,"messages":[${asked},${used},${result}]`, ID],
])('%s gives the engine the digits of a large integer (%#)', async (path, fields, digits) => {
  const sent = []
  const { url } = await listen(async (request, response) => {
    if (!request.url.endsWith('completions')) return response.writeHead(404).end()
    sent.push(await text(request))
    response.end('{"choices":[{"text":"Hi","message":{"content":"Hi"}}]}')
  })
  const response = await (await proxyTo(url)).post(path, {}, { body: `{"model":"${model}",${fields}}` })
  expect([response.status, sent]).toEqual([200, [expect.stringContaining(digits)]])
})
