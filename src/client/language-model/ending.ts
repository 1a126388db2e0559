/** How a turn ended and what it cost, in the AI SDK's terms and in OpenAI's. */
import type { LanguageModelV3GenerateResult } from '@ai-sdk/provider'
import type { Usage } from '../../common/wire.ts'

export type Ending = Pick<LanguageModelV3GenerateResult, 'finishReason' | 'usage' | 'providerMetadata'>

type Unified = Ending['finishReason']['unified']

const UNIFIED: readonly string[] = ['stop', 'length', 'tool-calls', 'content-filter', 'error'] satisfies Unified[]

export const reasonOf = ({ finishReason }: Ending): string => finishReason.unified.replace('-', '_')

export function countsOf({ usage }: Ending): Usage | undefined {
  const [prompt_tokens = 0, completion_tokens] = [usage.inputTokens.total, usage.outputTokens.total]
  if (completion_tokens === undefined) return undefined
  return { prompt_tokens, completion_tokens, total_tokens: prompt_tokens + completion_tokens }
}

/** The provider's own ending, if it gave one, but for what we have found to be otherwise. */
export function endingOf(own: Ending | undefined, reason: string, counts: Usage | null | undefined): Ending {
  const spelled = reason.replace('_', '-')
  const unified = UNIFIED.includes(spelled) ? (spelled as Unified) : 'other'
  const finishReason = own && reasonOf(own) === reason ? own.finishReason : { unified, raw: reason }
  const { inputTokens: input, outputTokens: output, raw } = own?.usage ?? {}
  const [read = input?.total, written = output?.total] = [counts?.prompt_tokens, counts?.completion_tokens]
  const reasoning = counts?.completion_tokens_details?.reasoning_tokens ?? output?.reasoning
  const isOwn = written === output?.total && reasoning === output?.reasoning
  const { cacheRead, cacheWrite } = input ?? {}
  const noCache = read && read - (cacheRead ?? 0) - (cacheWrite ?? 0)
  const usage = {
    inputTokens: { total: read, noCache, cacheRead, cacheWrite },
    outputTokens: { total: written, text: written && written - (reasoning ?? 0), reasoning },
    raw,
  }
  return { finishReason, usage: own && isOwn ? own.usage : usage, providerMetadata: own?.providerMetadata }
}
