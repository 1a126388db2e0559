import { once } from 'node:events'
import type { AddressInfo } from 'node:net'
import { serve } from '@hono/node-server'
import { onTestFinished } from 'vitest'
import { AWKWARD, QUESTIONS, type QuestionName } from '../../src/doctor/questions.ts'
import { createFakeEngine, type FakeEngineOptions, type FakeRequestBody } from '../../src/fake-engine/index.ts'

export const call = (name: string, args: object) =>
  `<tool_call>\n${JSON.stringify({ name, arguments: args })}\n</tool_call>`
const weather = call('get_weather', { city: 'Oslo' })
const thought = '<think>\nLet me see.\n</think>\n\n'

type Script = Partial<Record<QuestionName, string | ((body: FakeRequestBody) => string)>>

/** What a good Qwen3 says. */
const RIGHT: Script = {
  answer: `${thought}Paris.`,
  thinking: `${thought}42`,
  notThinking: '72',
  call: thought + weather,
  parallel: `${weather}\n${call('get_time', { city: 'Bergen' })}`,
  values: call('save_code', AWKWARD),
  forced: weather,
  schema: `${thought}{"city": "Oslo"}`,
  result: 'It is 23 degrees.',
}

export interface Patient extends Partial<FakeEngineOptions> {
  says?: Script
  hidesTools?: boolean
  /** Answers in the engine's place, if it gives a response. */
  before?(path: string, body: FakeRequestBody, headers: Headers): Response | Promise<Response> | undefined
}

export function promptFor({ messages, tools, chat_template_kwargs: variables }: FakeRequestBody): string {
  const turns = (messages as FakeRequestBody[]).map(
    ({ role, content, tool_calls = '' }) => `${role}: ${content}${JSON.stringify(tool_calls)}\n`,
  )
  const closed = (variables as FakeRequestBody)?.enable_thinking === false ? '<think>\n\n</think>\n\n' : ''
  return `${tools ? JSON.stringify(tools) : ''}${turns.join('')}<|im_start|>assistant\n${closed}`
}

/** Serves a fake SGLang with the right parsers for one test, and gives its address. */
export async function engineWith({ says, hidesTools, before, ...options }: Patient = {}): Promise<string> {
  const script = Object.entries({ ...RIGHT, ...says })
  const prompt = (body: FakeRequestBody) => promptFor(hidesTools ? { ...body, tools: undefined } : body)
  function turns(body: FakeRequestBody) {
    const asked = Array.isArray(body.prompt) ? String.fromCodePoint(...body.prompt) : prompt(body)
    const isAsked = ([name]: [string, unknown]) =>
      asked.includes(`${QUESTIONS[name as QuestionName].messages[0]?.content}`)
    const [, said = 'Hello'] = script.find(isAsked) ?? []
    return { text: typeof said === 'string' ? said : said(body) }
  }
  const started = { engine: 'sglang', model: 'Qwen/Qwen3-8B', toolParser: 'qwen3', reasoningParser: 'qwen3' } as const
  const engine = createFakeEngine({ ...started, prompt, turns, ...options })

  async function fetch(request: Request): Promise<Response> {
    const text = await request.text()
    const { url, method, headers } = request
    const own = before?.(new URL(url).pathname, JSON.parse(text || '{}'), headers)
    return own ?? engine.fetch(url, { method, headers, body: text || undefined })
  }
  const server = serve({ fetch, hostname: '127.0.0.1', port: 0, overrideGlobalObjects: false })
  await once(server, 'listening')
  onTestFinished(() => void server.close())
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`
}
