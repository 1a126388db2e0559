/** Spells a case for each API, sends it with that API's own SDK, and reads the reply into one shape. */
import Anthropic from '@anthropic-ai/sdk'
import OpenAI from 'openai'
import { QUESTION } from './cases.mjs'

const MAX_TOKENS = 160
const EFFORTS = { on: 'medium', off: 'none' }
const CLIENT = { apiKey: 'none', maxRetries: 0, timeout: 30_000, logLevel: 'off', fetch: fetchWithReason }
const question = { role: 'user', content: QUESTION }

/** Some engines give an error in a shape that the SDKs do not show. */
async function fetchWithReason(url, init) {
  const response = await fetch(url, init)
  if (response.ok) return response
  const text = await response.text()
  return new Response(/"message": ?"((?:[^"\\]|\\.)*)/.exec(text)?.[1] ?? text, { status: response.status })
}

/** Nine letters and digits, which is all that Mistral takes. */
const idOf = (at) => `call0000${at}`
const textOf = (parts, key = 'text') => parts.map((part) => part[key] ?? '').join('')
const ofType = (items, type) => items.filter((item) => item.type === type)

const chat = {
  canSay: ({ prefill }) => !prefill,
  body: ({ thinking, tools, choice, parallel, schema, stop, history, byTemplate }, { family, thoughtField }) => ({
    messages: [question, ...(history ? chat.history(history, thoughtField) : [])],
    max_tokens: MAX_TOKENS,
    ...(byTemplate ? { chat_template_kwargs: family.off } : { reasoning_effort: EFFORTS[thinking] }),
    tools: tools?.map((tool) => ({ type: 'function', function: tool })),
    tool_choice: choice?.name ? { type: 'function', function: choice } : choice,
    parallel_tool_calls: parallel,
    response_format: schema && { type: 'json_schema', json_schema: { name: 'reply', strict: true, schema } },
    stop,
  }),
  history: ({ thought, calls, results }, thoughtField) => [
    {
      role: 'assistant',
      content: '',
      [thoughtField]: thought,
      tool_calls: calls.map(({ name, args }, at) => ({
        id: idOf(at),
        type: 'function',
        function: { name, arguments: JSON.stringify(args) },
      })),
    },
    ...results.map((content, at) => ({ role: 'tool', tool_call_id: idOf(at), content })),
  ],
  async send(url, body, stream) {
    const response = await new OpenAI({ ...CLIENT, baseURL: `${url}/v1` }).chat.completions.create({ ...body, stream })
    const reply = { reasoning: '', text: '', calls: [] }
    for await (const { choices } of stream ? response : [response]) {
      const part = choices[0]?.delta ?? choices[0]?.message ?? {}
      reply.reasoning += part.reasoning_content ?? part.reasoning ?? ''
      reply.text += part.content ?? ''
      for (const [at, call] of (part.tool_calls ?? []).entries()) {
        const index = stream ? call.index : at
        reply.calls[index] ??= { name: '', json: '' }
        reply.calls[index].name += call.function?.name ?? ''
        reply.calls[index].json += call.function?.arguments ?? ''
      }
      reply.finish = choices[0]?.finish_reason ?? reply.finish
    }
    return reply
  },
}

const responses = {
  canSay: ({ prefill, stop, byTemplate }) => !prefill && !stop && !byTemplate,
  body: ({ thinking, tools, choice, parallel, schema, history }) => ({
    input: [question, ...(history ? responses.history(history) : [])],
    store: false,
    max_output_tokens: MAX_TOKENS,
    reasoning: thinking && { effort: EFFORTS[thinking] },
    tools: tools?.map((tool) => ({ type: 'function', ...tool })),
    tool_choice: choice?.name ? { type: 'function', ...choice } : choice,
    parallel_tool_calls: parallel,
    text: schema && { format: { type: 'json_schema', name: 'reply', strict: true, schema } },
  }),
  history: ({ thought, calls, results }) => [
    { type: 'reasoning', id: 'rs_0', summary: [], content: [{ type: 'reasoning_text', text: thought }] },
    ...calls.map(({ name, args }, at) => ({
      type: 'function_call',
      call_id: idOf(at),
      name,
      arguments: JSON.stringify(args),
    })),
    ...results.map((output, at) => ({ type: 'function_call_output', call_id: idOf(at), output })),
  ],
  async send(url, body, stream) {
    const response = await new OpenAI({ ...CLIENT, baseURL: `${url}/v1` }).responses.create({ ...body, stream })
    const { output, status, error } = stream ? await responses.join(response) : response
    if (error) throw new Error(error.message)
    const calls = ofType(output, 'function_call').map((call) => ({ name: call.name, json: call.arguments }))
    return {
      reasoning: textOf(ofType(output, 'reasoning').flatMap((it) => (it.content?.length ? it.content : it.summary))),
      text: textOf(ofType(output, 'message').flatMap((it) => it.content)),
      calls,
      finish: status === 'completed' ? (calls.length ? 'tool_calls' : 'stop') : status,
    }
  },
  /** The items as the stream announced them, since an agent acts on those and not on the closing summary. */
  async join(events) {
    const output = []
    let last
    for await (const event of events) {
      if (event.type === 'response.output_item.done') output.push(event.item)
      last = event.response ?? last
    }
    return { ...last, output }
  },
}

const FINISHES = { end_turn: 'stop', stop_sequence: 'stop', tool_use: 'tool_calls' }

const messages = {
  canSay: ({ byTemplate }) => !byTemplate,
  body: ({ thinking, tools, choice, parallel, schema, stop, history, prefill }) => ({
    messages: [
      question,
      ...(history ? messages.history(history) : []),
      ...(prefill ? [{ role: 'assistant', content: prefill }] : []),
    ],
    max_tokens: MAX_TOKENS,
    thinking: thinking && { type: thinking === 'on' ? 'adaptive' : 'disabled' },
    tools: tools?.map(({ parameters, ...tool }) => ({ ...tool, input_schema: parameters })),
    tool_choice: messages.choice(choice, parallel),
    output_config: schema && { format: { type: 'json_schema', schema } },
    stop_sequences: stop,
  }),
  choice(choice, parallel) {
    if (parallel === false) return { type: 'auto', disable_parallel_tool_use: true }
    if (choice?.name) return { type: 'tool', ...choice }
    return choice && { type: choice === 'required' ? 'any' : choice }
  },
  history: ({ thought, calls, results }) => [
    {
      role: 'assistant',
      content: [
        { type: 'thinking', thinking: thought, signature: '' },
        ...calls.map(({ name, args }, at) => ({ type: 'tool_use', id: idOf(at), name, input: args })),
      ],
    },
    { role: 'user', content: results.map((content, at) => ({ type: 'tool_result', tool_use_id: idOf(at), content })) },
  ],
  async send(url, body, stream) {
    const client = new Anthropic({ ...CLIENT, baseURL: url }).messages
    const { content, stop_reason } = await (stream ? client.stream(body).finalMessage() : client.create(body))
    return {
      reasoning: textOf(ofType(content, 'thinking'), 'thinking'),
      text: textOf(ofType(content, 'text')),
      calls: ofType(content, 'tool_use').map(({ name, input }) => ({ name, json: JSON.stringify(input) })),
      finish: FINISHES[stop_reason] ?? stop_reason,
    }
  },
}

/** The six ways to send a case. */
export const forms = Object.entries({ chat, responses, messages }).flatMap(([name, api]) =>
  [false, true].map((stream) => ({ name: `${name}-${stream ? 'stream' : 'whole'}`, api, stream })),
)
