import { resolveFormat } from '../../catalog/index.ts'
import { type Json, RequestError } from '../../common/index.ts'
import { overflowError } from '../../stream/errors.ts'
import type { StreamOptions } from '../../stream/options.ts'
import type { Tokenizer } from '../options.ts'
import type { TurnRules } from './turns.ts'

/** What ends the turns of a completions request. Throws for a request that an engine would refuse. */
export function rulesFor(body: Json, options: StreamOptions): TurnRules {
  for (const field of ['max_tokens', 'n']) {
    const value = body[field] ?? 1
    const isWhole = Number.isInteger(value) || (field === 'max_tokens' && typeof value === 'bigint')
    if (!isWhole || Number(value) < 1) throw new RequestError(field, 'expected a whole number above 0')
  }
  const tokenizer = options.detokenizer as Tokenizer
  const promptIds = body.prompt as number[]
  const context = Number(body.context_length ?? Number.POSITIVE_INFINITY)
  if (promptIds.length >= context) throw overflowError({ limit: context, prompt: promptIds.length }, '')

  const { stops: ofFormat } = resolveFormat(options)
  const stops = tokenizer.eosToken ? [...ofFormat, tokenizer.eosToken] : ofFormat
  const isToken = (stop: string) => tokenizer.encode(stop).length === 1
  const spelledStops = ofFormat.filter((stop) => !isToken(stop) && tokenizer.chatTemplate?.includes(stop.trim()))
  const ownIds = stops.filter(isToken).map((stop) => tokenizer.encode(stop))
  const stopIds = [...new Set([...ownIds, body.stop_token_ids ?? []].flat() as number[])]
  const maxTokens = Math.min(Number(body.max_tokens ?? context), context - promptIds.length)
  return { tokenizer, promptIds, stops, spelledStops, stopIds, maxTokens }
}
