import { isObject, parseJson } from '../common/index.ts'
import type { ChatMessage, ChatToolCall, EngineCall, EngineChunk } from '../common/wire.ts'
import { customCall } from '../stream/custom-calls.ts'
import { StreamError } from '../stream/errors.ts'

/**
 * Joins a chat stream's chunks into the assistant's message, ready to go back into the history. The openai SDK's own
 * helper keeps only the last piece of the reasoning. A call that was cut short is in `cut_call`, and must not be run.
 *
 *     messages.push(await joinChunks(await client.chat.completions.create({ model, messages, stream: true })))
 */
export async function joinChunks(
  chunks: AsyncIterable<EngineChunk> | Iterable<EngineChunk>,
  choice = 0,
): Promise<ChatMessage> {
  let content = ''
  let reasoning = ''
  let finishReason: string | undefined
  const calls: ChatToolCall[] = []
  /** The call that the latest text belongs to. */
  let open: ChatToolCall | undefined

  for await (const chunk of chunks) {
    const { delta, finish_reason } = chunk.choices?.find(({ index = 0 }) => index === choice) ?? {}
    const thought = delta?.reasoning_content || delta?.reasoning
    reasoning += thought ?? ''
    content += delta?.content ?? ''
    if (thought || delta?.content) open = undefined
    for (const { index = 0, id, function: piece, custom } of delta?.tool_calls ?? []) {
      if (custom) {
        const before = (calls[index] as EngineCall | undefined)?.custom
        const input = (before?.input ?? '') + (custom.input ?? '')
        calls[index] = customCall(calls[index]?.id || id || '', before?.name || custom.name || '', input)
        open = calls[index]
        continue
      }
      calls[index] ??= { id: '', type: 'function', function: { name: '', arguments: '' } }
      open = calls[index]
      open.id ||= id ?? ''
      open.function.name ||= piece?.name ?? ''
      open.function.arguments += piece?.arguments ?? ''
      // A call that came whole, as a held one does, is not the one that was cut.
      if (piece?.name && isObject(parseJson(piece.arguments ?? ''))) open = undefined
    }
    finishReason = finish_reason ?? finishReason
  }

  if (!finishReason) throw new StreamError('unfinished', `The stream ended with no finish reason for choice ${choice}.`)
  const stopped = finishReason === 'stop' || finishReason === 'tool_calls'
  const cut = stopped ? undefined : open
  const finished = calls.filter((call) => call !== cut)
  return {
    role: 'assistant',
    content: content || (finished.length > 0 ? null : ''),
    ...(reasoning && { reasoning_content: reasoning }),
    ...(finished.length > 0 && { tool_calls: finished }),
    ...(cut && { cut_call: cut }),
  }
}
