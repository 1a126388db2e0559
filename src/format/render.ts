import type { CallValue } from '../bodies/body.ts'
import { syntaxOf } from '../bodies/index.ts'
import { escapeAttribute, fill, type Pair } from '../scan/index.ts'
import type { Call, Format, Messages } from './declaration.ts'
import { closerAfterCall, shapeId } from './define.ts'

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
  const { call, content: wrapper, messages } = format
  const calls = call ? toolCalls.map((value, index) => renderCall(format, call, value, index)) : []
  if (messages) return renderMessages(format, messages, thought, content, calls)
  const { before = '', separator = '' } = call ?? {}
  const section = calls.length > 0 ? (content && before) + wrap(format.section, calls.join(separator)) : ''
  const isWrapped = wrapper?.calls !== 'instead' || content !== '' || section === ''
  const answer =
    wrapper?.calls === 'inside' ? wrap(wrapper, content + section) : (isWrapped ? wrap(wrapper, content) : '') + section
  return thought + answer + (format.end ?? '')
}

function renderMessages(format: Format, messages: Messages, thought: string, content: string, calls: string[]): string {
  const { open = '', close = '' } = format.content ?? {}
  const answer = content && wrap({ open: (calls.length > 0 && messages.preamble) || open, close }, content)
  return [thought, answer, calls.join(closerAfterCall(format) + messages.open)].filter(Boolean).join(messages.open)
}

function renderCall(format: Format, call: Call, value: CallValue, index: number): string {
  const id = shapeId(format, { name: value.name, index, unique: String(index).padStart(24, '0') })
  const open = fill(call.open, { name: escapeAttribute(value.name, format.escapes), index: String(index), id })
  const body = syntaxOf(call.body).render(value, format.escapes)
  // With no arguments between them, the opener and the closer share one line break.
  return open + body + (body === '' && open.endsWith('\n') ? call.close.replace(/^\n/, '') : call.close)
}

function wrap(pair: Pair | undefined, text: string): string {
  return pair ? pair.open + text + pair.close : text
}
