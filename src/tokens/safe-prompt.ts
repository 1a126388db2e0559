import type { Variables } from './chat-template.ts'
import type { ControlTokens } from './control-tokens.ts'
import { Float } from './jinja/values.ts'

/**
 * Guards all the text of a request, so that only the template's own markup becomes control tokens. The exception is
 * the markers of reasoning in an assistant's content: clients leave reasoning there, and templates look for it.
 */
export function guardVariables(variables: Variables, controls: ControlTokens, reasoningMarkers: string[]): Variables {
  const guard = (data: unknown): unknown => {
    if (typeof data === 'string') return controls.guard(data)
    if (typeof data !== 'object' || data === null || data instanceof Float) return data
    if (Array.isArray(data)) return data.map(guard)
    const entries = data instanceof Map ? [...data] : Object.entries(data)
    const guarded = entries.map(([key, item]) => [controls.guardKey(key), guard(item)] as const)
    return data instanceof Map ? new Map(guarded) : Object.fromEntries(guarded)
  }
  const messages = variables.messages.map((message: { role?: unknown; content?: unknown }) =>
    message.role === 'assistant' && typeof message.content === 'string'
      ? { ...(guard(message) as object), content: controls.guardAround(reasoningMarkers, message.content) }
      : (guard(message) as object),
  )
  return { ...(guard({ ...variables, messages: [] }) as Variables), messages }
}
