import type { CallValue } from '../bodies/body.ts'
import { escapeAttribute, fill, type Pair } from '../scan/index.ts'
import type { Format, Messages } from './declaration.ts'

/** A turn in no particular format. */
export interface TurnValue {
  reasoning?: string
  content?: string
  toolCalls?: readonly CallValue[]
}

/** Spells a turn as a model would whose prompt left nothing open, less the stop token. */
export function renderTurn(format: Format, turn: TurnValue): string {
  const { reasoning = '', content = '', toolCalls = [] } = turn
  const thought = reasoning && format.reasoning ? wrap(format.reasoning, reasoning) : ''
  const calls = toolCalls.map((call, index) => renderCall(format, call, index))
  if (format.messages) return renderMessages(format, format.messages, thought, content, calls)
  const { before = '', separator = '' } = format.call
  const section = calls.length > 0 ? (content && before) + wrap(format.section, calls.join(separator)) : ''
  return thought + wrap(format.content, content) + section + (format.end ?? '')
}

function renderMessages(format: Format, messages: Messages, thought: string, content: string, calls: string[]): string {
  const { open = '', close = '' } = format.content ?? {}
  const answer = content && wrap({ open: (calls.length > 0 && messages.preamble) || open, close }, content)
  return [thought, answer, ...calls].filter(Boolean).join(messages.open)
}

function renderCall({ call, escapes }: Format, value: CallValue, index: number): string {
  const open = fill(call.open, { name: escapeAttribute(value.name, escapes), index: String(index) })
  const body = call.body.render(value, escapes)
  // With no arguments between them, the opener and the closer share one line break.
  return open + body + (body === '' && open.endsWith('\n') ? call.close.replace(/^\n/, '') : call.close)
}

function wrap(pair: Pair | undefined, text: string): string {
  return pair ? pair.open + text + pair.close : text
}
