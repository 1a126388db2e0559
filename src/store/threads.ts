/** Messages' threads: a request that continues one has only the new messages, and no `system` or `tools`. */
import { z } from 'zod'
import { validate } from '../apis/api.ts'
import { messagesApi } from '../apis/index.ts'
import { threadError } from '../apis/stateless.ts'
import { isObject, type Json, parseJson, readJson, without } from '../common/index.ts'
import { excerpt } from '../stream/errors.ts'
import { StoreUnavailable } from './backend.ts'
import { assistantsIn, type Dialect, dataOf, type Recalled, type ReplyReader } from './dialect.ts'
import type { Room, Shelf } from './shelf.ts'

const threaded = z.object({
  thread: z.discriminatedUnion('type', [
    z.object({ type: z.literal('create') }),
    z.object({ type: z.literal('continue'), previous_message_id: z.string() }),
  ]),
  messages: z.array(z.unknown()),
})

/** A thread's list. */
type Thread = [system: unknown, tools: unknown, ...messages: unknown[]]

const nameOf = (id: unknown) => `thread ${id}`

export const threads: Dialect = {
  recall,
  reader,
  turnsOf({ content }) {
    const messages = [
      { role: 'user', content: 'Hello' },
      { role: 'assistant', content },
    ]
    return assistantsIn(messagesApi.translate({ model: '', max_tokens: 1, messages }))
  },
}

async function recall(given: Json, shelf: Shelf, room: Room): Promise<Recalled> {
  if (given.thread == null) return { body: given }
  const { thread, messages: added } = validate(threaded, given)
  const [keptSystem, keptTools, ...earlier] =
    thread.type === 'continue' ? await find(thread.previous_message_id, shelf, room) : [null, null]
  const [system, tools, messages] = [given.system ?? keptSystem, given.tools ?? keptTools, [...earlier, ...added]]
  return {
    body: { ...without(given, ['thread']), system, tools, messages },
    earlier: earlier.length,
    listsOf: ({ id, content }) => new Map([[nameOf(id), [system, tools, ...messages, { role: 'assistant', content }]]]),
  }
}

/** The SDKs answer `thread_not_found` by sending the whole conversation, which is also the cure for a store that is down. */
async function find(id: string, shelf: Shelf, room: Room): Promise<Thread> {
  const lost = (why: string) =>
    threadError(404, 'thread_not_found', `${why} Send the whole conversation with thread: {"type": "create"}.`)
  const [thread] = await shelf.get([nameOf(id)], room).catch((error) => {
    throw error instanceof StoreUnavailable ? lost("The server's store cannot be used just now.") : error
  })
  if (!thread) throw lost(`No thread ends in the message ${JSON.stringify(excerpt(id))}; it may have expired.`)
  return thread as Thread
}

interface MessagesEvent {
  type: string
  index: number
  message: Json
  content_block: Json
  delta: Json
}

function reader(): ReplyReader {
  let id: unknown
  const blocks: Json[] = []
  return {
    read(frame) {
      const event = parseJson(dataOf(frame)) as MessagesEvent | undefined
      if (event?.type === 'message_start') id = event.message.id
      if (event?.type === 'content_block_start') blocks[event.index] = event.content_block
      if (event?.type === 'content_block_delta') extend(blocks[event.index] as Json, event.delta)
      return false
    },
    reply: () => ({ id, content: blocks.map(withInput) }),
  }
}

/** A delta's text has the name of the field that it adds to. */
function extend(block: Json, delta: Json): void {
  for (const field in delta) if (field !== 'type') block[field] = `${block[field] ?? ''}${delta[field]}`
}

/** A call that was cut keeps the empty input that it began with. */
function withInput({ partial_json: text, ...block }: Json): Json {
  return typeof text === 'string' && isObject(parseJson(text)) ? { ...block, input: readJson(text) } : block
}
