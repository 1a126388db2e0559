/** Puts each result at its call. Most templates show no ids, so a model can pair them only by their order. */
import { plainResult } from '../catalog/plain.ts'
import type { Json } from '../common/index.ts'
import { callsOf, type EarlierCall, isCalling, joined, joinedContent } from './message.ts'

/** What the model said in one turn, and all that it was told before its next. */
export interface Exchange {
  /** Only the last of these can have calls. */
  said: Json[]
  /** One for each of those calls, unless the turn ends the history. A result that never came is `undefined`. */
  results: (Json | undefined)[]
  /** The other messages. A result among them answers none of those calls. */
  told: Json[]
}

export function exchangesIn(messages: Json[]): Exchange[] {
  return turnsIn(messages).map((turn) => {
    const said = turn.filter(({ role }) => role === 'assistant')
    const told = turn.filter(({ role }) => role !== 'assistant')
    const firstCall = said.findIndex(isCalling)
    if (firstCall < 0 || told.length === 0) return { said, results: [], told }
    // Some clients send each call as a message, and the text after one as another.
    const calling = joined(said.slice(firstCall))
    const { results, told: others } = paired(callsOf(calling), told)
    return { said: [...said.slice(0, firstCall), calling], results, told: others }
  })
}

/**
 * Cuts a history wherever the model begins to speak, unless a result is still to come for a call that it has made since the
 * user spoke. Such a turn is only split, as by a notice of the client's or the result of a host's own tool.
 */
function turnsIn(messages: Json[]): Json[][] {
  const starts: number[] = []
  const unanswered = new Map<unknown, number>()
  for (const [at, message] of messages.entries()) {
    const { role, tool_call_id: id } = message
    if (at === 0 || (role === 'assistant' && messages[at - 1]?.role !== 'assistant')) starts.push(at)
    for (const call of callsOf(message)) if (call.id) unanswered.set(call.id, at)
    if (role === 'user') unanswered.clear()
    if (role !== 'tool') continue
    const calledAt = unanswered.get(id) ?? at
    unanswered.delete(id)
    while ((starts.at(-1) ?? 0) > calledAt) starts.pop()
  }
  return starts.map((start, n) => messages.slice(start, starts[n + 1]))
}

const nameKey = (name: unknown) => `of ${name}`

function paired(calls: EarlierCall[], told: Json[]): Omit<Exchange, 'said'> {
  // Nearly every turn is like this, and a long history has hundreds.
  if (calls.every(({ id }, n) => id && told[n]?.role === 'tool' && told[n].tool_call_id === id))
    return { results: told.slice(0, calls.length), told: told.slice(calls.length) }
  const given = told.flatMap(({ role }, at) => (role === 'tool' ? at : []))
  const names = new Set<unknown>(calls.map((call) => call.function.name))
  // A result with no id may still name its tool.
  const keyOf = ({ tool_call_id: id, name }: Json) => id || (names.has(name) ? nameKey(name) : undefined)
  // Each list is backwards, so that its first result can be popped.
  const byKey = new Map<unknown, number[]>(given.map((at) => [keyOf(told[at] as Json), []]))
  for (const at of given.toReversed()) byKey.get(keyOf(told[at] as Json))?.push(at)
  const take = (key: unknown) => byKey.get(key)?.pop()
  const known = calls.map(({ id, function: { name } }) => (id ? take(id) : undefined) ?? take(nameKey(name)))
  // Where nothing tells them apart, a result for each call can mean only one thing.
  const isInOrder = given.length === calls.length && known.every((at) => at === undefined)
  const places = isInOrder ? given : known.map((at) => at ?? take(undefined))
  const results = calls.map(({ id }, n) => {
    const result = told[places[n] ?? -1]
    return result && id !== undefined && result.tool_call_id !== id ? { ...result, tool_call_id: id } : result
  })
  const taken = new Set(places)
  return { results, told: told.filter((_, at) => !taken.has(at)) }
}

/** A result as a user's message, which names the tool. */
export function resultAsText({ content }: Json, name: unknown): Json {
  const open = plainResult.open.replace('{name}', () => String(name ?? ''))
  return { role: 'user', content: joinedContent([open, content, plainResult.close], '') }
}
