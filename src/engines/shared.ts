/** What several engines have in common. */
import { type Json, writeJson } from '../common/index.ts'
import type { Ask, RenderedPrompt } from './engine.ts'

export const KEEP_SPECIAL = { skip_special_tokens: false }
export const KEEP_UNSPACED = { ...KEEP_SPECIAL, spaces_between_special_tokens: false }
export const OPENAI_EFFORTS = ['low', 'medium', 'high']
export const ALL_EFFORTS = ['none', 'minimal', ...OPENAI_EFFORTS, 'xhigh', 'max']
export const FOREIGN_FIELDS =
  'return_prompt_text return_token_ids no_stop_trim stream_reasoning include_reasoning reasoning_format preserved_tokens custom_params prompt_cache_key safety_identifier verbosity'.split(
    ' ',
  )
/** Enough to hold the assistant's header and all that a template writes after it. */
const TAIL_TOKENS = 256

export function continuousUsage({ stream_options }: Json): Json {
  return { stream_options: { ...(stream_options as Json), continuous_usage_stats: true } }
}

/** A field's value, if it is text that says something. */
export const textIn = (value: unknown) => (typeof value === 'string' && value) || undefined

/** A field's value, if it is a size. */
export const sizeIn = (value: unknown) => (typeof value === 'number' && value > 0 ? value : undefined)

/** A field's value, if it is a list of ids. They only go back to the engine, so the first may speak for a million. */
export function idsIn(tokens: unknown): number[] | undefined {
  return Array.isArray(tokens) && Number.isInteger(tokens[0]) ? tokens : undefined
}

/** The end of a prompt. A message that is to be continued is part of the turn, however long it is. */
export function tailOf(ids: number[], request: Json): number[] {
  if (!request.continue_final_message) return ids.slice(-TAIL_TOKENS)
  const messages = [request.messages].flat() as (Json | undefined)[]
  const asked = messages.findLastIndex((message) => message?.role !== 'assistant')
  const turn = writeJson(messages.slice(Math.min(asked + 1, messages.length - 1)))
  // No token is shorter than a byte, and no UTF-16 unit is longer than three.
  return ids.slice(-TAIL_TOKENS - 3 * turn.length)
}

/** Renders by a route that tokenizes chat requests, and one that turns ids back into text: the last, unless `isWhole`. */
export function tokenizing(prefix: string, keepSpecial?: Json) {
  return async (ask: Ask, request: Json, isWhole = false): Promise<RenderedPrompt> => {
    const answer = await ask(`${prefix}/tokenize`, request)
    const ids = idsIn(answer?.tokens)
    if (!ids) return {}
    const tokens = isWhole ? ids : tailOf(ids, request)
    const decoded = await ask(`${prefix}/detokenize`, { model: request.model, tokens, ...keepSpecial })
    return { ids, text: textIn(decoded?.prompt ?? decoded?.text), contextLength: sizeIn(answer?.max_model_len) }
  }
}
