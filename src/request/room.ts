/** Keeps the limit on an answer within what the prompt leaves of the context. */
import type { Json } from '../common/index.ts'
import type { Warn, Warning } from '../common/warnings.ts'
import type { RequestOptions } from './options.ts'

export const LIMIT_FIELDS = ['max_completion_tokens', 'max_tokens']

/** Engines keep a little of the context for themselves, as for speculative decoding. */
export const RESERVED_TOKENS = 64

export const LIMIT_LOWERED: Warning = {
  code: 'max-tokens-lowered',
  message: "The limit on an answer's tokens is more than the model or its context allows, so it is lowered.",
}

/** The most that an answer may take of the tokens that are left. */
export const roomIn = (left: number): number => Math.max(left - RESERVED_TOKENS, Math.min(left, RESERVED_TOKENS), 1)

export function limitOf({ max_completion_tokens, max_tokens }: Json): number | undefined {
  const limit = max_completion_tokens ?? max_tokens
  return typeof limit === 'number' || typeof limit === 'bigint' ? Number(limit) : undefined
}

/** The body with this limit, in each field where it has one. */
export function withLimit(body: Json, limit: number): Json {
  const fields = LIMIT_FIELDS.filter((field) => body[field] != null)
  return { ...body, ...Object.fromEntries(fields.map((field) => [field, limit])) }
}

/** With no room at all, it is for the engine to say that the prompt is too long. */
export function withinContext(
  body: Json,
  { contextLength, promptIds, promptLength }: RequestOptions,
  warn: Warn,
): Json {
  const left = (contextLength ?? Number.POSITIVE_INFINITY) - (promptIds?.length ?? promptLength ?? 0)
  if (left <= 0 || (limitOf(body) ?? 0) <= left) return body
  warn(LIMIT_LOWERED.code, LIMIT_LOWERED.message)
  return withLimit(body, roomIn(left))
}
