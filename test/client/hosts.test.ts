import { expect, test } from 'vitest'
import { createFetch } from '../../src/client/index.ts'

const CHAT = '/v1/chat/completions'
const messages = [{ role: 'user', content: 'Hi' }]
const tools = [{ type: 'function', function: { name: 'tide', parameters: { type: 'object' } } }]
const saying = (message, finish_reason = 'stop') => ({ choices: [{ index: 0, message, finish_reason }] })
const listing = (...pairs) => ({ data: pairs.map(([id, owned_by]) => ({ id, owned_by })) })

/** A server with only these routes. Each is a reply, or a function from the body to one. */
function serverWith(routes) {
  const asked = []
  const fetch = createFetch({
    onWarning() {},
    async fetch(url, { body, signal }) {
      signal?.throwIfAborted()
      const [path, json] = [new URL(url).pathname, body && JSON.parse(body)]
      asked.push({ path, body: json })
      const reply = typeof routes[path] === 'function' ? routes[path](json) : routes[path]
      return reply instanceof Response ? reply : Response.json(reply ?? {}, { status: reply ? 200 : 404 })
    },
  })
  async function ask(request, signal) {
    const body = JSON.stringify({ messages, ...request })
    const response = await fetch(`http://engine.test${CHAT}`, { method: 'POST', body, signal })
    return (await response.json()).choices?.[0].message
  }
  return { ask, asked, chats: () => asked.filter(({ path }) => path === CHAT).map(({ body }) => body) }
}

test("a host's JSON may quote the end of reasoning", async () => {
  const content = '{"tag":"</think>","n":1}'
  const { ask } = serverWith({ [CHAT]: saying({ content }) })
  expect((await ask({ model: 'qwen3-32b', response_format: { type: 'json_object' } })).content).toBe(content)
})

test("one turn that quotes it does not make reasoning of a host's next answer", async () => {
  const turns = [saying({ content: 'It ends with </think> and answers.' }), saying({ content: 'A long' }, 'length')]
  const { ask } = serverWith({ [CHAT]: () => turns.shift() })
  await ask({ model: 'deepseek-v3.1' })
  expect((await ask({ model: 'deepseek-v3.1' })).content).toBe('A long')
})

test("a host's own kinds of call reach the client whole", async () => {
  const tool_calls = [{ id: '1', type: 'custom', custom: { name: 'run', input: 'ls' }, signature: 'S' }]
  const { ask } = serverWith({ [CHAT]: saying({ content: null, tool_calls }, 'tool_calls') })
  expect((await ask({ model: 'acme', tools, parallel_tool_calls: false })).tool_calls).toEqual(tool_calls)
})

test("one client's malformed thought does not cost another its own", async () => {
  const refusal = () => Response.json({ error: { message: 'reasoning_content should be a string' } }, { status: 400 })
  const { ask, chats } = serverWith({
    [CHAT]: (body) => (Array.isArray(body.messages[1].reasoning_content) ? refusal() : saying({ content: 'Yes' })),
  })
  for (const reasoning_content of [['Hm'], 'Hm'])
    await ask({ model: 'qwen3-32b', messages: [...messages, { role: 'assistant', reasoning_content }, ...messages] })
  expect(chats().at(-1).messages[1].reasoning_content).toBe('Hm')
})

test("a host that only lists its models as vLLM's is given no trial", async () => {
  const model = 'Qwen/Qwen3-8B'
  const { ask, chats } = serverWith({ '/v1/models': listing([model, 'vllm']), [CHAT]: saying({ content: 'Yes' }) })
  await ask({ model, tools })
  expect(chats()).toHaveLength(1)
})

test("Ollama is known though a model's namespace is Dynamo's owner, and renders for no model that may be hosted", async () => {
  const model = 'hf.co/nvidia/Qwen3-8B-GGUF'
  const { ask, asked, chats } = serverWith({
    '/v1/models': listing([model, 'nvidia'], ['qwen3:8b', 'library']),
    '/api/version': { version: '0.24.0' },
    '/api/show': () => Response.json({ error: 'busy' }, { status: 503 }),
    [CHAT]: saying({ content: 'Yes' }),
  })
  await ask({ model, tools })
  expect(asked.map(({ path }) => path)).toContain('/api/show')
  expect(chats()).toHaveLength(1)
})

test("a client that hangs up during the template's trial does not cost the next its tools", async () => {
  const [model, client] = ['Qwen/Qwen2.5-7B', new AbortController()]
  const { ask, asked } = serverWith({
    '/v1/models': listing([model, 'vllm']),
    '/tokenize'({ messages, tools }) {
      if (tools?.[0].function.name === 'look_up') client.abort()
      return { tokens: [...Buffer.from(`${messages.map((m) => `<|im_start|>${m.role}\n${m.content}\n`).join('')}`)] }
    },
    '/detokenize': ({ tokens }) => ({ prompt: Buffer.from(tokens).toString() }),
    '/v1/completions': { choices: [{ index: 0, text: 'Yes', finish_reason: 'stop' }] },
    [CHAT]: saying({ content: 'Yes' }),
  })
  await expect(ask({ model, tools }, client.signal)).rejects.toThrow()
  await ask({ model, tools })
  const { body } = asked.at(-1)
  expect(body.prompt ? Buffer.from(body.prompt).toString() : JSON.stringify(body.messages)).toContain('tide')
})
