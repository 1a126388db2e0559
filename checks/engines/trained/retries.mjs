/**
 * retries.mjs [MODEL]: the share of turns whose calls are valid, on llama-server with no grammar, as checks and retries
 * are added. Each request to the engine is generated once, so every setting starts from the same first tries.
 */
import assert from 'node:assert/strict'
import { join } from 'node:path'
import OpenAI from 'openai'
import { createFetch } from '../../../dist/src/index.js'
import { SHARED } from '../paths.mjs'
import { isValid, requests } from './errands.mjs'
import { llamaServer } from './servers.mjs'

const [model = 'SmolLM2-1.7B-Instruct'] = process.argv.slice(2)
/** SmolLM2's own template has no place for tools, and this one writes calls much as it was trained to. */
const TEMPLATE = join(SHARED, 'templates/qwen3--Qwen2.5-7B-Instruct.jinja')
const settings = {
  neither: {},
  checkCalls: { checkCalls: true },
  'retries: 1': { retries: 1 },
  'retries: 2': { retries: 2 },
}

const generated = new Map()
async function once(url, init) {
  if (!url.endsWith('/completions')) return fetch(url, init)
  const { grammar, json_schema, response_format, tools: offered, tool_choice } = JSON.parse(init.body)
  assert.ok(!grammar && !json_schema && !response_format && (!offered || tool_choice === 'none'), 'It has a grammar.')
  if (!generated.has(init.body)) generated.set(init.body, await (await fetch(url, init)).json())
  return Response.json(generated.get(init.body))
}

// Small batches keep a prompt away from BLAS, which is slow on quantised weights.
const engine = await llamaServer(model, ['--chat-template-file', TEMPLATE, '--ubatch-size', '16'])
const rows = Object.entries(settings).map(([name, options]) => {
  const fetch = createFetch({ ...options, mode: 'completions', grammarBackend: 'none', fetch: once, onWarning() {} })
  const client = new OpenAI({ baseURL: `${engine.url}/v1`, apiKey: 'unused', maxRetries: 0, fetch })
  return { name, client, valid: 0, unreported: 0, tokens: 0 }
})
try {
  for (const request of requests) {
    console.error(request.messages[0].content)
    for (const row of rows) {
      const asked = { ...request, model, tool_choice: 'required', temperature: 0.7, seed: 1, max_tokens: 120 }
      const { choices, usage } = await row.client.chat.completions.create(asked)
      const [{ message, diagnostics }] = choices
      const calls = (message.tool_calls ?? []).map((call) => call.function)
      const valid = calls.length > 0 && calls.every(isValid)
      row.valid += Number(valid)
      row.unreported += Number(!calls.every(isValid) && !diagnostics)
      row.tokens += usage.completion_tokens
      console.error(`  ${row.name}: ${valid ? 'valid' : 'INVALID'}`, JSON.stringify(calls.length > 0 ? calls : message))
    }
  }
} finally {
  await engine.stop()
}
console.log(`${model}, ${requests.length} requests`)
console.table(rows, ['name', 'valid', 'unreported', 'tokens'])
