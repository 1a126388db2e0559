import { merged } from '../common/index.ts'
import { messageOf, PromptError } from './errors.ts'
import { dumps, loads } from './jinja/json.ts'
import { lift } from './jinja/values.ts'
import type { CheckedCall, CheckedMessage } from './request.ts'
import type { TemplateTraits } from './template-traits.ts'

/** Respells an OpenAI conversation as a template with these traits reads it. */
export function adaptHistory(messages: CheckedMessage[], traits: TemplateTraits): object[] {
  const withArguments = messages.map((message, at) => {
    const calls = message.tool_calls?.map((call, n) => adaptCall(call, `messages[${at}].tool_calls[${n}]`, traits))
    return merged(message, { tool_calls: calls?.length ? calls : undefined })
  })
  return (traits.parallelCalls ? withArguments : oneCallATurn(withArguments)).map((each) => adaptMessage(each, traits))
}

function adaptMessage({ reasoning_content, reasoning, ...message }: CheckedMessage, traits: TemplateTraits): object {
  const role = message.role === 'developer' && !traits.developerRole ? 'system' : message.role
  const content = traits.partsFor.has(role) ? (message.content ?? '') : textOf(message.content)
  const thought = reasoning_content || reasoning
  const adapted = { ...message, role, content }
  if (!thought) return adapted
  if (traits.contentBesideReasoning || !message.tool_calls || !content) return traits.placeReasoning(adapted, thought)
  return traits.placeReasoning({ ...adapted, content: '' }, `${thought}\n\n${textOf(content)}`)
}

/** A message's content as one text. */
export function textOf(content: CheckedMessage['content']): string {
  return Array.isArray(content) ? content.map((part) => part.text).join('\n') : (content ?? '')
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

/** Turns parallel calls into a call and its result, then the next, so that the template loses none. */
function oneCallATurn(messages: CheckedMessage[]): CheckedMessage[] {
  const turns: { lead: CheckedMessage; results: CheckedMessage[] }[] = []
  for (const message of messages) {
    const last = turns.at(-1)
    if (last && message.role === 'tool') last.results.push(message)
    else turns.push({ lead: message, results: [] })
  }
  return turns.flatMap(({ lead, results }) => {
    const pairs = lead.tool_calls?.flatMap((call, n) => {
      const answered = results.findIndex((result) => (result.tool_call_id ?? call.id) === call.id)
      const result = answered < 0 ? [] : results.splice(answered, 1)
      return [{ ...(n === 0 ? lead : { role: lead.role }), tool_calls: [call] }, ...result]
    })
    return [...(pairs ?? [lead]), ...results]
  })
}
