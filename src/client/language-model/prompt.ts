/** The AI SDK's prompt as chat messages, and back. What chat cannot say is kept aside, and put back in its place. */
import type { LanguageModelV3Message, LanguageModelV3ToolResultPart } from '@ai-sdk/provider'
import { type Json, parseJson, writeJson } from '../../common/index.ts'
import type { ChatToolCall } from '../../common/wire.ts'

type Message = LanguageModelV3Message
type Part = Exclude<Message['content'], string>[number]

export class Conversation {
  readonly messages: Json[]
  readonly #prompt: Message[]
  /** The SDK's own message for each of ours. */
  readonly #originals = new Map<string, Message>()
  readonly #aside: Part[] = []

  constructor(prompt: Message[]) {
    this.#prompt = prompt
    this.messages = prompt
      .flatMap((message) => this.#split(message))
      .map((message) => {
        const chat = this.#toChat(message)
        this.#originals.set(writeJson(chat), message)
        return chat
      })
  }

  /** The prompt for these messages, of which only those that were changed are written anew. */
  promptFor(messages: readonly Json[]): Message[] {
    if (writeJson(messages) === writeJson(this.messages)) return this.#prompt
    const names = new Map(messages.flatMap(callsIn).map(({ id, function: { name } }) => [id, name]))
    return messages.map((message) => this.#originals.get(writeJson(message)) ?? this.#fromChat(message, names))
  }

  /** Chat has a message for each result. */
  #split(message: Message): Message[] {
    if (message.role !== 'tool') return [message]
    return message.content.flatMap((part) => (part.type === 'tool-result' ? { ...message, content: [part] } : []))
  }

  #toChat({ role, content }: Message): Json {
    if (typeof content === 'string') return { role, content }
    const parts: readonly Part[] = content
    const [first] = parts
    if (role === 'tool' && first?.type === 'tool-result')
      return { role, tool_call_id: first.toolCallId, content: textOfResult(first) }
    const joined = (type: string) =>
      parts.map((part) => (part.type === type && 'text' in part ? part.text : '')).join('')
    if (role === 'user') {
      const isOneText = parts.length === 1 && first?.type === 'text'
      return { role, content: isOneText ? joined('text') : parts.map((part) => this.#toChatPart(part)) }
    }
    const tool_calls = parts.flatMap((part) =>
      part.type === 'tool-call' && !part.providerExecuted
        ? {
            id: part.toolCallId,
            type: 'function',
            function: { name: part.toolName, arguments: writeJson(part.input ?? {}) },
          }
        : [],
    )
    const reasoning_content = joined('reasoning')
    return {
      role,
      content: joined('text'),
      ...(reasoning_content && { reasoning_content }),
      ...(tool_calls.length > 0 && { tool_calls }),
    }
  }

  #toChatPart(part: Part): Json {
    return part.type === 'text'
      ? { type: 'text', text: part.text }
      : { type: 'file', aside: this.#aside.push(part) - 1 }
  }

  #fromChat(message: Json, names: ReadonlyMap<unknown, string>): Message {
    const { role, content, tool_call_id, reasoning_content: thought = message.reasoning } = message
    const given: Json[] = Array.isArray(content) ? content : content ? [{ text: content }] : []
    const parts = given.map(
      ({ aside, text }) => this.#aside[Number(aside)] ?? { type: 'text', text: String(text ?? '') },
    )
    const text = given.map((part) => part.text ?? '').join('\n')
    if (role === 'system' || role === 'developer') return { role: 'system', content: text }
    if (role === 'tool') {
      const call = { toolCallId: String(tool_call_id), toolName: names.get(tool_call_id) ?? '' }
      return { role, content: [{ type: 'tool-result', ...call, output: { type: 'text', value: text } }] }
    }
    const calls = callsIn(message).map(({ id, function: called }) => {
      const input = typeof called.arguments === 'string' ? parseJson(called.arguments) : called.arguments
      return { type: 'tool-call', toolCallId: id, toolName: called.name, input: input ?? {} }
    })
    return {
      role,
      content: [...(thought ? [{ type: 'reasoning', text: thought }] : []), ...parts, ...calls],
    } as Message
  }
}

const callsIn = ({ tool_calls }: Json) => (tool_calls ?? []) as ChatToolCall[]

function textOfResult({ output }: LanguageModelV3ToolResultPart): string {
  if (output.type === 'execution-denied') return output.reason ?? 'The call was denied.'
  return output.type === 'text' || output.type === 'error-text' ? output.value : writeJson(output.value)
}
