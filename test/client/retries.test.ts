import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { createFetch, joinChunks } from '../../src/index.ts'
import { createRecorder, replay } from '../../src/replay/index.ts'
import { scratch } from '../cli/run.ts'
import { fakeEngine, isTrial, model, parameters, question, setUp, tools } from '../server/helpers.ts'
import { connect, ways } from './ways.ts'

const call = (given, name = 'weather') => `<tool_call>\n${JSON.stringify({ name, arguments: given })}\n</tool_call>`
const [bern, oslo, wrong] = [{ city: 'Bern' }, { city: 'Oslo' }, { town: 'WRONG' }]
const saying = (...texts) => texts.map((text) => (typeof text === 'string' ? { text } : text))
const request = { model, messages: [question], tools }
const isRetry = (path, body) => path.endsWith('/completions') && !isTrial(body) && body.messages.length > 1

async function retrying(way, turns, options = {}, engine = {}) {
  const diagnostics = []
  const onDiagnostic = (diagnostic, choice) => diagnostics.push({ ...diagnostic, choice })
  const link = await connect(way, { turns: saying(...turns), ...engine }, { retries: 2, onDiagnostic, ...options })
  return Object.assign(link, { diagnostics, codes: () => diagnostics.map(({ code }) => code) })
}

describe.each(ways.flatMap((way) => [true, false].map((stream) => [way, stream])))('%s, stream: %s', (way, stream) => {
  const forced = { tool_choice: way === 'messages' ? { type: 'any' } : 'required' }
  async function ask(link, extra = {}) {
    const turn = await link.ask({ withTools: true, stream, ...extra })
    return { ...turn, calls: turn.calls.map((text) => JSON.parse(text)) }
  }

  test('the model is told what was wrong, and the client sees one turn', async () => {
    const link = await retrying(way, [
      `<think>First.</think>Looking.${call(wrong)}`,
      `<think>Oops.</think>Sorry.${call(bern)}`,
    ])
    expect(await ask(link)).toEqual({ reasoning: 'First.', content: 'Looking.', calls: [bern] })
    expect(link.codes()).toEqual(['retried'])
    const [, said, told] = link.engine.sent()[1].messages
    expect(told).toMatchObject({ role: 'tool', tool_call_id: said.tool_calls[0].id })
    expect(told.content).toContain('city is required')
  })

  test('when the tries run out, the last call arrives with its diagnostic', async () => {
    const link = await retrying(way, [call({}, 'wether'), call({ n: 2 }), call({ n: 3 })])
    expect((await ask(link)).calls).toEqual([{ n: 3 }])
    expect(link.codes()).toEqual(['retried', 'retried', 'schema-violation'])
    expect(link.engine.sent()[1].messages.at(-1).content).toContain('"weather"')
  })

  test('the words in place of a forced call are not sent', async () => {
    const link = await retrying(way, ['It is cold.', call(bern)], {}, { engine: 'generic' })
    expect(await ask(link, forced)).toMatchObject({ content: '', calls: [bern] })
    expect(link.engine.sent()[1].messages.map(({ role }) => role)).toEqual(['user', 'assistant', 'user'])
  })

  test('calls that are passed through are retried too', async () => {
    const turns = [wrong, bern].map((given) => ({
      parsedCalls: [{ name: 'weather', arguments: JSON.stringify(given) }],
    }))
    const link = await retrying(way, turns, { mode: 'passthrough' }, { engine: 'sglang' })
    expect((await ask(link)).calls).toEqual([bern])
  })

  test('if a retry fails, the client gets what it would have got without', async () => {
    const link = await retrying(way, [call(wrong)])
    link.intercept = (path, body) => (isRetry(path, body) ? new Response('Too long.', { status: 400 }) : undefined)
    expect((await ask(link)).calls).toEqual([wrong])
    expect(link.codes()).toEqual(['retried', 'retry-failed', 'schema-violation'])
  })
})

describe.each([true, false])('stream: %s', (stream) => {
  const cut = { text: call(bern).slice(0, -16), finishReason: 'length' }
  const broken = { text: call(bern), failure: { after: 3 } }
  test.each([
    ['a good turn is not retried', [call(bern)], [bern], ''],
    ['a value that only needs its type is not', [call({ city: 7 })], [{ city: '7' }], ''],
    ['a turn that was cut is not', [{ text: `${call(wrong)}And`, finishReason: 'length' }], [wrong], 'And'],
    [
      'a good call outlasts one that is mended as two',
      [call(oslo) + call({ cities: ['Bern', 'Rome'] }), call(bern) + call({ city: 'Rome' })],
      [oslo, bern, { city: 'Rome' }],
      '',
    ],
    ['a mended call keeps its place', [call(wrong) + call(oslo), call(bern)], [bern, oslo], ''],
    ['a good call that is repeated comes once', [call(oslo) + call(wrong), call(bern) + call(oslo)], [oslo, bern], ''],
    [
      'calls that are all rewritten replace the old',
      [call({ city: 'oslo' }) + call(wrong), call(oslo) + call(bern)],
      [oslo, bern],
      '',
    ],
    [
      'a call that is left unmended is asked for again',
      [call(wrong) + call({}), call(oslo), call(bern)],
      [oslo, bern],
      '',
    ],
    ['an answer may take the place of a call', [`Hm.${call(wrong, 'nope')}`, 'Which city?'], [], 'Hm.\n\nWhich city?'],
    [
      'a call written as text does not',
      [call(wrong), JSON.stringify({ name: 'weather', arguments: oslo }), call(bern)],
      [bern],
      '',
    ],
    ['an empty retry does not', [call(wrong), '', call(bern)], [bern], ''],
    ['a retry that is cut is left out', [call(wrong), cut], [wrong], ''],
    ['so is one that breaks off', [call(wrong), stream ? broken : cut], [wrong], ''],
    ['invalid JSON is retried', [call(bern).replace('"Bern"', '"Bern" "B"'), call(bern)], [bern], ''],
  ])('%s', async (_, turns, calls, content) => {
    const link = await retrying('createFetch', turns)
    const turn = await link.ask({ withTools: true, stream })
    expect([turn.calls.map((text) => JSON.parse(text)), turn.content]).toEqual([calls, content])
    expect(link.engine.sent()).toHaveLength(turns.length)
  })

  test('a forced call that never comes leaves the last answer', async () => {
    const link = await retrying('createFetch', ['One.', 'Two.', 'Three.'], {}, { engine: 'generic' })
    expect((await link.ask({ withTools: true, stream, tool_choice: 'required' })).content).toBe('Three.')
    expect(link.codes()).toEqual(['retried', 'retried', 'missing-call'])
  })

  test('only the choice that is wrong is retried, with the whole of max_tokens', async () => {
    const link = await retrying('chat', [call(oslo), call(wrong), call(bern)])
    const response = await link.openai.chat.completions.create({ ...request, stream, n: 2, max_tokens: 50 })
    const chunks = []
    for await (const chunk of stream ? response : []) chunks.push(chunk)
    const messages = stream
      ? await Promise.all([0, 1].map((at) => joinChunks(chunks, at)))
      : response.choices.map(({ message }) => message)
    expect(messages.map(({ tool_calls }) => JSON.parse(tool_calls[0].function.arguments))).toEqual([oslo, bern])
    expect(link.engine.sent().map(({ n, max_tokens }) => [n, max_tokens])).toEqual([
      [2, 50],
      [undefined, 50],
    ])
    expect(link.diagnostics).toMatchObject([{ code: 'retried', choice: 1 }])
  })

  test.each([
    ['/v1/chat/completions', { tools, ...(stream && { stream_options: { include_usage: true } }) }],
    ['/v1/responses', { tools: [{ type: 'function', name: 'weather', parameters }] }],
    ['/v1/messages', { tools: [{ name: 'weather', input_schema: parameters }] }],
  ])('on %s, usage adds up, and only the last diagnostic is sent', async (path, offered) => {
    async function answer(retries, ...turns) {
      const { post, metrics } = await setUp({ turns: saying(...turns) }, { retries, checkCalls: true })
      const text = await (await post(path, { ...offered, stream })).text()
      const last = (name) => Number([...text.matchAll(new RegExp(`"(?:${name})_tokens":(\\d+)`, 'g'))].at(-1)[1])
      return { text, input: last('prompt|input'), output: last('completion|output'), metrics: await metrics() }
    }
    const [bad, good, both] = [
      await answer(0, call(wrong)),
      await answer(0, call(bern)),
      await answer(1, call(wrong), call(bern)),
    ]
    expect(both.output).toBe(bad.output + good.output)
    expect(both.input).toBeGreaterThanOrEqual(bad.input * 2)
    expect(both.text).not.toMatch(/WRONG|diagnostics/)
    expect(both.metrics).toContain('unbraid_diagnostics_total{code="retried"} 1')
    for (const { text } of [bad, await answer(1, call(wrong))])
      expect(text).toMatch(
        /"diagnostics":\[\{"code":"schema-violation","message":"[^}]*","argument":"city","at":\{[^}]*\},"call":0\}\]/,
      )
  })
})

describe('while a retry is awaited', () => {
  /** A stream whose retry the engine answers only when it is told to. */
  async function waiting(init = {}) {
    const engine = fakeEngine({ turns: saying(call(wrong), call(bern)) })
    const retry = {}
    async function fetch(url, sent) {
      if (sent.body && isRetry(url, JSON.parse(sent.body))) {
        retry.signal = sent.signal
        await new Promise((resolve, reject) => {
          retry.answer = resolve
          sent.signal.onabort = reject
        })
      }
      return engine.fetch(url, sent)
    }
    const body = JSON.stringify({ ...request, stream: true })
    const response = await createFetch({ fetch, retries: 2 })('http://engine.test/v1/chat/completions', {
      method: 'POST',
      body,
      ...init,
    })
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader()
    const seen = { text: '' }
    const ended = (async () => {
      for (let read = await reader.read(); !read.done; read = await reader.read()) seen.text += read.value
    })()
    await vi.waitFor(() => expect(retry.signal).toBeDefined())
    return { retry, reader, seen, ended }
  }

  test("createFetch's stream is kept alive", async () => {
    vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] })
    onTestFinished(() => void vi.useRealTimers())
    const { retry, seen, ended } = await waiting()
    await vi.advanceTimersByTimeAsync(10_000)
    retry.answer()
    await ended
    expect(seen.text).toMatch(/: keep-alive.*Bern.*\[DONE\]/s)
    expect(vi.getTimerCount()).toBe(0)
  })

  test('cancelling the stream cancels it', async () => {
    const { retry, reader } = await waiting()
    await reader.cancel()
    await vi.waitFor(() => expect(retry.signal.aborted).toBe(true))
  })

  test('so does aborting the request, and no call is sent', async () => {
    const controller = new AbortController()
    const { retry, seen, ended } = await waiting({ signal: controller.signal })
    controller.abort()
    await ended
    expect(retry.signal.aborted).toBe(true)
    expect(seen.text).toMatch(/^(?!.*WRONG).*"error"/s)
  })

  test("the server's stream is kept alive, and a hang-up reaches the engine", async () => {
    const slow = { text: 'Thinking it over. '.repeat(500) }
    const { post, engine } = await setUp({ turns: saying(call(wrong), slow), pace: 5 }, { retries: 1, keepAlive: 0.05 })
    const reader = (await post('/v1/chat/completions', { tools, stream: true })).body.getReader()
    while (engine.generations().length < 2) await reader.read()
    for (let count = 0; count < 3; count++)
      expect(new TextDecoder().decode((await reader.read()).value)).toMatch(/^(: keep-alive\n\n)+$/)
    await reader.cancel()
    await vi.waitFor(() => expect(engine.generations()[1].cancelled).toBe(true), 4000)
  })
})

test('a try that fails its check is recorded as one with a diagnostic, and replays', async () => {
  const folder = scratch()
  const record = createRecorder(folder, { only: 'diagnostics' })
  await (await retrying('createFetch', [call(wrong), call(bern)], { record })).ask({ withTools: true, stream: true })
  await record.flush()
  const line = JSON.parse(readFileSync(join(folder, readdirSync(folder)[0]), 'utf8'))
  expect(line).toMatchObject({ holdCalls: true, checks: [{ code: 'schema-violation', argument: 'city' }] })
  expect(await replay(folder)).toMatchObject({ passed: 1, failed: 0 })
})

test('a count that is no whole number is refused at once', () => {
  expect(() => createFetch({ retries: -1 })).toThrow(/"retries".*whole number/)
})
