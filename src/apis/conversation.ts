import { type Json, RequestError, type ToolCall } from '../common/index.ts'
import type { ChatMessage } from '../common/wire.ts'
import { chatCall } from '../stream/chat.ts'
import type { ChatRequest } from './api.ts'

/** A part of a chat message. */
export type ContentPart =
  { type: 'text'; text: string } | { type: 'image_url'; image_url: Json } | { type: 'file'; file: Json }

/** A text part. */
export const textPart = (text: string): ContentPart => ({ type: 'text', text })

/** Gathers another API's items into chat messages. They are fitted to the template later, like a chat client's. */
export class Conversation {
  readonly #messages: ChatRequest['messages'] = []
  /** The assistant's message that further reasoning, text and calls belong to. */
  #turn: (ChatMessage & Json) | undefined
  /** Images from tools. A tool's message holds only text, so they follow the run of results as the user's. */
  #attachments: { part: ContentPart; rank: number }[] = []
  /** Each call's place among all calls, since images too are paired with them only by their order. */
  readonly #ranks = new Map<string | undefined, number>()
  #callCount = 0

  /** Those that open the conversation are the pieces of one prompt. */
  system(parts: readonly ContentPart[]): void {
    const isOpening = this.#messages.length === 1 && this.#messages[0]?.role === 'system'
    const content = [isOpening && this.#messages.pop()?.content, textOf(parts)].filter(Boolean).join('\n\n')
    if (content) {
      if (this.#messages.length > 0) this.#tell([])
      this.#turn = undefined
      this.#messages.push({ role: 'system', content })
    }
    this.#attach(parts)
  }

  /** One of which nothing can be shown still ends the model's turn, which would otherwise be continued. */
  user(parts: readonly ContentPart[]): void {
    if (parts.length > 0) this.#tell(parts)
    else if (this.#turn) this.#tell([textPart('')])
  }

  /** Engines read one name or the other, so both are written. */
  reasoning(text: string): void {
    if (!text) return
    const turn = this.#assistant()
    turn.reasoning_content = (turn.reasoning_content ?? '') + text
    turn.reasoning = turn.reasoning_content
  }

  /** A turn's text was cut into items only where calls fell, so the pieces join with nothing between. */
  answer(parts: readonly ContentPart[]): void {
    this.#assistant().content += textOf(parts, '')
    this.#attach(parts)
  }

  call(call: ToolCall): void {
    const turn = this.#turn ?? this.#assistant()
    turn.tool_calls ??= []
    turn.tool_calls.push(chatCall(call))
    this.#ranks.set(call.id, this.#callCount++)
  }

  result(id: string, parts: readonly ContentPart[]): void {
    this.#turn = undefined
    this.#messages.push({ role: 'tool', tool_call_id: id, content: textOf(parts) })
    this.#attach(parts, this.#ranks.get(id))
  }

  /** `field` is where the client gave the conversation. */
  finish(field: string): ChatRequest['messages'] {
    this.#tell([])
    if (this.#messages.length === 0) throw new RequestError(field, 'It must hold at least one message with content.')
    return this.#messages
  }

  #assistant(): ChatMessage {
    if (this.#turn) return this.#turn
    this.#tell([])
    this.#turn = { role: 'assistant', content: '' }
    this.#messages.push(this.#turn)
    return this.#turn
  }

  #tell(parts: readonly ContentPart[]): void {
    const attached = this.#attachments.splice(0).sort((a, b) => a.rank - b.rank)
    const all = [...attached.map(({ part }) => part), ...parts]
    if (all.length === 0) return
    this.#turn = undefined
    this.#messages.push({ role: 'user', content: all.every((part) => part.type === 'text') ? textOf(all) : all })
  }

  #attach(parts: readonly ContentPart[], rank = this.#callCount): void {
    for (const part of parts) if (part.type !== 'text') this.#attachments.push({ part, rank })
  }
}

function textOf(parts: readonly ContentPart[], separator = '\n\n'): string {
  let text = ''
  for (const part of parts) if (part.type === 'text' && part.text) text += text ? separator + part.text : part.text
  return text
}
