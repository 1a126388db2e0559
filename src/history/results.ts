/** Puts each result at its call. Most templates show no ids, so a model can pair them only by their order. */
import { plainResult } from '../catalog/plain.ts'
import type { Json } from '../common/index.ts'
import { callsOf, type EarlierCall, isCalling, joined, joinedContent, runsOf } from './message.ts'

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
  const turns = runsOf(messages, (earlier, next) => next.role !== 'assistant' || earlier.role === 'assistant')
  return turns.map((turn) => {
    const said = turn.filter(({ role }) => role === 'assistant')
    const told = turn.slice(said.length)
    const firstCall = said.findIndex(isCalling)
    if (firstCall < 0 || told.length === 0) return { said, results: [], told }
    // Some clients send each call as a message, and the text after one as another.
    const calling = joined(said.slice(firstCall))
    return { said: [...said.slice(0, firstCall), calling], ...paired(callsOf(calling), told) }
  })
}

function paired(calls: EarlierCall[], told: Json[]): Omit<Exchange, 'said'> {
  const given = told.flatMap(({ role }, at) => (role === 'tool' ? at : []))
  const idAt = (at: number) => told[at]?.tool_call_id || undefined
  // Each list is backwards, so that its first result can be popped.
  const byId = new Map<unknown, number[]>(given.map((at) => [idAt(at), []]))
  for (const at of given.toReversed()) byId.get(idAt(at))?.push(at)
  // Where no id tells anything, a result for each call can mean only one thing.
  const isInOrder = given.length === calls.length && !calls.some(({ id }) => byId.has(id))
  const places = isInOrder ? given : calls.map(({ id }) => byId.get(id)?.pop() ?? byId.get(undefined)?.pop())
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
