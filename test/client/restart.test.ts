import { afterEach, describe, expect, test, vi } from 'vitest'
import { call, fakeEngine, header, host, proxyTo, tools } from '../server/helpers.ts'
import { chatWays, connect, ways } from './ways.ts'

const CHAT = '/v1/chat/completions'
const MODELS = '/v1/models'
const missing = () => new Response('Not Found', { status: 404 })
const listing = (id, root) => Response.json({ data: [{ id, root, owned_by: 'vllm' }] })
const glmCall = '<tool_call>weather<arg_key>city</arg_key><arg_value>Zürich</arg_value></tool_call>'
const mistralCall = '[TOOL_CALLS]weather[ARGS]{"city": "Zürich"}'

/** An engine that serves these weights as `ours`. */
const serving = (root, turn, intercept = undefined) => ({
  // It takes tools even in a request that is passed through.
  engine: 'sglang',
  model: 'ours',
  prompt: undefined,
  turns: [turn],
  intercept: (path, ...rest) => intercept?.(path, ...rest) ?? (path === MODELS ? listing('ours', root) : undefined),
})
const qwen = (turn = { text: call }, intercept = undefined) => serving('Qwen/Qwen2.5-7B', turn, intercept)
const glm = () => serving('zai-org/GLM-4.7', { text: `Hm.</think>${glmCall}` })
const cities = ({ calls }) => calls.map((text) => JSON.parse(text).city)
const called = async ({ ask }) => cities(await ask({ withTools: true }))
const later = (ms) => vi.setSystemTime(Date.now() + ms)

afterEach(() => vi.useRealTimers())

describe.each(ways)('through %s, another family under the same name is read rightly after', (way) => {
  const answering = (respond) => qwen(undefined, (path) => (path === CHAT ? respond() : undefined))
  const broken = () =>
    new ReadableStream({
      start: (out) => {
        out.enqueue(Buffer.from('{'))
        setTimeout(() => out.error(new Error('reset')), 5)
      },
    })

  test.each([
    ['a stream that lost its connection', qwen({ text: 'So far', failure: { kind: 'reset' } }), true],
    ['a stream that ended unfinished', qwen({ text: 'So far', failure: { kind: 'end' } }), true],
    ["a stream that ended in the engine's error", qwen({ text: 'So far', failure: { kind: 'error' } }), true],
    ['a whole response that broke off', answering(() => new Response(broken())), false],
    ['a 502', answering(() => new Response('Bad Gateway', { status: 502 })), false],
    ['a 503', answering(() => new Response('Loading', { status: 503 })), true],
    ['a 404 for its model', answering(() => new Response('The model does not exist.', { status: 404 })), false],
  ])('%s', async (_, dying, stream) => {
    const link = await connect(way, { ...dying, pace: 1 })
    await expect(link.ask({ stream })).rejects.toThrow()
    link.restart(glm())
    expect(await called(link)).toEqual(['Zürich'])
  })

  test('a silence, with no failure', async () => {
    const link = await connect(way, qwen())
    expect(await called(link)).toEqual(['Zürich'])
    link.restart(glm())
    later(4000)
    expect(await called(link)).toEqual(['Zürich'])
  })

  test('one turn whose call could not be read', async () => {
    const link = await connect(way, qwen())
    await called(link)
    link.restart(serving('mistralai/Devstral-Small-2507', { text: mistralCall }))
    expect([await called(link), await called(link)]).toEqual([[], ['Zürich']])
  })
})

test('the server probes anew once the engine has closed its connections', async () => {
  const serve = ({ intercept, ...options }, port = 0) => {
    const engine = fakeEngine(options)
    return host((request) => intercept(new URL(request.url).pathname) ?? engine.fetch(request), port)
  }
  const { url, port, close } = await serve(qwen())
  const { post } = await proxyTo(url)
  const message = async () => (await (await post(CHAT, { model: 'ours', tools })).json()).choices[0].message
  await message()
  close()
  await serve(glm(), port)
  await new Promise((resolve) => setTimeout(resolve, 50))
  expect(await message()).toMatchObject({ reasoning_content: 'Hm.', tool_calls: [{ function: { name: 'weather' } }] })
})

describe.each(chatWays)('through %s,', (way) => {
  test('a stream that was passed through untouched, and broke, brings a new probe', async () => {
    const link = await connect(way, { ...serving('mystery', { text: 'So far', failure: { kind: 'reset' } }), pace: 1 })
    await expect(link.ask({ stream: true })).rejects.toThrow()
    link.restart(glm())
    expect(await called(link)).toEqual(['Zürich'])
  })

  test('a name that the engine did not list brings a new probe, once', async () => {
    const link = await connect(way, qwen())
    await link.ask()
    link.restart({ ...glm(), intercept: (path) => (path === MODELS ? listing('next', 'zai-org/GLM-4.7') : undefined) })
    expect(cities(await link.ask({ model: 'next', withTools: true }))).toEqual(['Zürich'])
    for (const _ of [1, 2, 3]) await link.ask({ model: 'qwen3-stranger' })
    expect(link.count(MODELS)).toBe(3)
  })

  test('an engine that never pauses is asked again after a minute', async () => {
    const link = await connect(way, qwen())
    for (let seconds = 0; seconds < 70; seconds += 2) {
      await link.ask()
      later(2000)
    }
    expect(link.count(MODELS)).toBe(2)
  })

  test('a long turn is no silence', async () => {
    const link = await connect(
      way,
      qwen(undefined, (path) => void (path === CHAT && later(10_000))),
    )
    for (const _ of [1, 2, 3]) await link.ask()
    expect(link.count(MODELS)).toBe(1)
  })

  test("the engine's own parser and its missing routes are forgotten with it", async () => {
    const link = await connect(way, { prompt: undefined, turns: [{ parsedReasoning: ['Hm.'], text: 'Yes.' }] })
    for (const _ of [1, 2, 3, 4, 5]) await link.ask()
    link.intercept = (path) => (path === CHAT ? new Response('Loading', { status: 503 }) : undefined)
    await expect(link.ask()).rejects.toMatchObject({ status: 503 })
    link.restart({ prompt: `${header}<think>\n`, turns: [{ text: 'Hm.</think>Yes.' }] })
    expect(await link.ask({ stream: true })).toEqual({ reasoning: 'Hm.', content: 'Yes.', calls: [] })
    expect(link.engine.requests.map(({ path }) => path)).toContain('/tokenize')
  })

  test('a client that hangs up brings no probe', async () => {
    const link = await connect(way, qwen({ text: 'So far', failure: { kind: 'stall' } }))
    const hangUp = new AbortController()
    const body = { model: 'ours', messages: [{ role: 'user', content: 'Hi' }], stream: true }
    const response = await link.openai.chat.completions.create(body, { signal: hangUp.signal }).asResponse()
    const reading = response.text().catch(() => {})
    hangUp.abort()
    await reading
    await vi.waitFor(() => expect(link.engine.generations()[0].cancelled).toBe(true))
    link.restart(qwen())
    await link.ask()
    expect(link.count(MODELS)).toBe(1)
  })

  test.each([
    ['a 404', missing],
    ['an empty list', () => Response.json({ data: [] })],
    ['a page', () => new Response('<p>Starting</p>')],
    ['a 500', () => new Response('No', { status: 500 })],
  ])('%s on /v1/models while the engine starts is not kept', async (_, respond) => {
    const link = await connect(
      way,
      qwen(undefined, (path) => (path === MODELS ? respond() : undefined)),
    )
    expect([await called(link), await called(link)]).toEqual([[], []])
    link.restart(qwen())
    expect(await called(link)).toEqual(['Zürich'])
  })

  test('misses do not count until the engine has taken a request', async () => {
    const link = await connect(way, qwen(undefined, missing))
    for (let tries = 0; tries < 10; tries++) await expect(link.ask()).rejects.toMatchObject({ status: 404 })
    link.restart(qwen())
    expect(await called(link)).toEqual(['Zürich'])
  })

  test('a route of details that was missing at first is asked again', async () => {
    const sglang = { engine: 'sglang', model: 'ours', turns: [{ text: call }] }
    const link = await connect(way, { ...sglang, intercept: (path) => (/info/.test(path) ? missing() : undefined) })
    expect(await called(link)).toEqual([])
    link.intercept = (path) => (path === '/model_info' ? Response.json({ model_path: 'Qwen/Qwen3-8B' }) : undefined)
    expect(await called(link)).toEqual(['Zürich'])
  })

  test.each([404, 400])('a lasting %i on /v1/models is seldom asked for, but its end is noticed', async (status) => {
    const link = await connect(
      way,
      qwen({ text: 'Hi' }, (path) => (path === MODELS ? new Response('No', { status }) : undefined)),
    )
    vi.setSystemTime(Date.now())
    for (let tries = 0; tries < 30; tries++) await link.ask()
    expect(link.count(MODELS)).toBe(4)
    link.restart(qwen())
    later(2500)
    expect(await called(link)).toEqual(['Zürich'])
  })

  test('a busy engine that does not confirm its profile in time is served by the last one', async () => {
    const link = await connect(way, qwen())
    await link.ask()
    link.restart(qwen(undefined, (path) => (path === MODELS ? new Promise(() => {}) : undefined)))
    later(4000)
    expect([await called(link), await called(link)]).toEqual([['Zürich'], ['Zürich']])
    expect(link.count(MODELS)).toBe(2)
  })
})

test('a probe that timed out is made again', async () => {
  const timeout = vi.spyOn(AbortSignal, 'timeout').mockReturnValueOnce(AbortSignal.abort())
  const link = await connect(
    'createFetch',
    qwen(undefined, (_path, _body, { signal }) => signal.throwIfAborted()),
  )
  expect([await called(link), await called(link)]).toEqual([[], ['Zürich']])
  timeout.mockRestore()
})
