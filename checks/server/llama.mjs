/**
 * Runs turns with reasoning and a call through the proxy and the real llama-server, in both modes, with the real clients.
 * The models are tiny generated ones that say a fixed script, under the families' real chat templates.
 *
 *     node checks/server/llama.mjs LLAMA_SERVER PYTHON SHARED_FOLDER
 */
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import Anthropic from '@anthropic-ai/sdk'
import OpenAI from 'openai'
import { createFetch, joinChunks } from 'unbraid'
import { freePort, start, startProxy } from './processes.mjs'

const [llamaServer, python, shared] = process.argv.slice(2)
const THOUGHT = 'The user wants the weather.'
const thought = ['The user', ' wants the', ' weather.']
const parameters = { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] }
const tools = [{ type: 'function', function: { name: 'get_weather', description: 'The weather', parameters } }]
const question = { role: 'user', content: 'Weather in Zürich?' }

const models = {
  qwen3: {
    template: 'qwen3--Qwen3.jinja',
    script: [
      '<think>',
      ...thought,
      '</think>',
      '\n\n',
      '<tool_call>',
      '\n{"name": "get_',
      'weather", "arguments": {"ci',
      'ty": "Zürich"}}\n',
      '</tool_call>',
      '<|im_end|>',
    ],
    markers: ['<think>', '</think>', '<tool_call>', '</tool_call>'],
    controls: ['<|im_start|>', '<|im_end|>'],
    eos: '<|im_end|>',
    runs: { auto: '/v1/chat/completions', completions: '/v1/completions' },
  },
  // Its prompt opens the reasoning, and its markers are control tokens, which llama.cpp's chat route drops.
  'kimi-k2': {
    template: 'kimi-k2--Kimi-K2.5.jinja',
    script: [
      ...thought,
      '</think>',
      '<|tool_calls_section_begin|>',
      '<|tool_call_begin|>',
      'functions.get_weather:0',
      '<|tool_call_argument_begin|>',
      '{"city": ',
      '"Zürich"}',
      '<|tool_call_end|>',
      '<|tool_calls_section_end|>',
      '<|im_end|>',
    ],
    markers: ['<think>', '</think>'],
    controls: [
      'im_system',
      'im_user',
      'im_assistant',
      'im_middle',
      'im_end',
      'tool_calls_section_begin',
      'tool_call_begin',
      'tool_call_argument_begin',
      'tool_call_end',
      'tool_calls_section_end',
    ].map((name) => `<|${name}|>`),
    eos: '<|im_end|>',
    runs: { auto: '/v1/completions' },
  },
}

async function startLlama(name, { template, script, ...spec }) {
  mkdirSync('.cache/gguf', { recursive: true })
  const [specPath, modelPath] = ['spec.json', 'model.gguf'].map((file) => join('.cache/gguf', file))
  const source = readFileSync(join(shared, 'templates', template), 'utf8')
  writeFileSync(specPath, JSON.stringify({ ...spec, scripts: [script], template: source }))
  execFileSync(python, ['checks/server/scripted-gguf.py', modelPath, specPath])
  const port = await freePort()
  // The alias names no family, so the format must come from the template.
  const flags = ['--model', modelPath, '--alias', 'local', '--host', '127.0.0.1', '--port', String(port), '--offline']
  console.log(`llama-server with a scripted ${name} model`)
  return start(llamaServer, [...flags, '--threads', '1', '--no-warmup'], port)
}

async function chatLoop(client) {
  const messages = [question]
  const streamed = await joinChunks(
    await client.chat.completions.create({ model: 'local', messages, tools, stream: true }),
  )
  messages.push(streamed, { role: 'tool', tool_call_id: streamed.tool_calls[0].id, content: '3 °C' })
  const whole = await client.chat.completions.create({ model: 'local', messages, tools })
  for (const { reasoning_content, content, tool_calls } of [streamed, whole.choices[0].message]) {
    assert.deepEqual([reasoning_content, content], [THOUGHT, null])
    assert.deepEqual(
      tool_calls.map((call) => call.function),
      [{ name: 'get_weather', arguments: '{"city": "Zürich"}' }],
    )
  }
  assert.equal(whole.choices[0].finish_reason, 'tool_calls')
  return { messages, promptTokens: whole.usage.prompt_tokens }
}

async function otherRoutes(url, openai) {
  const request = { model: 'local', input: [question], tools: [{ type: 'function', ...tools[0].function }] }
  const { output } = await openai.responses.stream(request).finalResponse()
  assert.deepEqual(
    output.map(({ type }) => type),
    ['reasoning', 'function_call'],
  )
  assert.equal(output[1].arguments, '{"city": "Zürich"}')

  const anthropic = new Anthropic({ baseURL: url, apiKey: 'none', maxRetries: 0 })
  const asked = { model: 'local', messages: [question], tools: [{ name: 'get_weather', input_schema: parameters }] }
  const { content, stop_reason, usage } = await anthropic.messages.stream({ ...asked, max_tokens: 100 }).finalMessage()
  assert.deepEqual([content[0].thinking, content[1].input, stop_reason], [THOUGHT, { city: 'Zürich' }, 'tool_use'])
  const { input_tokens } = await anthropic.messages.countTokens(asked)
  assert.equal(input_tokens, usage.input_tokens + (usage.cache_read_input_tokens ?? 0))
}

/** The same loop in process, where what is sent can be seen. */
async function inProcess(llama, mode, route, eos) {
  const sent = []
  const fetch = createFetch({
    mode,
    fetch(url, init) {
      if (url.endsWith('completions')) sent.push({ path: new URL(url).pathname, body: JSON.parse(init.body) })
      return globalThis.fetch(url, init)
    },
  })
  const client = new OpenAI({ baseURL: `${llama.url}/v1`, apiKey: 'none', maxRetries: 0, fetch })
  const post = async (path, body) =>
    (await globalThis.fetch(llama.url + path, { method: 'POST', body: JSON.stringify(body) })).json()
  await chatLoop(client)
  assert.deepEqual(
    sent.map(({ path }) => path),
    [route, route],
  )
  const { body } = sent[1]
  const prompt = body.prompt
    ? (await post('/detokenize', { tokens: body.prompt })).content
    : (await post('/apply-template', body)).prompt
  assert.ok(prompt.includes(THOUGHT), 'the second prompt holds the first reasoning')
  if (!body.prompt) return

  const [eosId] = (await post('/tokenize', { content: eos })).tokens
  for (const content of ['Say it.', `Say ${eos} twice: ${eos}`])
    await client.chat.completions.create({ model: 'local', messages: [{ role: 'user', content }] })
  const [plain, quoting] = sent.slice(-2).map((each) => each.body.prompt)
  assert.equal(quoting.filter((id) => id === eosId).length, plain.filter((id) => id === eosId).length)
  assert.ok((await post('/detokenize', { tokens: quoting })).content.includes(`Say ${eos} twice: ${eos}`))
}

for (const [name, { runs, ...model }] of Object.entries(models)) {
  const llama = await startLlama(name, model)
  const sizes = []
  for (const [mode, route] of Object.entries(runs)) {
    const proxy = await startProxy(llama.url, mode === 'auto' ? [] : ['--mode', mode])
    const openai = new OpenAI({ baseURL: `${proxy.url}/v1`, apiKey: 'none', maxRetries: 0 })
    sizes.push((await chatLoop(openai)).promptTokens)
    await otherRoutes(proxy.url, openai)
    await inProcess(llama, mode, route, model.eos)
    assert.equal(await proxy.stop(), 0)
    console.log(`  mode ${mode}, by ${route}: chat, Responses, Messages and createFetch are right`)
  }
  assert.equal(new Set(sizes).size, 1, 'both modes send a prompt of the same size')
  await llama.stop()
}
