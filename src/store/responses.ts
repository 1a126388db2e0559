/** Responses' `previous_response_id` and item references, and the routes of a response that was kept. */
import { z } from 'zod'
import { validate } from '../apis/api.ts'
import { responsesApi } from '../apis/index.ts'
import { isReference, missingItem, missingPrevious } from '../apis/stateless.ts'
import { type Json, RequestError, readJson, without } from '../common/index.ts'
import { excerpt, StreamError } from '../stream/errors.ts'
import { assistantsIn, type Dialect, dataOf, type Recalled, type ReplyReader } from './dialect.ts'
import { digest, type Lists, type Room, type Shelf } from './shelf.ts'

const referring = z.object({
  previous_response_id: z.string().nullish(),
  store: z.boolean().nullish(),
  input: z.union([z.string(), z.array(z.unknown())]).nullish(),
})

const paging = z.object({
  after: z.string().optional(),
  limit: z.coerce.number().int().min(1).max(100).default(20),
  order: z.enum(['asc', 'desc']).default('desc'),
})

/** A response's list. Its fields are values of their own, so that all the turns of a conversation share their `tools`. */
type KeptResponse = [ownedNames: string[], ...fields: [string, unknown][]]

const names = {
  response: (id: unknown) => `response ${id}`,
  /** All that came before the response's output. */
  input: (id: unknown) => `input ${id}`,
  item: (id: unknown) => `item ${id}`,
}

const WHY_GONE = 'It may have expired or been deleted, or have been made with store: false or under another API key.'

export const responses: Dialect = {
  recall,
  reader,
  turnsOf: (response) =>
    assistantsIn(responsesApi.translate({ input: [{ role: 'user', content: 'Hello' }, ...outputOf(response)] })),
}

async function recall(given: Json, shelf: Shelf, room: Room): Promise<Recalled> {
  const { previous_response_id: previous = null, store, input: said } = validate(referring, given)
  if (said == null && previous === null) return { body: given }
  const earlier = previous === null ? [] : await conversationUpTo(previous, shelf, room)
  const added = typeof said === 'string' ? [{ role: 'user', content: said }] : (said ?? [])
  const input = [...earlier, ...(await withoutReferences(added, shelf, room))]
  return {
    body: { ...without(given, ['previous_response_id']), input },
    earlier: earlier.length,
    echoed: { store: store ?? true, previous_response_id: previous },
    listsOf(response, reasoningNames) {
      const lists: Lists = new Map([[names.input(response.id), input]])
      for (const item of response.output as Json[]) lists.set(names.item(item.id), [item])
      const kept: KeptResponse = [[...lists.keys(), ...reasoningNames], ...Object.entries(response)]
      return lists.set(names.response(response.id), kept)
    },
  }
}

async function conversationUpTo(id: string, shelf: Shelf, room: Room): Promise<unknown[]> {
  const [input, kept] = await shelf.get([names.input(id), names.response(id)], room)
  if (!input || !kept) throw missingPrevious(`Previous response with id '${excerpt(id)}' not found. ${WHY_GONE}`)
  return [...input, ...outputOf(responseIn(kept))]
}

async function withoutReferences(items: unknown[], shelf: Shelf, room: Room): Promise<unknown[]> {
  const wanted = items.filter(isReference).map(({ id }) => names.item(id))
  if (wanted.length === 0) return items
  const found = (await shelf.get(wanted, room)).values()
  return items.map((item, at) => {
    if (!isReference(item)) return item
    const kept = found.next().value?.[0]
    if (!kept) throw missingItem(404, at, `Item with id '${excerpt(String(item.id))}' not found. ${WHY_GONE}`)
    return kept
  })
}

/** A call that was cut was never run, and has no place in the conversation. */
function outputOf({ output }: Json): Json[] {
  return (output as Json[]).filter(({ call_id, status }) => call_id === undefined || status === 'completed')
}

function responseIn(kept: unknown[]): Json {
  const [, ...fields] = kept as KeptResponse
  return Object.fromEntries(fields)
}

/** The last event holds the whole response. */
function reader(): ReplyReader {
  let last = ''
  return {
    read(frame) {
      last = frame
      return false
    },
    reply: () => (readJson(dataOf(last)) as { response?: Json }).response,
  }
}

/** A request to one of a kept response's own routes. */
export interface ResponseVisit {
  id: string
  query: Record<string, string>
  shelf: Shelf
  room: Room
}

export async function retrieveResponse({ id, query, shelf, room }: ResponseVisit): Promise<Json> {
  if (query.stream === 'true') throw new RequestError('stream', 'A response that was kept cannot be streamed again.')
  const [kept] = await shelf.get([names.response(id)], room)
  if (!kept) throw notFound(id)
  return responseIn(kept)
}

export async function deleteResponse({ id, shelf, room }: ResponseVisit): Promise<Json> {
  const [kept] = await shelf.get([names.response(id)], room)
  const owned = (kept as KeptResponse | undefined)?.[0] ?? [names.input(id)]
  await shelf.delete([names.response(id), ...owned])
  if (!kept) throw notFound(id)
  return { id, object: 'response', deleted: true }
}

export async function listInputItems({ id, query, shelf, room }: ResponseVisit): Promise<Json> {
  const { after, limit, order } = validate(paging, query)
  const [input] = await shelf.get([names.input(id)], room)
  if (!input) throw notFound(id)
  const items = (input as Json[]).map((item, at) => asListed(item, `item_${digest(`${id} ${at}`)}`))
  if (order === 'desc') items.reverse()
  // A client may have sent an item twice, and to go on from the first would never end.
  const start = items.map((item) => item.id).lastIndexOf(after) + 1
  if (after !== undefined && start === 0) throw new RequestError('after', 'No item of the input has this id.')
  const data = items.slice(start, start + limit)
  const ends = { first_id: data[0]?.id ?? null, last_id: data.at(-1)?.id ?? null }
  return { object: 'list', data, ...ends, has_more: start + limit < items.length }
}

/** An item with all that a request may leave out. */
function asListed(item: Json, spareId: string): Json {
  const type = item.role === 'assistant' ? 'output_text' : 'input_text'
  const parts = typeof item.content === 'string' && { content: [{ type, text: item.content }] }
  return { ...item, id: item.id ?? spareId, type: item.type ?? 'message', ...parts }
}

function notFound(id: string): StreamError {
  return new StreamError('not-found', `Response with id '${excerpt(id)}' not found. ${WHY_GONE}`, { status: 404 })
}
