import { afterEach, beforeEach, vi } from 'vitest'
import { wrapResponse } from '../../src/stream/index.ts'

// With the clock stopped, only steps limit a check, and a busy machine cannot change a verdict.
beforeEach(() => void vi.useFakeTimers({ toFake: ['Date'] }))
afterEach(() => void vi.useRealTimers())

/** What a client gets of a call with these arguments, under `checkCalls`. */
export function checked(parameters, text) {
  const diagnostics = []
  const tools = [{ type: 'function', function: { name: 'f', parameters } }]
  const content = `<tool_call>\n{"name": "f", "arguments": ${text}}\n</tool_call>`
  const options = { format: 'qwen3', startsIn: 'content', tools, checkCalls: true }
  const response = { choices: [{ message: { content } }] }
  const { choices } = wrapResponse(response, { ...options, onDiagnostic: (each) => diagnostics.push(each) })
  return { text: choices[0].message.tool_calls[0].function.arguments, diagnostics }
}
