/** What llama-server's chat route makes of the words that its prompt ends in. */
import { isObject } from '../common/index.ts'
import { deltasOf, type FakeTurn } from './frames.ts'
import type { FakeRequestBody } from './requests.ts'

/** The thought that a prompt has opened, or opened and closed. */
const thoughtIn = (prompt = '') => /<(\w+)>\s*(<\/\1>\s*)?$/.exec(prompt.slice(-100))?.[0] ?? ''

/** With its reasoning parser off, its grammar has no place for the thought in the prompt. */
export function samplerRefusal(body: FakeRequestBody, prompt: string | undefined): string | undefined {
  const { reasoning_format, tool_choice, response_format: format } = body
  const hasGrammar = tool_choice === 'required' || (isObject(format) && format.type === 'json_schema')
  return reasoning_format === 'none' && hasGrammar && thoughtIn(prompt)
    ? 'Failed to initialize samplers: std::exception'
    : undefined
}

/** A whole reply begins with the prefill, and with the thought in the prompt if no parser takes that out. */
export function withPromptRepeated(turn: FakeTurn, body: FakeRequestBody, prompt = ''): FakeTurn {
  if (body.stream) return turn
  const { role, content } = (body.messages as FakeRequestBody[]).at(-1) ?? {}
  const prefill = role === 'assistant' && typeof content === 'string' && prompt.endsWith(content) ? content : ''
  const thought = body.reasoning_format === 'none' ? thoughtIn(prompt.slice(0, prompt.length - prefill.length)) : ''
  const [first = '', ...rest] = deltasOf(turn)
  return thought || prefill ? { ...turn, chunks: [thought + prefill + first, ...rest] } : turn
}
