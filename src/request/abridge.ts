/**
 * To find where a turn starts, only the end of its prompt is needed. That depends on the template's variables, on whether
 * there are tools, on the roles, on what the user and the system have said, which may hold a switch, and on the model's
 * last message, whose turn a template may leave open. It does not depend on the bulk of a long request, which an engine
 * takes a second or so to tokenize.
 */
import { isObject, type Json, merged } from '../common/index.ts'
import { callsOf, isCalling } from '../history/index.ts'

const STAND_IN = 'Text'
const TEXT_FIELDS = ['content', 'reasoning', 'reasoning_content']

/** A prompt that opens no new turn may end in any of its messages. */
export function canAbridge({ continue_final_message, add_generation_prompt }: Json): boolean {
  return !continue_final_message && add_generation_prompt !== false
}

/** A request whose prompt ends in the same way: with one tool, and none of the media, results or model's earlier words. */
export function abridged(request: Json): Json {
  const { tools } = request
  const kept = withoutSpentRounds(request.messages as Json[])
  const latest = kept.findLastIndex(({ role }) => role === 'assistant')
  const messages = kept.map((message, at) => (at === latest ? message : abridgedMessage(message)))
  return merged(request, { messages }, Array.isArray(tools) && { tools: tools.slice(0, 1) })
}

/** A round of calls and results is left out if the model went on from it, so the order of the roles stays a usual one. */
function withoutSpentRounds(messages: Json[]): Json[] {
  const kept: Json[] = []
  let roundStart: number | undefined
  for (const message of messages) {
    if (message.role === 'assistant' && roundStart !== undefined) kept.splice(roundStart)
    if (message.role !== 'tool') roundStart = isCalling(message) ? kept.length : undefined
    kept.push(message)
  }
  return kept
}

function abridgedMessage(message: Json): Json {
  const { role, content } = message
  if (role !== 'assistant' && role !== 'tool')
    return Array.isArray(content) ? { ...message, content: content.map(asText) } : message
  const short = { ...message }
  for (const field of TEXT_FIELDS) if ((short[field] as ArrayLike<unknown>)?.length) short[field] = STAND_IN
  if (isCalling(message))
    short.tool_calls = callsOf(message).map((call) => ({ ...call, function: { ...call.function, arguments: '{}' } }))
  return short
}

const asText = (part: unknown) => (isObject(part) && part.type === 'text' ? part : { type: 'text', text: STAND_IN })
