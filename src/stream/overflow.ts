/** Reads an engine's words for a request that does not fit the model's context. */
import type { Json } from '../common/index.ts'

/** All sizes are in tokens, and each is left out unless the engine gave it exactly. */
export interface Overflow {
  limit?: number | undefined
  prompt?: number | undefined
  /** The prompt may fit, if less is asked for the answer. */
  isOfAnswer?: boolean
}

/** OpenAI's code, by which clients know to shorten their history. */
export const OVERFLOW_CODE = 'context_length_exceeded'

/** Validators quote the request, in which anything may be said. */
export const QUOTED_INPUT = /['"]input['"]: |input_value=/

const TOO_LONG =
  /maximum (context|model|input|sequence) length|exceeds the maximum allowed length \(\d+ tokens|(exceeds?|(greater|larger|longer) than) (the |this )?(model's |available |max )?context (length|window|size)|loaded with context length of only|(prompt|input) is too long|not exceed max_(num_tokens|seq_len)|`inputs` (tokens \+|must have less)|`default_max_tokens`/i
/** It is past what any prompt would leave room for. */
const ANSWER_TOO_LONG = /max_(completion_)?tokens(=\d+ cannot be greater than max_model_len|'? is too large)/

const LIMITS = [
  /maximum (?:context|model|input|sequence|allowed) length (?:is |of |\()(\d+)/,
  /(?:context (?:length|size)|max_num_tokens|max_seq_len) \((\d+)/,
  /(?<!\d)(\d+) maximum/,
  /(?:max_model_len=|max_total_tokens=|supports at most |must be <= |must have less than )(\d+)/,
  /context (?:window of|length of only) (\d+)/,
]
const PROMPTS = [
  /(?:resulted in|prompt contains|request has|fills it with|too long:|Given:|keep the first) (\d+)(?! characters|\d)/i,
  /(?:input length|prompt length|prompt_len`|request|requested tokens|input) \((\d+)|prompt \(length (\d+)/i,
  /(?<!\d)(\d+) (?:tokens from the input|in the messages|in your prompt)/,
]
const ANSWERS = [
  /(?<!\d)(\d+) (?:output tokens|(?:tokens )?(?:for|in) the (?:completion|output)|`max_new_tokens`)/,
  /and max_tokens \((\d+)/,
]
const TOTALS = [/requested (?:about )?(\d+) tokens \(/]

const ANSWER_CAP =
  /max_(?:completion_)?tokens(?: is too large: \d+\. ?This model supports at most | is \[1, |`? must be less than or equal to `?| should be \[1, )(\d+)/

/** Hosts limit an answer by itself, to far less than the context, so this says nothing of how long a prompt may be. */
export function answerCapIn(message: string): number | undefined {
  const [words = ''] = message.split(QUOTED_INPUT, 1)
  return Number(ANSWER_CAP.exec(words)?.[1]) || undefined
}

export function overflowIn(message: string, detail?: Json): Overflow | undefined {
  const [words = ''] = message.split(QUOTED_INPUT, 1)
  const isAnswerTooLong = ANSWER_TOO_LONG.test(words)
  if (!isAnswerTooLong && !TOO_LONG.test(words) && detail?.code !== OVERFLOW_CODE) return undefined
  const size = (patterns: RegExp[], field?: unknown) =>
    Number(field) ||
    Number(patterns.flatMap((pattern) => pattern.exec(words)?.slice(1) ?? []).find(Boolean)) ||
    undefined
  const [limit, answer, total] = [size(LIMITS, detail?.n_ctx), size(ANSWERS), size(TOTALS)]
  const prompt = total && answer ? total - answer : size(PROMPTS, detail?.n_prompt_tokens)
  const isFull = prompt !== undefined && limit !== undefined && prompt >= limit
  return { limit, prompt, isOfAnswer: (isAnswerTooLong || answer !== undefined) && !isFull }
}

/** An answer needs one token at least. */
const neededBy = (prompt = 0, limit: number) => Math.max(prompt, limit + 1)

/** The engine's words, after OpenAI's if it has not used those, since some clients match them in place of the code. */
export function inOpenAiWords({ limit, prompt }: Overflow, said: string): string {
  if (/maximum context length is \d/.test(said)) return said
  const usual = limit
    ? `This model's maximum context length is ${limit} tokens. However, your messages resulted in ${neededBy(prompt, limit)} tokens.`
    : 'Your input exceeds the context window of this model.'
  return `${usual} ${said}`.trim()
}

/** Anthropic's words, which are all that its clients have to go by. */
export function inAnthropicWords(message: string, detail?: Json): string {
  const { limit, prompt } = overflowIn(message, detail) ?? {}
  const sizes = limit ? `${neededBy(prompt, limit)} tokens > ${limit} maximum` : message
  return `prompt is too long: ${sizes}${detail?.advice ? `. ${detail.advice}` : ''}`
}
