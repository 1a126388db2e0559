/** long-task.mjs SETUP: on a setup's network, what an agent meets late in a task: an odd history, and a full context. */
import assert from 'node:assert/strict'
import { say, seen, startProxy } from './exchange.mjs'
import { setups } from './setups.mjs'

const { model, family } = setups[process.argv[2]]
const user = (content) => ({ role: 'user', content })
const tools = [
  {
    type: 'function',
    function: { name: 'look', description: 'Looks', parameters: { type: 'object', properties: {} } },
  },
]
const call = (id) => ({ id, type: 'function', function: { name: 'look', arguments: `{"at": "${id}"}` } })

const ODD = [
  { role: 'system', content: 'Word1' },
  { role: 'developer', content: 'Word2' },
  user('Word3'),
  user('Word4'),
  { role: 'assistant', content: null, tool_calls: ['first', 'second', 'third'].map(call) },
  { role: 'tool', tool_call_id: 'third', content: 'Word6' },
  { role: 'tool', tool_call_id: 'first', content: 'Word5' },
  { role: 'tool', tool_call_id: 'gone', content: 'Word7' },
  { role: 'system', content: 'Word8' },
  user('Word9'),
]

/** Each API's body, and what its clients look for in the answer to a prompt that is too long. */
const APIS = {
  '/v1/chat/completions': [(messages, max_tokens) => ({ messages, max_tokens }), /"code":"context_length_exceeded"/],
  '/v1/responses': [(input, max_output_tokens) => ({ input, max_output_tokens }), /"code":"context_length_exceeded"/],
  '/v1/messages': [
    (messages, max_tokens) => ({ messages, max_tokens }),
    /prompt is too long: \d+ tokens > \d+ maximum/,
  ],
}

await say([`Hello${family.end}`])
const proxy = await startProxy()
async function post(route, body) {
  const response = await fetch(proxy.url + route, { method: 'POST', body: JSON.stringify({ model, ...body }) })
  return { status: response.status, text: await response.text() }
}

/** A history of about this many tokens, whose last message fits any context. */
const historyOf = (tokens) => [
  user('Begin. '.concat('7 '.repeat(tokens / 2))),
  { role: 'assistant', content: 'Yes.' },
  user('And?'),
]

try {
  const odd = await post('/v1/chat/completions', { messages: ODD, tools, max_tokens: 50 })
  assert.equal(odd.status, 200, odd.text)
  const { prompt } = (await seen()).at(-1)
  assert.deepEqual(
    prompt.match(/Word\d|No result/g),
    'Word1,Word2,Word3,Word4,Word5,No result,Word6,Word7,Word8,Word9'.split(','),
    prompt,
  )

  const far = await post('/v1/chat/completions', { messages: historyOf(300_000) })
  const limit = JSON.parse(far.text).error?.n_ctx
  assert.ok(limit > 0, far.text)
  for (const [route, [bodyOf, overflow]] of Object.entries(APIS))
    for (const stream of [false, true]) {
      const full = await post(route, { ...bodyOf(historyOf(limit + 200), 100), stream })
      assert.match(full.text, overflow)
      assert.equal(full.status, stream && route === '/v1/responses' ? 200 : 400, full.text)
      for (const tokens of [limit - 1, 10 * limit]) {
        const greedy = await post(route, { ...bodyOf([user('Hi')], tokens), stream })
        assert.ok(greedy.status === 200 && !/"error": ?\{/.test(greedy.text), greedy.text)
      }
    }
  console.log(
    `${process.argv[2]}: an odd history reaches the prompt, and each API tells that ${limit} tokens are used up`,
  )
} finally {
  await proxy.stop()
}
