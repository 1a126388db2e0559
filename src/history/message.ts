/** Reads and joins the messages of an OpenAI chat. */
import { isObject, type Json, writeJson } from '../common/index.ts'

export interface EarlierCall {
  id?: unknown
  function: { name: string; arguments: string }
}

export const callsOf = ({ role, tool_calls }: Json) => (role === 'assistant' ? (tool_calls ?? []) : []) as EarlierCall[]
export const isCalling = (message: Json): boolean => callsOf(message).length > 0
export const isSystem = ({ role }: Json): boolean => role === 'system' || role === 'developer'

const isText = (part: unknown) => isObject(part) && part.type === 'text'
const hasMedia = (content: unknown): content is unknown[] => Array.isArray(content) && !content.every(isText)

export const isBlank = ({ content }: Json): boolean => !hasMedia(content) && !/\S/.test(textOf(content))

/** A message's content as one text. */
export function textOf(content: unknown): string {
  if (Array.isArray(content)) return content.flatMap((part) => (isText(part) ? part.text : [])).join('\n')
  return typeof content === 'string' ? content : content == null ? '' : writeJson(content)
}

/** One content from several. It is text, unless one of them holds an image or the like. */
export function joinedContent(contents: unknown[], separator: string): unknown {
  if (!contents.some(hasMedia)) return contents.map(textOf).filter(Boolean).join(separator)
  return contents.flatMap((content, at) =>
    hasMedia(content) ? content : { type: 'text', text: textOf(content) + (at < contents.length - 1 ? separator : '') },
  )
}

/** One message that says all that these say, in the first one's role. */
export function joined(messages: Json[]): Json {
  const [first = {}] = messages
  if (messages.length === 1) return first
  const all = (field: string) => messages.map((message) => message[field])
  const message: Json = Object.fromEntries(messages.flatMap(Object.entries))
  message.role = first.role
  message.content = joinedContent(all('content'), '\n\n')
  for (const field of ['reasoning_content', 'reasoning'])
    if (field in message) message[field] = joinedContent(all(field), '\n\n')
  if (messages.some(isCalling)) message.tool_calls = messages.flatMap(callsOf)
  return message
}

/** Cuts a list before each message that does not belong with the one before it. */
export function runsOf(messages: Json[], belongsWith: (earlier: Json, next: Json) => boolean): Json[][] {
  const runs: Json[][] = []
  for (const [at, message] of messages.entries()) {
    if (at > 0 && belongsWith(messages[at - 1] as Json, message)) runs.at(-1)?.push(message)
    else runs.push([message])
  }
  return runs
}
