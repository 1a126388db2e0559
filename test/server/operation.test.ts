import { once } from 'node:events'
import { connect } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import { Hono } from 'hono'
import { describe, expect, test, vi } from 'vitest'
import { engineFrames, fakeEngineNames } from '../../src/fake-engine/index.ts'
import { defineFormat, resolveFormat } from '../../src/index.ts'
import { createApp } from '../../src/server/index.ts'
import {
  answering,
  bodies,
  call,
  fakeEngine,
  host,
  listen,
  model,
  paths,
  proxyTo,
  setUp,
  thought,
  tools,
} from './helpers.ts'

const CHAT = '/v1/chat/completions'
const stream = true
const FINISHED = /"finish_reason":"|response\.completed|message_stop/

/** The error's message, once its shape has been checked against the route's api. */
async function errorOf(response, path, status) {
  const body = await response.json()
  expect([response.status, body.type, typeof body.error.type]).toEqual([
    status,
    path === '/v1/messages' ? 'error' : undefined,
    'string',
  ])
  return body.error.message
}

/** Reads a stream until its text matches. */
async function readUntil(response, pattern) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader()
  let text = ''
  while (!pattern.test(text)) {
    const { done, value } = await reader.read()
    if (done) throw new Error(`The stream ended with no ${pattern}: ${text}`)
    text += value
  }
  return reader
}

/** An engine that answers every generation with `respond`, and has no other route. */
const rawEngine = (respond) =>
  listen((request, response) =>
    request.url.endsWith('completions') ? respond(response) : response.writeHead(404).end(),
  )

describe.each(paths)('%s', (path) => {
  test('refuses a malformed body, naming the field', async () => {
    const { post, engine } = await setUp()
    expect(await errorOf(await post(path, {}, { body: '{"model":' }), path, 400)).toContain('not valid JSON')
    for (const body of ['', 'null', '[]', '7']) await errorOf(await post(path, {}, { body }), path, 400)
    expect(await errorOf(await post(path, { stream: 'yes' }), path, 400)).toContain('stream')
    expect(engine.sent()).toEqual([])
  })

  test('takes a body just under the limit and refuses one just over, with a length or in chunks', async () => {
    const { post } = await setUp({}, { maxBodySize: 1000 })
    const json = JSON.stringify(bodies[path])
    const sized = (size) => json + ' '.repeat(size - Buffer.byteLength(json))
    for (const send of [(body) => ({ body }), (body) => ({ body: new Blob([body]).stream(), duplex: 'half' })]) {
      expect((await post(path, {}, send(sized(1000)))).status).toBe(200)
      expect(await errorOf(await post(path, {}, send(sized(1001))), path, 413)).toContain('1000 bytes')
    }
  })

  test.each([true, false])("keeps an engine's status, words and retry-after, with stream %s", async (stream) => {
    const busy = () => Response.json({ error: { message: 'Busy.' } }, { status: 429, headers: { 'retry-after': '3' } })
    const { post } = await setUp({ intercept: (asked) => (asked.endsWith('completions') ? busy() : undefined) })
    const response = await post(path, { stream })
    expect([await errorOf(response, path, 429), response.headers.get('retry-after')]).toEqual(['Busy.', '3'])
  })

  test.each([
    ['hangs up', (response) => response.destroy()],
    ['sends a web page', (response) => response.end('<html>')],
    ['redirects', (response) => response.writeHead(307, { location: '/elsewhere' }).end()],
    ['sends an error as an answer', (response) => response.end('{"error":{"message":"No"}}')],
  ])('gives 502 if the engine %s', async (_, respond) => {
    const { post } = await proxyTo((await rawEngine(respond)).url)
    await errorOf(await post(path), path, 502)
  })

  test.each(['error', 'garbage', 'end', 'reset'])(
    'ends in an error event after an engine fails in a call: %s',
    async (kind) => {
      const turns = [{ chunks: ['So far.\n', call.slice(0, -20)], failure: { kind } }]
      const { post, metrics } = await setUp({ turns, pace: 5 })
      const text = await (await post(path, { stream, ...(path === CHAT && { tools }) })).text()
      expect(text).toMatch(/So far\.[\s\S]*"error"/)
      expect(text).not.toMatch(FINISHED)
      expect(await metrics()).toMatch(/^unbraid_stream_errors_total\{code="[\w-]+"\} 1$/m)
    },
  )

  test("keeps a silent stream alive, and aborts the engine's request when the client hangs up", async () => {
    const { post, engine, metrics } = await setUp(
      { turns: [{ text: 'Hm', failure: { kind: 'stall' } }] },
      { keepAlive: 0.04 },
    )
    const alive = { '/v1/messages': /Hm[\s\S]*event: ping/, '/v1/responses': /Hm[\s\S]*response\.in_progress/ }
    const reader = await readUntil(await post(path, { stream }), alive[path] ?? /Hm[\s\S]*: keep-alive/)
    expect(await metrics()).toContain('unbraid_open_streams 1')
    await reader.cancel()
    await vi.waitFor(() => expect(engine.generations()[0].cancelled).toBe(true))
    expect(await metrics()).toContain('unbraid_open_streams 0')
  })
})

test('a hang-up before the engine has answered aborts its request too', async () => {
  const client = new AbortController()
  const closed = vi.fn()
  const { url } = await rawEngine((response) => {
    response.on('close', closed)
    client.abort()
  })
  const { post, log } = await proxyTo(url)
  await expect(post(CHAT, {}, { signal: client.signal })).rejects.toThrow()
  await vi.waitFor(() => expect(closed).toHaveBeenCalled())
  expect(log).toEqual([])
})

test('a reader that stalls holds the engine back, and gets all the text when it goes on', async () => {
  const [opening, frame, ...closing] = engineFrames({ chunks: ['x'.repeat(10_000), '.'] })
  let frames = 0
  let enough = false
  const { url } = await rawEngine(async (response) => {
    response.setHeader('connection', 'close').write(opening)
    for (; !enough; frames++) if (!response.write(frame)) await once(response, 'drain')
    response.end(closing.join(''))
  })
  const response = await (await proxyTo(url)).post(CHAT, { stream })
  for (let before = -1; before < frames; await sleep(200)) before = frames
  enough = true
  const text = await response.text()
  expect(text.match(/x{100,}/g).join('').length).toBe(frames * 10_000)
  expect(text).toMatch(/\[DONE\]\n\n$/)
}, 20_000)

test('a stop string cancels the engine', async () => {
  const { post, engine } = await setUp({ turns: [{ text: 'One. END Two.', failure: { kind: 'stall' } }] })
  const text = await (await post(CHAT, { stream, stop: ['END'] })).text()
  expect([text.includes('Two'), text.includes('"finish_reason":"stop"')]).toEqual([false, true])
  await vi.waitFor(() => expect(engine.generations()[0].cancelled).toBe(true))
})

test.each(fakeEngineNames)('%s has counted its tokens by the time a stop string cancels it', async (engine) => {
  const turn = { chunks: ['One', '.', ' END', ' Two', '.'] }
  const { openai, anthropic } = await setUp({ engine, turns: [turn] }, { engine })
  const usages = async (extra) => {
    const request = { ...bodies[CHAT], stream, stream_options: { include_usage: true }, ...extra }
    const found = []
    for await (const { choices, usage } of await openai.chat.completions.create(request)) {
      if (usage) found.push([choices.length, usage.prompt_tokens, usage.completion_tokens, usage.total_tokens])
    }
    return found
  }
  expect(await usages({ stop: 'END' })).toEqual([[0, 12, 3, 15]])
  expect(await usages({ stop: 'NEVER' })).toEqual([[0, 12, 5, 17]])
  expect(await usages({ stop: 'END', n: 2 })).toEqual([[0, 12, 6, 18]])
  expect(await usages({ stop: 'END', stream_options: undefined })).toEqual([])
  const message = await anthropic.messages.stream({ ...bodies['/v1/messages'], stop_sequences: ['END'] }).finalMessage()
  expect(message).toMatchObject({ stop_reason: 'stop_sequence', usage: { input_tokens: 12, output_tokens: 3 } })
})

test.each([
  ['eos', 'stop', 'end_turn', 'completed'],
  ['EOS_TOKEN', 'stop', 'end_turn', 'completed'],
  ['stop_sequence', 'stop', 'end_turn', 'completed'],
  ['end_turn', 'stop', 'end_turn', 'completed'],
  ['function_call', 'stop', 'end_turn', 'completed'],
  ['max_tokens', 'length', 'max_tokens', 'incomplete'],
])("an engine's finish reason %s is said in each API's own words", async (finishReason, chat, messages, responses) => {
  const { post } = await setUp({ turns: [{ text: 'Hi.', finishReason }] })
  const said = {
    [CHAT]: `"finish_reason":"${chat}"`,
    '/v1/messages': `"stop_reason":"${messages}"`,
    '/v1/responses': `"status":"${responses}","error":null`,
  }
  for (const [path, words] of Object.entries(said)) {
    for (const stream of [true, false]) expect(await (await post(path, { stream })).text()).toContain(words)
  }
})

test('closing lets a stream finish, and takes no new request', async () => {
  const { post, close } = await setUp({ turns: [answering], pace: 10 })
  const response = await post(CHAT, { stream })
  const closed = close()
  await expect(post(CHAT)).rejects.toThrow()
  expect(await response.text()).toMatch(/"finish_reason":"stop"[\s\S]*\[DONE\]/)
  await closed
})

test('closing does not wait for ever on a connection that asks nothing', async () => {
  const { url, close, metrics } = await setUp()
  const socket = connect(Number(new URL(url).port), '127.0.0.1').resume()
  await once(socket, 'connect')
  await metrics()
  await expect(Promise.all([close(), once(socket, 'close')])).resolves.toEqual([undefined, [false]])
})

test.each([
  ['/v1/responses', { input: [{ role: 'user', content: [] }] }, 'input'],
  ['/v1/responses', { reasoning: { effort: 'much' } }, 'reasoning.effort'],
  ['/v1/responses', { tools: [{ type: 'function', name: 'f'.repeat(1025) }] }, 'tools[0].name'],
  ['/v1/messages', { messages: [{ role: 'user', content: [] }] }, 'messages'],
])("%s names the client's own field in refusing it (%#)", async (path, extra, field) => {
  const { post } = await setUp()
  expect((await errorOf(await post(path, extra), path, 400)).split(': ')[0]).toBe(field)
})

test('odd requests are answered, and the server lives', async () => {
  const { post, url, log } = await setUp()
  const raw = (fields) => ({ body: `${JSON.stringify(bodies[CHAT]).slice(0, -1)},${fields}}` })
  const tool = (name, schema) =>
    raw(`"tools":[{"type":"function","function":{"name":"${name}","parameters":${schema}}}]`)
  const inits = [
    [400, raw(`"metadata":${'['.repeat(100_000)}${']'.repeat(100_000)}`)],
    [400, raw('"tool_choice":"required"')],
    [400, raw('"n":0')],
    [200, tool('__proto__', '{"properties":{"__proto__":{"$ref":"#"}}}')],
    [200, raw('"__proto__":{"stream":true},"user":"\\ud83d"')],
    [200, { body: `\uFEFF${JSON.stringify(bodies[CHAT])}` }],
    [200, { body: Buffer.from(JSON.stringify(bodies[CHAT]), 'latin1') }],
  ]
  for (const [status, init] of inits) expect((await post(CHAT, {}, init)).status).toBe(status)
  expect(await errorOf(await post('/v1/responses', { previous_response_id: 'r' }), CHAT, 400)).toContain(
    'previous_response_id',
  )
  await errorOf(await fetch(`${url}/v2/nothing`), CHAT, 404)
  expect((await fetch(`${url}/health`)).status).toBe(200)
  expect(log.filter(({ code }) => code === 'internal-error')).toEqual([])
})

test("a user's format that throws costs only its own request", async () => {
  const route = () => JSON.parse('!')
  const { messages, ...harmony } = resolveFormat({ format: 'harmony' })
  const format = defineFormat({ ...harmony, id: 'faulty', messages: { ...messages, route } })
  const turns = [{ text: '<|channel|>fin', failure: { kind: 'end' } }, { text: '<|channel|>final<|message|>Hi' }]
  const { post } = await setUp({ turns, engine: 'sglang', prompt: undefined }, { format })
  for (const _ of turns) expect(await (await post(CHAT, { stream })).text()).toContain('"error"')
})

describe('credentials', () => {
  const keysSent = (engine) => [...new Set(engine.requests.map(({ headers }) => headers.get('authorization')))]

  test("the client's are forwarded, in the header that engines read", async () => {
    const { anthropic, openai, engine, url } = await setUp()
    await anthropic.messages.create(bodies['/v1/messages'])
    expect((await openai.models.list()).data).toMatchObject([{ id: model }])
    expect(await openai.models.retrieve(model)).toMatchObject({ id: model })
    expect(keysSent(engine)).toEqual(['Bearer client-key'])
    expect(url).toMatch(/^http:\/\/127\.0\.0\.1:/)
  })

  test("with keys of its own, the server checks the client's and sends the engine's", async () => {
    const { anthropic, openai, post, url, engine } = await setUp(
      {},
      { apiKey: 'client-key', upstreamKey: 'engine-key' },
    )
    for (const path of paths) {
      await errorOf(await post(path), path, 401)
      await errorOf(await post(path, {}, { headers: { authorization: 'Bearer engine-key' } }), path, 401)
    }
    expect([(await fetch(`${url}/v1/models`)).status, (await fetch(`${url}/health`)).status]).toEqual([401, 200])
    expect(engine.requests).toEqual([])
    await anthropic.messages.create(bodies['/v1/messages'])
    await openai.chat.completions.create(bodies[CHAT])
    expect(keysSent(engine)).toEqual(['Bearer engine-key'])
  })

  test('the log holds no key and no text, though diagnostics and errors quote them', async () => {
    const turns = [
      { text: '<tool_call>\n{"name": "secret", "arguments": {}}\n</tool_call>' },
      { text: 'secret', failure: { kind: 'error', message: 'secret' } },
      { failure: { kind: 'status', message: 'secret' } },
    ]
    const { post, log, metrics } = await setUp({ turns })
    const request = { messages: [{ role: 'user', content: 'secret' }], tools, stream }
    for (const _ of turns) await (await post(CHAT, request, { headers: { authorization: 'Bearer secret' } })).text()
    expect(log.length).toBeGreaterThanOrEqual(2)
    expect(JSON.stringify(log) + (await metrics())).not.toContain('secret')
    expect(await metrics()).toMatch(/unbraid_diagnostics_total\{code="[\w-]+"\} 1/)
    expect(await metrics()).toContain(`unbraid_requests_total{route="${CHAT}",status="500"} 1`)
    expect(await metrics()).toContain(`unbraid_added_latency_seconds_count{route="${CHAT}"} 3`)
  })
})

describe('createApp', () => {
  test("mounts in another app, whose middleware can change a stream's headers", async () => {
    const engine = fakeEngine({ turns: [{ text: `<think>\n${thought}`, failure: { kind: 'stall' } }] })
    const upstream = `${(await host(engine.fetch)).url}/v1/`
    const outer = new Hono().use(async (c, next) => {
      await next()
      c.header('x-outer', 'yes')
    })
    outer.route('/llm', createApp({ upstream }))
    const response = await outer.request(`/llm${CHAT}`, {
      method: 'POST',
      body: JSON.stringify({ ...bodies[CHAT], stream }),
    })
    expect(response.headers.get('x-outer')).toBe('yes')
    await (await readUntil(response, /"reasoning_content":"They/)).cancel()
    await vi.waitFor(() => expect(engine.generations()[0].cancelled).toBe(true))
  })

  test.each([
    [{ upstream: 'localhost:8000' }, 'http or https'],
    [{ upstream: 'http://me:key@127.0.0.1' }, 'no credentials'],
    [{ upstreamKey: 'k' }, '--api-key'],
    [{ apiKey: '' }, 'not empty'],
    [{ format: 'qwen9' }, 'nearest'],
    [{ models: { m: { mode: 'raw' } } }, 'mode'],
    [{ structuralTag: { scop: 'auto' } }, 'scop'],
    [{ maxBodySize: 0 }, 'maxBodySize'],
  ])('throws at once for %j', (options, words) => {
    expect(() => createApp({ upstream: 'http://127.0.0.1:8000', ...options })).toThrow(words)
  })
})
