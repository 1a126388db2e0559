import { describe, expect, test } from 'vitest'
import { answering, calling, isTrial, tools } from '../server/helpers.ts'
import { connect } from './ways.ts'

const CHAT = '/v1/chat/completions'
const error = (message) => ({ error: { message, code: 400 } })
const refusal = (message) => Response.json(error(message), { status: 400 })
const codes = ({ warnings }) => warnings.map(({ code }) => code)

/** An engine that answers as `refuse` says, and the bodies of the chat requests that reached it. */
async function refusing(refuse, engine = {}, options = {}) {
  const link = await connect('createFetch', { turns: [calling], ...engine }, options)
  const tried = []
  link.intercept = (path, body) => {
    if (path === CHAT && !isTrial(body)) tried.push(body)
    return refuse(body) || undefined
  }
  return Object.assign(link, { tried })
}

describe("SGLang's Rust server, which takes no tags,", () => {
  const rust = { engine: 'sglang', rustFrontEnd: true }

  test('is given a forced call as a plain schema, and no second tag', async () => {
    const text = '[{"name": "weather", "parameters": {"city": "Bern"}}]'
    const link = await refusing(() => false, { ...rust, turns: [{ text }] })
    const { calls } = await link.ask({ withTools: true, tool_choice: 'required' })
    expect(calls.map((call) => JSON.parse(call))).toEqual([{ city: 'Bern' }])
    await link.ask({
      response_format: { type: 'json_schema', json_schema: { name: 'any', schema: { type: 'array' } } },
    })
    expect(link.tried.map((body) => body.response_format.type)).toEqual([
      'structural_tag',
      'json_schema',
      'json_schema',
    ])
    expect(codes(link).filter((code) => code === 'tag-refused')).toHaveLength(2)
  })
})

test('a tag that does not compile is not sent again, but another is', async () => {
  const event = `data: ${JSON.stringify(error('Failed to compile structural_tag grammar: not supported by xgrammar'))}\n\n`
  const isBad = (body) => JSON.stringify(body.response_format ?? '').includes('weather')
  const link = await refusing((body) => isBad(body) && new Response(event), { engine: 'sglang' })
  for (const _ of [1, 2]) expect((await link.ask({ withTools: true, stream: true })).calls).toHaveLength(1)
  await link.ask({ tools: [{ type: 'function', function: { name: 'clock' } }] })
  expect(link.tried.map((body) => 'response_format' in body)).toEqual([true, false, false, true])
})

describe('an effort that the model lacks', () => {
  const mistral = {
    model: 'mistralai/Mistral-Small-4-119B-2603',
    turns: [{ text: 'Yes.' }],
    prompt: '[/INST]',
  }
  const refuse = (body) =>
    JSON.stringify(body).includes('reasoning_effort') &&
    refusal("reasoning_effort='none' is not supported for this model")

  test.each(['auto', 'completions'])('is left out in mode %s, from then on, with a warning', async (mode) => {
    const link = await refusing(refuse, mistral, { mode })
    for (const _ of [1, 2]) expect((await link.ask({ reasoning_effort: 'none' })).content).toBe('Yes.')
    expect(link.tried).toHaveLength(mode === 'auto' ? 3 : 0)
    expect(codes(link).slice(-2)).toEqual(['thinking-not-switchable', 'field-dropped'])
  })

  test('does not cost the model an effort that it has', async () => {
    const link = await refusing((body) => body.reasoning_effort === 'none' && refuse(body), mistral)
    await link.ask({ reasoning_effort: 'none' })
    await link.ask({ reasoning_effort: 'high' })
    expect(link.tried.at(-1).reasoning_effort).toBe('high')
  })
})

test('a field that we added is left out once it has been refused', async () => {
  const words =
    "[{'type': 'extra_forbidden', 'loc': ('body', 'return_prompt_text'), 'msg': 'Extra inputs are not permitted'}]"
  const link = await refusing((body) => body.return_prompt_text && refusal(words), { turns: [answering] })
  for (const _ of [1, 2]) await link.ask()
  expect(link.tried.map((body) => body.return_prompt_text)).toEqual([true, undefined, undefined])
  expect(codes(link)).toEqual(['field-dropped', 'field-dropped'])
})

test('nothing is remembered of a refusal that outlasts the part that it names', async () => {
  const link = await refusing(
    (body) => body.tool_choice && !isTrial(body) && refusal('response_format is not supported'),
  )
  for (const _ of [1, 2]) await expect(link.ask({ withTools: true })).rejects.toThrow('response_format')
  expect(link.tried.map((body) => 'response_format' in body)).toEqual([true, false, true, false])
})

test.each([
  "This model's maximum context length is 4096 tokens. However, your request has 5000 input tokens.",
  'Conversation roles must alternate user/assistant/user/assistant/...',
  "'dict object' has no attribute 'function'",
  "Encountered unknown tag 'generation'.",
  'temperature must be non-negative, got -1.0.',
  'Unsupported parameter(s): `top_a`',
  'The upstream server refused the request.',
  "[{'msg': 'Value error, n should be 1', 'input': {'response_format': {'type': 'structural_tag'}, 'stream': True, 'skip_special_tokens': False}}]",
])('a request is sent once if the refusal is: %s', async (words) => {
  const link = await refusing((body) => body.top_a && refusal(words))
  const asked = { tools, top_a: 1, stop: ['END'], reasoning_effort: 'high' }
  await expect(link.ask(asked)).rejects.toMatchObject({ status: 400, error: { message: words } })
  expect([link.tried.map((body) => body.response_format.type), codes(link)]).toEqual([['structural_tag'], []])
})

test("tools that SGLang's chat refuses for want of a parser go by completions, or else the refusal stands", async () => {
  const refuse = (body) => body.tool_choice && body.stream && refusal('tool calls require --tool-call-parser')
  const link = await refusing(refuse, { engine: 'sglang' })
  for (const _ of [1, 2]) expect((await link.ask({ tools, stream: true })).calls).toHaveLength(1)
  expect(link.tried).toHaveLength(1)

  const onChat = await refusing(refuse, { engine: 'sglang' }, { mode: 'chat' })
  await expect(onChat.ask({ tools, stream: true })).rejects.toThrow('--tool-call-parser')
  expect(onChat.tried).toHaveLength(1)
})
