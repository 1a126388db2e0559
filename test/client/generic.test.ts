import { describe, expect, test } from 'vitest'
import { adjustRequest } from '../../src/request/index.ts'
import { calling, model, parameters, question, thought, tools } from '../server/helpers.ts'
import { chatWays, connect, ways } from './ways.ts'

const CHAT = '/v1/chat/completions'
const hosted = (way, options = {}) => connect(way, { engine: 'generic', turns: [calling], ...options })
const parsing = { toolParser: 'hermes', reasoningParser: 'qwen3' }

describe.each(ways)('a server that is not recognised, by %s', (way) => {
  test.each([
    ['parses', parsing, true],
    ['parses', parsing, false],
    ['leaks', {}, true],
    ['leaks', {}, false],
  ])('and that %s gives its thought and its call, for one request', async (_, started, stream) => {
    const link = await hosted(way, started)
    const { reasoning, content, calls } = await link.ask({ withTools: true, stream })
    expect([reasoning, content, calls.map((text) => JSON.parse(text))]).toEqual([thought, '', [{ city: 'Zürich' }]])
    expect(link.engine.requests.filter(({ method }) => method === 'POST')).toMatchObject([{ path: CHAT }])
  })

  test('that hides a thought does not have its answer taken for one', async () => {
    const link = await hosted(way, { model: 'zai-org/GLM-4.7', turns: [{ text: 'It is cold.' }] })
    expect(await link.ask({ stream: true })).toEqual({ reasoning: '', content: 'It is cold.', calls: [] })
  })
})

describe.each(chatWays)('a server that is not recognised, by %s', (way) => {
  test.each([model, 'house-model'])('gets a request for %s as it came', async (name) => {
    const link = await hosted(way, { ...parsing, model: name })
    const response_format = { type: 'json_schema', json_schema: { name: 'place', schema: parameters } }
    const asked = {
      tools,
      tool_choice: 'required',
      parallel_tool_calls: false,
      response_format,
      stop: ['END'],
      reasoning_effort: 'low',
    }
    expect((await link.ask(asked)).calls).toHaveLength(1)
    expect(link.engine.sent()).toEqual([{ model: name, messages: [question], ...asked }])
  })

  test.each([model, 'house-model'])("that refuses %s's earlier thoughts is sent them only once", async (name) => {
    const link = await hosted(way, { model: name })
    const messages = [question, { role: 'assistant', content: 'Yes.', reasoning_content: 'Hm.' }, question]
    await link.ask({ messages })
    await link.ask({ messages })
    expect(link.engine.sent().map((body) => body.messages[1].reasoning_content)).toEqual(['Hm.', undefined, undefined])
  })
})

test.each([true, false])(
  "tools of the server's own, and content in parts, work as they do directly (stream: %s)",
  async (stream) => {
    const link = await hosted('createFetch')
    const content = [
      { type: 'thinking', thinking: [{ type: 'text', text: 'Hm.' }] },
      { type: 'text', text: 'Cold.' },
    ]
    const choice = { index: 0, [stream ? 'delta' : 'message']: { content }, finish_reason: 'stop' }
    const json = JSON.stringify({ choices: [choice] })
    const headers = { 'content-type': stream ? 'text/event-stream' : 'application/json' }
    link.intercept = (path) =>
      path === CHAT ? new Response(stream ? `data: ${json}\n\n` : json, { headers }) : undefined
    expect(await link.ask({ stream })).toEqual({ reasoning: 'Hm.', content: 'Cold.', calls: [] })
    link.intercept = undefined
    await link.ask({ stream, tools: [{ type: 'web_search', web_search: {} }] })
    expect(link.engine.sent()).toMatchObject([{ tools: [{ type: 'web_search' }] }])
  },
)

test("Messages' own fields are put in OpenAI's terms or left out, and its tokens are counted without a turn", async () => {
  const { anthropic, engine, warnings, ask } = await hosted('messages')
  await ask({ top_k: 5, thinking: { type: 'disabled' }, messages: [question, { role: 'assistant', content: 'It is' }] })
  expect(engine.sent().map((body) => Object.keys(body).sort())).toEqual([
    ['max_tokens', 'messages', 'model', 'reasoning_effort'],
  ])
  const counted = await anthropic.messages.countTokens({
    model,
    messages: [{ role: 'user', content: 'word '.repeat(800) }],
  })
  expect(counted.input_tokens).toBeGreaterThan(800)
  expect([engine.sent().length, warnings.at(-1).code]).toEqual([1, 'tokens-estimated'])
})

test('adjustRequest adds only the standard switch', () => {
  const asked = { model, messages: [question], tools, tool_choice: 'required', stop: 'END' }
  const { request, parserOptions, warnings } = adjustRequest(asked, { engine: 'generic', thinking: false })
  expect([request, warnings]).toEqual([{ ...asked, reasoning_effort: 'none' }, []])
  expect(parserOptions).toMatchObject({ format: 'qwen3', tools, toolChoice: 'required' })
})
