import type { Json } from '../common/index.ts'
import type { Lists, Room, Shelf } from './shelf.ts'

/** What the store must know of an API. It works on requests and replies as the client sends and gets them. */
export interface Dialect {
  /** Puts what a request refers to in place of its references. Throws the API's own error if any of it is gone. */
  recall(body: Json, shelf: Shelf, room: Room): Promise<Recalled>
  /** Begins to read one streamed reply. */
  reader(): ReplyReader
  /** A reply's turns, as the chat messages that they would become if the client sent them back whole. */
  turnsOf(reply: Json): Json[]
}

/** A request that refers to nothing any more. */
export interface Recalled {
  body: Json
  /** How many earlier items or messages now stand before the client's own. */
  earlier?: number
  /** The fields by which its reply says what was recalled, and that it is kept. */
  echoed?: Json
  /** What later requests may refer to, given the reply and the names that its reasoning is kept under. */
  listsOf?(reply: Json, reasoningNames: string[]): Lists
}

/** Joins a stream's frames into the whole reply. */
export interface ReplyReader {
  /** Gives `true` for a frame that a client may take for the reply's end, though more will come. */
  read(frame: string): boolean
  reply(): Json | undefined
}

/** The JSON text in one of our own frames. A comment has none. */
export function dataOf(frame: string): string {
  const start = frame.indexOf('data: ')
  return start < 0 ? '' : frame.slice(start + 'data: '.length)
}

/** The assistant's messages in a translated request. */
export function assistantsIn({ request }: { request: { messages: Json[] } }): Json[] {
  return request.messages.filter(({ role }) => role === 'assistant')
}
