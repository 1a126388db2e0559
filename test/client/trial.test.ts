import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { Findings } from '../../src/client/findings.ts'
import { adjustRequest, wrapResponse } from '../../src/index.ts'
import { calling, fakeEngine, header, isTrial, model, question, thought, tools } from '../server/helpers.ts'
import { connect, ways } from './ways.ts'

const CHAT = '/v1/chat/completions'
const COMPLETIONS = '/v1/completions'
const called = { reasoning: thought, content: '', calls: [expect.stringContaining('Zürich')] }
const parsers = { toolParser: 'qwen3', reasoningParser: 'qwen3' }
const withImage = [{ role: 'user', content: [{ type: 'image_url', image_url: { url: 'data:image/png;base64,AA==' } }] }]

const start = (engine = {}, options = {}, way = 'createFetch') => connect(way, { turns: [calling], ...engine }, options)
const trials = ({ engine }) => engine.requests.filter(({ body }) => isTrial(body)).length
const paths = ({ engine }) => engine.generations().map(({ path }) => path)
const codes = ({ warnings }) => warnings.map(({ code }) => code)
/** Whether a tag spells the end of reasoning as a step that the model must or may take. */
const closesThought = ({ response_format }) => /"(value|end)":"[^"]*<\/think>/.test(JSON.stringify(response_format))

describe('however the engine was started, the first call arrives', () => {
  test.each(ways)('through %s, from a vLLM with its parsers', async (way) => {
    for (const stream of [false, true]) {
      const link = await start(parsers, {}, way)
      expect(await link.ask({ withTools: true, stream })).toEqual(called)
      expect([paths(link), codes(link)]).toEqual([[COMPLETIONS], []])
    }
  })

  test.each([
    [{}, CHAT],
    [{ rustFrontEnd: true }, CHAT],
    [{ rustFrontEnd: true, ...parsers }, COMPLETIONS],
    [{ reasoningParser: 'qwen3' }, CHAT],
    [{ toolParser: 'qwen3' }, COMPLETIONS],
    [{ excludeTools: true }, COMPLETIONS],
    [{ engine: 'sglang', ...parsers }, COMPLETIONS],
  ])('with %j, by %s', async (engine, path) => {
    const link = await start(engine)
    expect(await link.ask({ withTools: true })).toEqual(called)
    expect([paths(link), codes(link)]).toEqual([[path], []])
  })

  test.each([
    [{}, 'auto', true],
    [{ reasoningParser: 'qwen3' }, 'auto', false],
    [{ reasoningParser: 'qwen3' }, 'completions', false],
    [{ engine: 'sglang', reasoningParser: 'qwen3' }, 'auto', false],
    [{ engine: 'sglang', reasoningParser: 'qwen3' }, 'completions', true],
  ])('with %j in mode %s, the tag lets reasoning through: %s', async (engine, mode, expected) => {
    const link = await start({ prompt: `${header}<think>\n`, ...engine }, { mode })
    await link.ask({ withTools: true, tool_choice: 'required' })
    expect(link.engine.sent().map(closesThought)).toEqual([expected])
  })
})

test('after an earlier thought, a tag that may be held back still lets a new one begin', async () => {
  const link = await start(parsers)
  const earlier = { role: 'assistant', content: 'Yes.', reasoning_content: 'Hm.' }
  for (const messages of [[question], [question, earlier, question]])
    await link.ask({ withTools: true, tool_choice: 'required', messages })
  expect(link.engine.sent().map(closesThought)).toEqual([false, true])
})

describe('a trial', () => {
  test('is shared by the first requests, kept, and spared a request that does not need it', async () => {
    const link = await start()
    await link.ask()
    expect(trials(link)).toBe(0)
    await Promise.all([1, 2, 3].map(() => link.ask({ withTools: true })))
    await link.ask({ withTools: true })
    expect(trials(link)).toBe(2)
  })

  test('is not kept if it failed, and no call is lost meanwhile', async () => {
    const link = await start(parsers)
    link.intercept = (_, body) => (isTrial(body) ? new Response('Busy', { status: 429 }) : undefined)
    expect(await link.ask({ withTools: true })).toEqual(called)
    link.intercept = undefined
    await link.ask({ withTools: true })
    expect(trials(link)).toBe(3)
  })

  test('that is stuck in a queue holds requests up only once, and is used when it ends', async () => {
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] })
    onTestFinished(() => void vi.useRealTimers())
    const findings = new Findings()
    let end = (_) => {}
    const find = vi.fn(() => new Promise((resolve) => (end = resolve)))
    const first = findings.of(model, find)
    await vi.advanceTimersByTimeAsync(15_000)
    expect([await first, await findings.of(model, find)]).toEqual([undefined, undefined])
    end('found')
    await vi.advanceTimersByTimeAsync(1)
    expect([await findings.of(model, find), find.mock.calls.length]).toEqual(['found', 1])
  })

  test('is made again after a silence in which the engine could have restarted', async () => {
    const link = await start()
    await link.ask({ withTools: true })
    link.restart({ turns: [calling], ...parsers })
    vi.setSystemTime(Date.now() + 30_000)
    onTestFinished(() => void vi.useRealTimers())
    expect(await link.ask({ withTools: true })).toEqual(called)
  })

  test('is made again when a turn comes back empty', async () => {
    const link = await start()
    await link.ask({ withTools: true })
    link.restart({ turns: [calling], toolParser: 'qwen3' })
    await link.ask({ withTools: true })
    expect(await link.ask({ withTools: true })).toEqual(called)
  })

  test.each([[parsers], [{}], [{ rustFrontEnd: true }]])(
    'never goes to an engine that has not said what it is, whose calls arrive all the same: %j',
    async (engine) => {
      const link = await start(engine, { engine: 'vllm' })
      link.intercept = (path) => (path === CHAT ? undefined : new Response('Forbidden', { status: 403 }))
      for (const _ of [1, 2]) expect(await link.ask({ withTools: true })).toEqual(called)
      expect(trials(link)).toBe(0)
      expect(link.engine.sent()).toHaveLength(engine === parsers ? 2 : 3)
    },
  )
})

describe('where completions cannot be used', () => {
  test.each([
    ['an image', {}, { messages: withImage }, {}],
    ['chat mode', {}, {}, { mode: 'chat' }],
    ['no route for the prompt', { prompt: undefined }, {}, {}],
  ])("with %s, the engine's parser gets the caller's choice", async (_, engine, asked, options) => {
    const link = await start({ ...parsers, ...engine }, options)
    const choice = { tool_choice: 'required', parallel_tool_calls: false }
    expect(await link.ask({ withTools: true, ...choice, ...asked })).toEqual(called)
    expect(link.engine.sent()).toMatchObject([choice])
    expect(link.engine.sent()[0]).not.toHaveProperty('response_format')
    expect(codes(link)).toEqual(['engine-parses'])
  })

  test('tools that the engine hides are warned about', async () => {
    const link = await start({ excludeTools: true }, { mode: 'chat' })
    await link.ask({ withTools: true })
    expect(codes(link)).toEqual(['tools-hidden'])
  })
})

test.each([
  [{}, undefined, 1, []],
  [parsers, true, 1, []],
  [parsers, undefined, 0, ['empty-turn']],
  [{ toolParser: 'qwen3' }, undefined, 0, ['empty-turn']],
])(
  'adjustRequest alone, on vLLM with %j and engineParsesCalls %s',
  async (flags, engineParsesCalls, calls, expected) => {
    const chat = { model, messages: [question], tools }
    const { request, parserOptions } = adjustRequest(chat, { engine: 'vllm', engineParsesCalls })
    const init = { method: 'POST', body: JSON.stringify(request) }
    const response = await fakeEngine(flags).fetch(`http://engine.test${CHAT}`, init)
    const said = []
    const onDiagnostic = ({ code }) => said.push(code)
    const [{ message }] = wrapResponse(await response.json(), { ...parserOptions, onDiagnostic }).choices
    expect([message.reasoning_content, message.tool_calls?.length ?? 0, said]).toEqual([thought, calls, expected])
  },
)

describe('a template', () => {
  const call = { id: 'a', type: 'function', function: { name: 'weather', arguments: '{"city":"Bern"}' } }
  const history = [
    question,
    { role: 'assistant', tool_calls: [call] },
    { role: 'tool', tool_call_id: 'a', content: '3' },
  ]
  const texts = (messages) => messages.map(({ content }) => content)

  test.each([
    ['is whole', ({ tools, messages }) => [tools, messages], history, []],
    ['ignores tools', ({ messages }) => messages, history, ['words-added']],
    ['writes no calls', ({ tools, messages }) => [tools, texts(messages)], history, ['words-added']],
    ['writes no calls, of which there are none', ({ tools, messages }) => [tools, texts(messages)], [question], []],
  ])('that %s', async (_, shown, messages, expected) => {
    const link = await start({ prompt: (body) => JSON.stringify(shown(body)) + header })
    await link.ask({ withTools: true, messages })
    expect(codes(link)).toEqual(expected)
  })
})

describe('completions stand in for chat', () => {
  test('without echo, and without the reasoning if none is wanted', async () => {
    const link = await start({}, { mode: 'completions' })
    for (const stream of [false, true])
      expect(await link.ask({ withTools: true, echo: true, include_reasoning: false, stream })).toEqual({
        ...called,
        reasoning: '',
      })
    expect(link.engine.sent()[0]).not.toHaveProperty('echo')
  })

  test.each([
    [40, 40],
    [100, 64],
    [0, 1],
  ])('with %i tokens of context left, asking for %i', async (left, max_tokens) => {
    const link = await start({}, { mode: 'completions', contextLength: header.length + left })
    await link.ask()
    expect([link.engine.sent()[0].max_tokens, codes(link)]).toEqual([max_tokens, []])
  })
})

test("SGLang's count of no reasoning tokens is not passed on beside reasoning", async () => {
  const { openai } = await start({ engine: 'sglang', turns: [calling, { text: 'Yes.' }] })
  const usage = async () => (await openai.chat.completions.create({ model, messages: [question], tools })).usage
  expect(JSON.stringify(await usage())).not.toContain('reasoning_tokens')
  expect((await usage()).completion_tokens_details).toEqual({ reasoning_tokens: 0 })
})

test.each([
  ['deepseek-v4', false],
  ['deepseek-v3.1', true],
  ['gemma-4', true],
])('under none, the opener of %s is barred only if it is one token: %s', async (format, isBarred) => {
  const link = await start({ turns: [{ text: 'Yes.' }] }, { format })
  await link.ask({ withTools: true, tool_choice: 'none' })
  expect(['response_format' in link.engine.sent()[0], codes(link)]).toEqual([isBarred, []])
})
