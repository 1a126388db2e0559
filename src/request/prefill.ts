/** A prefill is a last assistant message that the model is to go on with. It is the start of the answer. */
import { isObject, type Json, without } from '../common/index.ts'
import type { Engine } from '../engines/index.ts'
import type { Format } from '../format/index.ts'
import type { TurnStart } from './start.ts'

export interface Prefill {
  text: string
  reasoning: string
}

export function prefillOf({ messages, continue_final_message }: Json): Prefill | undefined {
  const last: unknown = continue_final_message === true && Array.isArray(messages) ? messages.at(-1) : undefined
  if (!isObject(last) || last.role !== 'assistant' || (last.tool_calls as unknown[] | undefined)?.length)
    return undefined
  const parts = [last.content ?? ''].flat().map((part) => (isObject(part) ? part.text : part))
  if (!parts.every((part) => typeof part === 'string')) return undefined
  const reasoning = last.reasoning_content || last.reasoning
  return { text: parts.join('\n'), reasoning: typeof reasoning === 'string' ? reasoning : '' }
}

/** The request for the same turn, with nothing of it written yet. */
export function beforePrefill(request: Json): Json {
  const rest = without(request, ['continue_final_message', 'add_generation_prompt'])
  return { ...rest, messages: (request.messages as Json[]).slice(0, -1) }
}

/**
 * A prefill as the model would have written it from the start of its turn.
 * One that spells the format's markup itself says where it stands.
 */
export function asWritten({ text, reasoning: thought }: Prefill, format: Format, start: TurnStart): string {
  const { reasoning, content, messages } = format
  const isOpen = start.strand === 'reasoning'
  const opener = reasoning?.open.trim()
  if (opener && text.trimStart().startsWith(opener))
    return isOpen ? text.trimStart().slice(opener.length).replace(/^\n/, '') : text
  if (spellsMarkup(text, format) || start.state === 'closed') return text
  const hasThought = reasoning && (isOpen || thought !== '')
  const before = hasThought ? (isOpen ? '' : reasoning.open) + thought + reasoning.close : ''
  return before + (hasThought && messages ? messages.open : '') + (content?.open ?? '') + text
}

export function isAnswerOnly(prefill: Prefill | undefined, format: Format): boolean {
  return prefill?.reasoning === '' && !spellsMarkup(prefill.text, format)
}

function spellsMarkup(text: string, { reasoning, content }: Format): boolean {
  return [reasoning?.open, reasoning?.close, content?.open].some((marker) => marker && text.includes(marker.trim()))
}

/** A chat body that makes the engine go on with its prefill, which is given as it would be written. */
export function continuing(body: Json, written: string, { prefill }: Engine): Json {
  const { messages, chat_template_kwargs } = body
  if (prefill === 'appended')
    return { ...body, messages: (messages as Json[]).with(-1, { role: 'assistant', content: written }) }
  // Engines refuse to continue a message unless they are also told not to open another.
  const open = { ...body, add_generation_prompt: false }
  if (prefill !== 'variable') return open
  const variables = { ...(chat_template_kwargs as Json), continue_final_message: true }
  return { ...without(open, ['continue_final_message']), chat_template_kwargs: variables }
}

/** Whether a prompt ends in the prefill, and has not closed its message. */
export function leavesOpen(prompt: string, { text }: Prefill, { stops, messages }: Format): boolean {
  const end = prompt.trimEnd()
  return end.endsWith(text.trim()) && ![...stops, ...(messages?.close ?? [])].some((closer) => end.endsWith(closer))
}
