/**
 * Has the installed vLLM and SGLang judge all that the proxy sends them, probes included, by their own request models.
 * They are several gigabytes, so CI does not run this; bench/peers/install.sh installs them.
 *
 *     node checks/server/request-models.mjs
 */
import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { serve as listen } from '@hono/node-server'
import { createFakeEngine } from 'unbraid/replay'
import { serve } from 'unbraid/server'

const schema = { type: 'object', properties: { city: { type: 'string' } } }
const user = { role: 'user', content: 'Hi' }
const chatTools = [{ type: 'function', function: { name: 'f', parameters: schema } }]
const messagesHistory = [
  user,
  {
    role: 'assistant',
    content: [
      { type: 'thinking', thinking: 'Hm.', signature: 's' },
      { type: 'tool_use', id: 'a', name: 'f', input: {} },
    ],
  },
  { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'a', content: '3' }] },
]
const messagesTools = [{ name: 'f', input_schema: schema }]
const requests = [
  ['chat/completions', { messages: [user] }],
  [
    'chat/completions',
    { messages: [user], reasoning_effort: 'low', max_completion_tokens: 9, stop: 'x', logprobs: true, top_logprobs: 2 },
  ],
  [
    'chat/completions',
    { messages: [user], response_format: { type: 'json_schema', json_schema: { name: 'x', schema } } },
  ],
  ...['auto', 'none', 'required', { type: 'function', function: { name: 'f' } }].map((tool_choice) => [
    'chat/completions',
    { messages: [user], tools: chatTools, tool_choice, parallel_tool_calls: false },
  ]),
  [
    'responses',
    {
      input: 'Hi',
      instructions: 'Be brief.',
      reasoning: { effort: 'high' },
      tools: [{ type: 'function', name: 'f', parameters: schema }],
    },
  ],
  [
    'messages',
    {
      messages: messagesHistory,
      tools: messagesTools,
      max_tokens: 99,
      top_k: 5,
      thinking: { type: 'enabled', budget_tokens: 9 },
    },
  ],
  ['messages', { messages: [user, { role: 'assistant', content: 'Well,' }], max_tokens: 99 }],
  ['messages/count_tokens', { messages: messagesHistory, tools: messagesTools }],
]

for (const engine of ['vllm', 'sglang']) {
  const fake = createFakeEngine({ engine, turns: [{ text: 'Hi' }], prompt: 'The prompt.', keepRequests: Infinity })
  const upstream = listen({ fetch: (request) => fake.fetch(request), hostname: '127.0.0.1', port: 0 })
  await once(upstream, 'listening')
  for (const mode of ['chat', 'completions']) {
    const logger = { debug() {}, warn() {}, error: console.error }
    const proxy = await serve({ upstream: `http://127.0.0.1:${upstream.address().port}`, port: 0, mode, logger })
    for (const model of ['Qwen/Qwen3-8B', 'openai/gpt-oss-20b', 'moonshotai/Kimi-K3']) {
      for (const [path, body] of requests) {
        const response = await fetch(`${proxy.url}/v1/${path}`, {
          method: 'POST',
          body: JSON.stringify({ model, stream: true, ...body }),
        })
        const text = await response.text()
        if (!response.ok) throw new Error(`${engine}, ${mode}, ${model}, ${path}: ${text}`)
      }
    }
    await proxy.close()
  }
  upstream.close()
  const input = JSON.stringify(fake.requests.filter(({ method }) => method === 'POST'))
  execFileSync(`.cache/${engine}/bin/python`, ['checks/server/request-models.py', engine], {
    input,
    stdio: ['pipe', 'inherit', 'inherit'],
  })
}
