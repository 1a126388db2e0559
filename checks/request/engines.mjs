// What adjustRequest sends to vLLM and SGLang passes their own request models, and holds no field that they lack.
// Usage: node checks/request/engines.mjs
import assert from 'node:assert'
import { adjustRequest } from 'unbraid'
import { mainFormats } from '../../dist/parsers/index.js'
import { ANSWER_FORMAT, combinations, named, report, run, tool } from './common.mjs'

const tools = [
  tool('get_weather', { city: { type: 'string' }, exact: { type: 'boolean' } }, ['city']),
  tool('search', { query: { type: 'string' } }, ['query']),
  tool('now', {}),
]
const cutCall = { id: 'call_1', type: 'function', function: { name: 'get_weather', arguments: '{"city": "Pa' } }
const messages = [
  { role: 'user', content: 'Weather?' },
  { role: 'assistant', content: null, reasoning: 'Look it up.', tool_calls: [cutCall] },
  { role: 'tool', tool_call_id: 'call_1', content: 'The call was cut.' },
]

/** Fields of the request, and options. */
const ASKS = {
  plain: [{ stop: ['END'], tools: [], tool_choice: 'auto' }],
  auto: [{ tools, reasoning_effort: 'high', stream: true, stream_options: { include_usage: true } }],
  none: [{ tools, tool_choice: 'none', reasoning_effort: 'none', separate_reasoning: false }],
  required: [{ tools, tool_choice: 'required', parallel_tool_calls: false, max_completion_tokens: 99 }],
  'required as JSON': [{ tools, tool_choice: 'required' }, { grammarBackend: 'llguidance' }],
  'named as JSON': [{ tools, tool_choice: named('now') }, { structuralTag: false }],
  'calls or format': [{ tools, response_format: ANSWER_FORMAT, logprobs: true, top_logprobs: 2 }],
  'JSON object': [{ response_format: { type: 'json_object' } }, { engineParsesReasoning: true, thinkingBudget: 500 }],
  regex: [{ response_format: { type: 'regex', regex: '[0-9]+' } }, { structuralTag: false }],
  'a schema for llguidance': [{ guided_json: { type: 'number', multipleOf: 0.5 } }],
  prefill: [{ messages: [messages[0], { role: 'assistant', content: 'It is' }], continue_final_message: true }],
  "another engine's field": [{ guided_choice: ['yes', 'no'], reasoning_effort: 0.35 }],
}
const ROUTES = {
  chat: {},
  text: { route: 'completions', prompt: 'Hi' },
  ids: { route: 'completions', promptIds: [1, 2] },
}

const WRONG = { model: 'm', messages: [messages[0]], response_format: { type: 'yaml' } }

const cases = combinations({
  format: mainFormats.map(({ id }) => id),
  ask: Object.keys(ASKS),
  route: Object.keys(ROUTES),
})
const results = ['vllm', 'sglang'].flatMap((engine) => {
  const bodies = cases.map(({ format, ask, route }) => {
    const [fields, options] = ASKS[ask]
    return adjustRequest({ model: 'm', messages, ...fields }, { format, engine, ...options, ...ROUTES[route] }).request
  })
  const [wrong, ...faults] = run(`${engine}-requests`, 'models.py', [WRONG, ...bodies], engine)
  assert(wrong, `${engine} passes a wrong request, so too much of it has been stood in for`)
  return faults.map((fault, n) => ({ group: engine, fault: fault && { ...cases[n], fault } }))
})
report(results, 'requests are valid')
