/** What sets apart a request to a server of which only OpenAI's API is known. */
import { type Diagnostic, isObject, type Json, merged, without } from '../common/index.ts'
import type { Part } from './refusals.ts'
import type { ClientRequest } from './upstream.ts'

const THOUGHT = 'reasoning_content'
/** Tokenizers make about this much of English and of JSON. */
const BYTES_PER_TOKEN = 4

/** The client's own fields are kept, whatever they are, but none is added that OpenAI does not know. */
export function inStandardTerms(asked: ClientRequest): ClientRequest {
  const { request: given, extensions = [], warnings = [] } = asked
  const request: Json = merged(
    without(given, extensions),
    Array.isArray(given.messages) && { messages: given.messages.map(withOneThought) },
  )
  const dropped = extensions.filter((field) => given[field] != null).map(notStandard)
  return merged(asked, { request, warnings: [...warnings, ...dropped] })
}

/** Our translations write a thought under both of its names. */
function withOneThought(message: unknown): unknown {
  const isTwice = isObject(message) && message[THOUGHT] && message.reasoning === message[THOUGHT]
  return isTwice ? without(message, ['reasoning']) : message
}

function notStandard(field: string): Diagnostic {
  const message = `${field} is not sent, since OpenAI's API has no such field. If the engine is one that unbraid knows, name it with --engine.`
  return { code: 'field-dropped', message }
}

/** Some hosts refuse a history without its thoughts, and others one with them, so they are sent until refused. */
export function thoughtsIn({ messages }: Json): Part[] {
  const thoughts = Array.isArray(messages)
    ? messages.map((message) => message?.[THOUGHT]).filter((it) => it != null)
    : []
  // One that is no text is its client's mistake, and its refusal says nothing of the others'.
  return thoughts.length > 0 && thoughts.every((thought) => typeof thought === 'string')
    ? [{ kind: 'field', name: THOUGHT }]
    : []
}

/** A body without the fields that were refused, at the top or in its messages. */
export function withoutRefused(body: Json, parts: readonly Part[]): Json {
  const names = parts.flatMap(({ name }) => name ?? [])
  const rest = without(body, names)
  if (!names.includes(THOUGHT) || !Array.isArray(rest.messages)) return rest
  return { ...rest, messages: rest.messages.map((message) => without(message, [THOUGHT])) }
}

/** To have it counted would cost as much as the turn. Pictures are left out, as their bytes say nothing of their tokens. */
export function estimateTokens({ messages, tools }: Json): number {
  const counted = (key: string, value: unknown) =>
    key === 'image_url' ? undefined : typeof value === 'bigint' ? Number(value) : value
  const text = JSON.stringify([messages, tools], counted)
  return Math.ceil(new TextEncoder().encode(text).length / BYTES_PER_TOKEN)
}

export const TOKENS_ESTIMATED: Diagnostic = {
  code: 'tokens-estimated',
  message:
    "The engine cannot count tokens without generating, so counts are estimates. To count, give the model's tokenizer with --tokenizer.",
}
