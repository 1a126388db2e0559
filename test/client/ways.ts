/** The ways to an engine: `createFetch`, and the server's three APIs. Each gives a turn in the same terms. */
import OpenAI from 'openai'
import { createFetch } from '../../src/client/index.ts'
import { fakeEngine, host, parameters, proxyTo, question, model as qwen, tools } from '../server/helpers.ts'

export const ways = ['createFetch', 'chat', 'responses', 'messages']
export const chatWays = ways.slice(0, 2)

/** `reasoning` and `content` are all that was sent as such, and `calls` has the arguments of every call that was begun. */
const blank = () => ({ reasoning: '', content: '', calls: [] })

async function chat(client, { withTools, ...asked }) {
  const turn = blank()
  const response = await client.chat.completions.create({ messages: [question], ...(withTools && { tools }), ...asked })
  for await (const { choices } of asked.stream ? response : [response]) {
    const said = choices[0]?.delta ?? choices[0]?.message ?? {}
    turn.reasoning += said.reasoning_content ?? ''
    turn.content += said.content ?? ''
    for (const [at, { index = at, function: called }] of (said.tool_calls ?? []).entries())
      turn.calls[index] = (turn.calls[index] ?? '') + called.arguments
  }
  return turn
}

async function responses(client, { withTools, ...asked }) {
  const turn = blank()
  const offered = withTools && { tools: [{ type: 'function', name: 'weather', parameters }] }
  const response = await client.responses.create({ input: question.content, ...offered, ...asked })
  const items = asked.stream ? [] : response.output
  for await (const event of asked.stream ? response : []) {
    if (event.type === 'response.output_item.done') items.push(event.item)
    if (event.type === 'error' || event.type === 'response.failed') throw new Error('The response failed.')
  }
  for (const { type, content, arguments: text } of items) {
    if (type === 'function_call') turn.calls.push(text)
    else turn[type === 'reasoning' ? 'reasoning' : 'content'] += content.map((part) => part.text).join('')
  }
  return turn
}

async function messages(client, { withTools, stream, ...asked }) {
  const turn = blank()
  const offered = withTools && { tools: [{ name: 'weather', input_schema: parameters }] }
  const request = { messages: [question], max_tokens: 8000, ...offered, ...asked }
  const message = await (stream ? client.messages.stream(request).finalMessage() : client.messages.create(request))
  for (const { thinking = '', text = '', input } of message.content) {
    turn.reasoning += thinking
    turn.content += text
    if (input) turn.calls.push(JSON.stringify(input))
  }
  return turn
}

/** A fake engine that can be restarted as another, and a way to it. `intercept` may answer in the engine's place. */
export async function connect(way, engineOptions = {}, options = {}) {
  const link = {
    engine: undefined,
    intercept: undefined,
    /** The path of every request, across restarts. */
    asked: [],
    warnings: [],
    count: (path) => link.asked.filter((each) => each === path).length,
    restart({ intercept = undefined, ...next }) {
      Object.assign(link, { engine: fakeEngine(next), intercept })
    },
  }
  link.restart(engineOptions)
  async function reach(request) {
    const { pathname } = new URL(request.url)
    link.asked.push(pathname)
    const body = request.method === 'POST' ? await request.clone().json() : {}
    return (await link.intercept?.(pathname, body, request)) ?? link.engine.fetch(request)
  }

  const settings = { onWarning: (warning) => link.warnings.push(warning), ...options }
  const fetch = () => createFetch({ fetch: (...args) => reach(new Request(...args)), ...settings })
  const clients =
    way === 'createFetch'
      ? { openai: new OpenAI({ baseURL: 'http://engine.test/v1', apiKey: 'key', fetch: fetch(), maxRetries: 0 }) }
      : await proxyTo((await host(reach)).url, settings)
  const speak = { createFetch: chat, chat, responses, messages }[way]
  const model = engineOptions.model ?? qwen
  const ask = (asked = {}) => speak(way === 'messages' ? clients.anthropic : clients.openai, { model, ...asked })
  return Object.assign(link, clients, { ask })
}
