import { merged } from '../common/index.ts'
import { textOf } from '../history/index.ts'
import { messageOf, PromptError } from './errors.ts'
import { dumps, loads } from './jinja/json.ts'
import { lift } from './jinja/values.ts'
import type { ReasoningPlace } from './reasoning-places.ts'
import type { CheckedCall, CheckedMessage } from './request.ts'
import type { TemplateTraits } from './template-traits.ts'

/** Respells each message of an OpenAI conversation as a template with these traits reads it. */
export function adaptHistory(messages: CheckedMessage[], traits: TemplateTraits): object[] {
  const withArguments = messages.map((message, at) => {
    const calls = message.tool_calls?.map((call, n) => adaptCall(call, `messages[${at}].tool_calls[${n}]`, traits))
    return merged(message, { tool_calls: calls?.length ? calls : undefined })
  })
  const named = traits.needsResultName ? withResultNames(withArguments) : withArguments
  const hasReasoning = messages.some((message) => message.reasoning_content || message.reasoning)
  return named.map((message, at, all) => {
    const place = traits.reasoningPlaces[message.tool_calls ? 'calls' : at === all.length - 1 ? 'last' : 'earlier']
    const needsPlace = message.role === 'assistant' && (traits.needsReasoning || (place.isContagious && hasReasoning))
    return adaptMessage(
      message,
      traits,
      message.reasoning_content || message.reasoning || needsPlace ? place : undefined,
    )
  })
}

function adaptMessage(given: CheckedMessage, traits: TemplateTraits, place?: ReasoningPlace): object {
  const { reasoning_content, reasoning, ...message } = given
  const adapted = { ...message, content: adaptContent(message, traits) }
  if (!place) return adapted
  const thought = reasoning_content || reasoning || ''
  const text = textOf(message.content)
  if (traits.contentBesideReasoning || !message.tool_calls || !text) return place.put(adapted, thought)
  return place.put({ ...adapted, content: '' }, `${thought}\n\n${text}`)
}

function adaptContent({ role, content, tool_calls }: CheckedMessage, traits: TemplateTraits): unknown {
  if (tool_calls && (traits.nullContent === 'needed' || (traits.nullContent === 'read' && content == null))) return null
  const form = traits.contentForms.get(role) ?? 'text'
  if (form === 'text') return textOf(content)
  return form === 'parts' && !Array.isArray(content) ? [{ type: 'text', text: content ?? '' }] : (content ?? '')
}

/** Gives each result the name of the latest call that has its id. */
function withResultNames(messages: CheckedMessage[]): CheckedMessage[] {
  const names = new Map<unknown, string>()
  return messages.map((message) => {
    for (const call of message.tool_calls ?? []) names.set(call.id, call.function.name)
    return message.role === 'tool' ? { ...message, name: message.name ?? names.get(message.tool_call_id) } : message
  })
}

function adaptCall(call: CheckedCall, path: string, traits: TemplateTraits): CheckedCall {
  const args = adaptArguments(call.function.arguments ?? '', path, traits) as CheckedCall['function']['arguments']
  return { ...call, type: call.type ?? 'function', function: { ...call.function, arguments: args } }
}

function adaptArguments(given: string | object, path: string, traits: TemplateTraits): unknown {
  if (typeof given !== 'string') return traits.argumentObjects ? given : dumps(lift(given))
  const json = given.trim() === '' ? '{}' : given
  if (!traits.argumentObjects) return json
  try {
    const args = loads(json)
    if (args instanceof Map) return args
    throw new TypeError('it is another kind of value')
  } catch (error) {
    // A model's malformed call goes back to it as it was written, where the template allows.
    if (traits.argumentText) return json
    throw new PromptError(`${path}.function.arguments must be a JSON object for this template: ${messageOf(error)}`)
  }
}
