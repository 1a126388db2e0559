/**
 * To find where a turn starts, only the end of its prompt is needed. That depends on the template's variables, on whether
 * there are tools, on the roles, and on what the user and the system have said, which may hold a switch. It does not
 * depend on the bulk of a long request, which an engine takes a second or so to tokenize.
 */
import { isObject, type Json, merged } from '../common/index.ts'
import { isCalling } from '../history/index.ts'

const STAND_IN = 'Text'
const WRITTEN_FIELDS = ['content', 'reasoning', 'reasoning_content']

/** A request whose prompt ends in the same way: with one tool, and none of the media, results or model's own words. */
export function abridged(request: Json): Json {
  const { messages, tools } = request
  return merged(
    request,
    { messages: withoutSpentRounds(messages as Json[]).map(abridgedMessage) },
    Array.isArray(tools) && { tools: tools.slice(0, 1) },
  )
}

/** A round of calls and results is left out if the model went on from it, so the order of the roles stays a usual one. */
function withoutSpentRounds(messages: Json[]): Json[] {
  const kept: Json[] = []
  /** Where the round began that has gone on until now. */
  let round: number | undefined
  for (const message of messages) {
    if (message.role === 'assistant') kept.length = round ?? kept.length
    if (message.role !== 'tool') round = isCalling(message) ? kept.length : undefined
    kept.push(message)
  }
  return kept
}

function abridgedMessage(message: Json): Json {
  const { role, content, tool_calls: calls } = message
  if (role !== 'assistant' && role !== 'tool')
    return Array.isArray(content) ? { ...message, content: content.map(asText) } : message
  const short = { ...message }
  for (const field of WRITTEN_FIELDS) if ((short[field] as ArrayLike<unknown>)?.length) short[field] = STAND_IN
  if (Array.isArray(calls))
    short.tool_calls = calls.map((call) => ({ ...call, function: { ...call.function, arguments: '{}' } }))
  return short
}

const asText = (part: unknown) => (isObject(part) && part.type === 'text' ? part : { type: 'text', text: STAND_IN })
