/** What to do once an engine has said that a request does not fit its context. */
import { type Json, without } from '../common/index.ts'
import { LIMIT_FIELDS, limitOf, roomIn, withLimit } from '../request/room.ts'
import { overflowError, StreamError } from '../stream/errors.ts'
import type { Overflow } from '../stream/overflow.ts'
import type { ChatJob } from './job.ts'
import { estimateTokens } from './standard.ts'

/** The body with a limit on its answer that may fit, if there is one. */
export function withLessAsked(body: Json, { limit, prompt, isOfAnswer }: Overflow): Json | undefined {
  const asked = limitOf(body)
  if (!isOfAnswer || asked === undefined) return undefined
  if (limit && prompt && prompt >= limit) return undefined
  const room = limit && prompt ? roomIn(limit - prompt) : (limit ?? asked)
  if (room < asked) return withLimit(body, room)
  // With no limit, chat gives what room there is. Completions would give a few tokens.
  return body.messages ? without(body, LIMIT_FIELDS) : withLimit(body, Math.ceil(asked / 2))
}

/** Clients go by the sizes to tell how much to drop, so those that the engine left out are filled in. */
export function contextFull({ request, target }: ChatJob, { limit, prompt }: Overflow, own?: Json): StreamError {
  const sizes = { limit: limit ?? target.contextLength, prompt: prompt ?? estimateTokens(request) }
  const advice = target.engine.contextAdvice
  return overflowError(sizes, [own?.message, advice].filter(Boolean).join('. '), { ...own, advice })
}

/** The size of a prompt that was too long. Any other error is thrown on. */
export function promptSizeIn(error: unknown): unknown {
  if (error instanceof StreamError && error.code === 'context-full') return error.detail?.n_prompt_tokens
  throw error
}
