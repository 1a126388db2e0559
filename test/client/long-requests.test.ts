import { describe, expect, test } from 'vitest'
import { answering, header, isTrial, question, tools } from '../server/helpers.ts'
import { chatWays, connect, ways } from './ways.ts'

const BULK = 'A line of a file.\n'.repeat(4000)
const call = { id: 'a', type: 'function', function: { name: 'weather', arguments: '{"city":"Zürich"}' } }
const history = (said) => [
  { role: 'user', content: said },
  ...Array.from({ length: 100 }).flatMap(() => [
    { role: 'assistant', content: null, tool_calls: [call] },
    { role: 'tool', tool_call_id: 'a', content: BULK.slice(0, 3000) },
  ]),
]
/** A template whose switch is in the text of any user's message. */
const switched = {
  prompt: ({ messages }) => {
    const isOff = messages.some(({ role, content }) => role === 'user' && content.includes('<|quiet|>'))
    return `${messages.map(({ content }) => content).join('')}${header}<think>\n${isOff ? '\n</think>\n\n' : ''}`
  },
  turns: [{ text: 'Hm' }],
}
const lastTo = ({ engine }, path) => engine.requests.findLast((each) => each.path === path).body

describe.each(chatWays)('by %s, a long request', (way) => {
  test.each([
    ['vllm', '/tokenize'],
    ['sglang', '/v1/tokenize'],
    ['llama.cpp', '/apply-template'],
  ])('goes whole to %s only once, and starts where its whole prompt does', async (engine, route) => {
    const link = await connect(way, { engine, ...switched }, { templateLacks: [] })
    const ask = (said) => link.ask({ withTools: true, stream: true, messages: history(said) })
    expect(await ask('Hi')).toMatchObject({ reasoning: 'Hm', content: '' })
    expect(JSON.stringify(lastTo(link, route)).length).toBeLessThan(2000)
    expect(link.engine.sent()[0].messages).toEqual(history('Hi'))
    expect(link.engine.sent()[0]).not.toHaveProperty('return_prompt_text')
    expect(await ask(`${BULK}<|quiet|>${BULK}`)).toMatchObject({ reasoning: '', content: 'Hm' })
  })

  const opening = { role: 'assistant', content: '<think>\nSo' }
  test.each([
    ["the model's last message", [opening], {}],
    ['a result that is continued', [], { continue_final_message: true }],
    ['a result that no turn follows', [], { add_generation_prompt: false }],
  ])('is rendered with %s as it is', async (_, added, fields) => {
    const link = await connect(way, switched, { templateLacks: [] })
    const messages = [...history('Hi'), ...added]
    await link.ask({ withTools: true, messages, ...fields })
    expect(lastTo(link, '/tokenize').messages.at(-1)).toEqual(messages.at(-1))
  })

  test("is rendered with no words beside the last calls if they had none, which can close the model's turn", async () => {
    const link = await connect(way, switched, { templateLacks: [] })
    const messages = history('Hi').with(-2, { role: 'assistant', content: '\n', tool_calls: [call] })
    await link.ask({ withTools: true, messages })
    expect(lastTo(link, '/tokenize').messages.at(-2).content).toBe('\n')
  })

  test('is counted if the engine has no room, and does not say how much there is', async () => {
    const size = switched.prompt({ messages: history('Hi') }).length
    const limit = size + 500
    const message = `This model's maximum context length is ${limit} tokens. However, you requested 1000 output tokens and your prompt contains at least ${limit - 999} input tokens.`
    const link = await connect(way, switched, { templateLacks: [] })
    link.intercept = (_, body) =>
      body.max_tokens > 500 ? Response.json({ error: { message } }, { status: 400 }) : undefined
    await link.ask({ withTools: true, messages: history('Hi'), max_tokens: 1000 })
    expect(link.engine.sent().map((body) => body.max_tokens)).toEqual([500 - 64])
  })
})

describe.each(ways)('by %s, a short request with no grammar', (way) => {
  const opened = { prompt: `${header}<think>\n`, turns: [{ text: 'Hm' }] }
  const told = { format: 'qwen3', templateLacks: [], engineParsesCalls: false, engineParsesReasoning: false }

  async function renderingsFor(link, asked = {}) {
    const before = link.count('/tokenize')
    expect(await link.ask({ stream: true, ...asked })).toMatchObject({ reasoning: 'Hm', content: '' })
    return link.count('/tokenize') - before
  }

  test('is not rendered, once vLLM has been seen to echo a prompt', async () => {
    const link = await connect(way, opened, told)
    expect([await renderingsFor(link), await renderingsFor(link)]).toEqual([1, 0])
    const stop = { createFetch: 'stop', chat: 'stop', messages: 'stop_sequences' }[way]
    for (const asked of [{}, stop ? { [stop]: ['END'] } : {}])
      expect(await renderingsFor(link, { ...asked, stream: false })).toBe(0)
    await renderingsFor(link, { withTools: true })
    expect(await renderingsFor(link, { withTools: true })).toBe(1)
  })

  test('is rendered again if the echo stops', async () => {
    const link = await connect(way, opened, { format: 'qwen3' })
    await renderingsFor(link)
    link.intercept = (path, { return_prompt_text, ...body }) =>
      return_prompt_text &&
      link.engine.fetch(`http://engine.test${path}`, { method: 'POST', body: JSON.stringify(body) })
    await link.ask({ stream: true })
    expect([await renderingsFor(link), await renderingsFor(link)]).toEqual([1, 1])
  })
})

test('a short request that was not rendered is counted if the engine has no room', async () => {
  const link = await connect('chat', { prompt: header.padStart(3500), turns: [answering] }, { format: 'qwen3' })
  await link.ask()
  const message = `This model's maximum context length is 4000 tokens. However, you requested 1000 output tokens and your prompt contains at least 3001 input tokens.`
  link.intercept = (_, body) =>
    body.max_tokens > 500 ? Response.json({ error: { message } }, { status: 400 }) : undefined
  await link.ask({ max_tokens: 1000 })
  expect(link.asked.slice(-4)).toEqual(['/v1/chat/completions', '/tokenize', '/detokenize', '/v1/chat/completions'])
  expect(link.engine.sent().at(-1).max_tokens).toBe(500 - 64)
})

test('a client that asks for the echo itself still gets it', async () => {
  const link = await connect('chat', { turns: [answering] })
  await link.ask({ messages: [question], tools, return_prompt_text: true })
  expect(link.engine.requests.findLast(({ body }) => !isTrial(body)).body.return_prompt_text).toBe(true)
})
