import { describe, expect, test } from 'vitest'
import { adjustRequest } from '../../src/index.ts'
import { answering, bodies, header, isTrial, model, question, setUp } from '../server/helpers.ts'
import { connect, ways } from './ways.ts'

const LIMIT = "This model's maximum context length is 4096 tokens"

/** How engines say that 5000 tokens do not fit 4096. */
const FULL = {
  vLLM: `${LIMIT}. However, your prompt contains 5000 input tokens, which exceeds this limit even without any output tokens.`,
  "vLLM's core": 'The decoder prompt (length 5000) is longer than the maximum model length of 4096.',
  "vLLM's front end": "Input length (5000) exceeds model's maximum context length (4096).",
  'an older vLLM': `${LIMIT}. However, you requested 5100 tokens (5000 in the messages, 100 in the completion).`,
  SGLang: `Input length (5000 tokens) exceeds the maximum allowed length (4096 tokens). ${LIMIT} on this server.`,
  'an older SGLang': "The input (5000 tokens) is longer than the model's context length (4096 tokens).",
  Dynamo: `${LIMIT}. However, your messages resulted in 5000 tokens.`,
  'llama.cpp': 'request (5000 tokens) exceeds the available context size (4096 tokens), try increasing it',
  'llama-cpp-python': 'Requested tokens (5000) exceed context window of 4096',
  'LM Studio':
    'Trying to keep the first 5000 tokens when context the overflows. However, the model is loaded with context length of only 4096 tokens, which is not enough.',
  'TensorRT-LLM': 'The sum of prompt length (5000.0), query length (0) should not exceed max_num_tokens (4096)',
}

const refusal = (message, status = 400, more = {}) =>
  Response.json({ error: { message, code: status, ...more } }, { status })

/** An engine that refuses what `refuse` has an answer for, and the requests for a turn that reached it. */
async function refusing(way, refuse, engine = {}, options = {}) {
  const tried = []
  const intercept = (path, body) => {
    if (!path.endsWith('/completions') || isTrial(body)) return undefined
    tried.push(body)
    return refuse(body) || undefined
  }
  return Object.assign(await connect(way, { turns: [answering], intercept, ...engine }, options), { tried })
}
const failureOf = (asking) =>
  asking.then(
    () => expect.unreachable(),
    (error) => error,
  )

test.each(Object.entries(FULL))("%s's words give both sizes, and nothing is sent twice", async (_, words) => {
  const link = await refusing('messages', () => refusal(words))
  const { status, error } = await failureOf(link.ask({ withTools: true, tool_choice: { type: 'any' } }))
  const message = 'prompt is too long: 5000 tokens > 4096 maximum'
  expect([status, error.error]).toEqual([400, { type: 'invalid_request_error', message }])
  expect(link.tried.map((body) => body.response_format.type)).toEqual(['structural_tag'])
})

describe.each(ways)('by %s', (way) => {
  test.each([true, false])("a full context is the API's own error (stream: %s)", async (stream) => {
    const link = await refusing(way, () => refusal(FULL['llama.cpp'], 500))
    const error = await failureOf(link.ask({ stream }))
    expect(error.status).toBe(way === 'responses' && stream ? undefined : 400)
    if (way === 'messages') expect(error.message).toContain('prompt is too long: 5000 tokens > 4096 maximum')
    else expect(error).toMatchObject({ code: 'context_length_exceeded', message: expect.stringContaining(LIMIT) })
  })

  test('so is one that comes in a stream', async () => {
    const link = await refusing(
      way,
      () => new Response(`data: ${JSON.stringify({ error: { message: FULL.SGLang } })}\n\n`),
    )
    const { code, message } = await failureOf(link.ask({ stream: true }))
    expect(way === 'messages' ? message : code).toMatch(
      /prompt is too long: 5000 tokens > 4096|^context_length_exceeded$/,
    )
  })

  test('max_tokens is lowered beforehand where both sizes are known', async () => {
    const link = await refusing(way, () => false, {}, { contextLength: 1000 })
    await link.ask({ [way === 'responses' ? 'max_output_tokens' : 'max_tokens']: 990 })
    expect(link.tried.map((body) => body.max_tokens)).toEqual([1000 - header.length - 64])
    expect(link.warnings.map(({ code }) => code)).toEqual(['max-tokens-lowered'])
  })
})

test('Codex finds the code in the event that ends the stream', async () => {
  const { post } = await setUp({ intercept: (_, { stream }) => (stream && refusal(FULL.vLLM)) || undefined })
  const text = await (await post('/v1/responses', { stream: true })).text()
  const last = JSON.parse(text.trim().split('data: ').at(-1))
  expect(last).toMatchObject({ type: 'response.failed', response: { error: { code: 'context_length_exceeded' } } })
})

test('a size that the engine does not give is that of the prompt which it rendered', async () => {
  const words = `${LIMIT}. However, your prompt contains 900000 characters (more than 524288 characters).`
  const link = await refusing('messages', () => refusal(words), { prompt: header.padStart(7000) })
  expect((await failureOf(link.ask())).message).toContain('too long: 7000 tokens > 4096 maximum')
})

test('a prompt that is too long can still be counted', async () => {
  const { anthropic } = await refusing('messages', () => refusal(FULL.Dynamo), { engine: 'dynamo' })
  expect(await anthropic.messages.countTokens({ model, messages: [question] })).toEqual({ input_tokens: 5000 })
})

test.each([
  'max_tokens is too large: 8000. This model supports at most 4096 completion tokens, whereas you provided 8000.',
  'Invalid max_tokens value, the valid range of max_tokens is [1, 4096]',
  '`max_tokens` must be less than or equal to `4096`, the maximum value for `max_tokens` is less than the `context_window`',
  'Range of max_tokens should be [1, 4096]',
])("a host's cap on the answer is met, though the prompt is longer: %s", async (words) => {
  const refuse = ({ max_tokens }) => max_tokens > 4096 && refusal(words)
  const link = await refusing('messages', refuse, { prompt: header.padStart(7000) }, { contextLength: 100_000 })
  expect((await link.ask()).content).toBe('Yes, 3 °C.')
  expect(link.tried.map((body) => body.max_tokens)).toEqual([8000, 4096])
})

describe('where only the engine knows the sizes', () => {
  const hidden = { engine: 'trtllm' }
  const limits = ({ tried }) => tried.map((body) => body.max_completion_tokens)

  test.each([
    [
      'SGLang',
      (asked) =>
        asked > 4096
          ? `max_completion_tokens is too large: ${asked}.This model supports at most 4096 completion tokens.`
          : `Requested token count exceeds the model's maximum context length. ${LIMIT} on this server. You requested a total of ${asked + 3000} tokens: 3000 tokens from the input messages and ${asked} tokens for the completion.`,
      [32000, 4096, 1032],
    ],
    [
      'an older vLLM',
      (asked) =>
        `${LIMIT}. However, you requested ${asked + 3000} tokens (3000 in the messages, ${asked} in the completion).`,
      [32000, 1032],
    ],
    [
      'a vLLM that stops counting',
      (asked) =>
        `${LIMIT}. However, you requested ${asked} output tokens and your prompt contains at least 1 input tokens.`,
      [32000, 4096, undefined],
    ],
  ])("max_tokens is lowered by %s's words", async (_, words, expected) => {
    const refuse = ({ max_completion_tokens: asked }) => asked > 1096 && refusal(words(asked))
    const link = await refusing('createFetch', refuse, hidden)
    expect((await link.ask({ max_completion_tokens: 32000 })).content).toBe('Yes, 3 °C.')
    expect([limits(link), link.warnings.map(({ code }) => code)]).toEqual([expected, ['max-tokens-lowered']])
  })

  test.each([
    [429, 'Slow down: your tier has a maximum context length of 4096 tokens a minute.'],
    [400, "1 validation error: {'msg': 'Field required', 'input': 'prompt is too long'}"],
  ])('another error is left as it is (%d)', async (status, message) => {
    const link = await refusing('chat', () => refusal(message, status), hidden)
    expect(await failureOf(link.ask())).toMatchObject({ status, error: { message, code: status } })
  })
})

test('adjustRequest lowers max_tokens only if it cannot fit', () => {
  const sent = (max_tokens, options) =>
    adjustRequest({ ...bodies['/v1/chat/completions'], max_tokens }, { contextLength: 1000, ...options }).request
      .max_tokens
  const known = { route: 'completions', promptIds: Array(600).fill(1) }
  expect([sent(1000, {}), sent(2n ** 62n, {}), sent(400, known), sent(401, known)]).toEqual([1000, 936, 400, 336])
})
