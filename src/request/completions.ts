import { type Json, merged, OptionsError, without } from '../common/index.ts'
import type { Warn } from '../common/warnings.ts'
import type { Engine } from '../engines/index.ts'
import type { Format } from '../format/index.ts'
import type { RequestOptions } from './options.ts'
import { RESERVED_TOKENS, roomIn } from './room.ts'

/** What the prompt already holds, and what only chat knows. */
const CHAT_FIELDS = (
  'messages tools tool_choice chat_template chat_template_kwargs documents reasoning_effort add_generation_prompt ' +
  'continue_final_message max_completion_tokens logprobs top_logprobs return_prompt_text store metadata service_tier echo'
).split(' ')

/** Small enough for any current model's context to have room for it beside a prompt. */
const ASSUMED_MAX_TOKENS = 4096

/** A chat request as a body for /v1/completions. */
export function asCompletions(chat: Json, format: Format, engine: Engine, options: RequestOptions, warn: Warn): Json {
  const own = engine.completionsFields?.(format, options, chat)
  const prompt = promptFor(options, own?.add_special_tokens !== false)
  const body: Json = merged(without(chat, CHAT_FIELDS), own, { prompt })
  if (chat.echo) warn('field-dropped', 'echo is not sent, since completions would repeat the whole prompt.')
  if (chat.logprobs === true) body.logprobs = chat.top_logprobs ?? 0
  const limit =
    chat.max_completion_tokens ?? chat.max_tokens ?? (engine.needsMaxTokens ? tokensLeft(options, warn) : undefined)
  if (limit !== undefined) body.max_tokens = limit
  return body
}

function promptFor({ prompt, promptIds, bosToken }: RequestOptions, addsBos: boolean): string | readonly number[] {
  if (promptIds != null) return promptIds
  if (prompt == null) throw new OptionsError('The route "completions" needs the rendered "prompt" or "promptIds".')
  return addsBos && bosToken && prompt.startsWith(bosToken) ? prompt.slice(bosToken.length) : prompt
}

function tokensLeft({ prompt, promptIds, contextLength }: RequestOptions, warn: Warn): number {
  const room = (used: number) => (contextLength ?? 0) - used
  // With no room at all, it is for the engine to say that the prompt is too long.
  if (promptIds && contextLength != null) return roomIn(room(promptIds.length))
  // No token is shorter than a byte.
  const left = room(new TextEncoder().encode(prompt).length + RESERVED_TOKENS)
  if (left >= ASSUMED_MAX_TOKENS) return left
  warn(
    'max-tokens-assumed',
    `The engine needs max_tokens on completions, so ${ASSUMED_MAX_TOKENS} is sent. Set max_tokens.`,
  )
  return ASSUMED_MAX_TOKENS
}
