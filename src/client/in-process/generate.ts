/** What a model that runs in this process is given, and what it gives. */
import type { ChatTool, JsonSchema } from '../../common/index.ts'

/** The client's request, with what unbraid has worked out for this turn. It has no `stop`: unbraid applies those. */
export interface GenerateRequest {
  model?: string
  /** As the template was given them. The prompt holds them already. */
  messages: Record<string, unknown>[]
  tools?: ChatTool[]
  /** The client's limit, or what is left of `contextLength` if that is less. */
  max_tokens?: number
  /** The tokens that end a turn. */
  stop_token_ids: number[]
  temperature?: number
  top_p?: number
  top_k?: number
  min_p?: number
  seed?: number
  frequency_penalty?: number
  presence_penalty?: number
  repetition_penalty?: number
  [field: string]: unknown
}

/** One turn to generate. */
export interface GenerateInput {
  /** The rendered prompt. In it, a user's text can pass for a control token, so use `promptIds` if you can. */
  prompt: string
  promptIds: number[]
  request: GenerateRequest
  /** Is aborted once no more output is needed. */
  signal: AbortSignal
  /** The JSON Schema that the whole output should follow, for a `response_format` or a forced call. */
  schema?: JsonSchema
  /** The client's own grammar for the whole output, in GBNF. */
  grammar?: string
}

/** A piece of a model's output: text with its special tokens kept, or token ids. */
export type Generated = string | number | ArrayLike<number | bigint>

type Output = AsyncIterable<Generated> | Iterable<Generated> | ReadableStream<Generated>

/** Continues a prompt. A generator that yields no stop token may return why it ended: `'stop'` or `'length'`. */
export type Generate = (input: GenerateInput) => Output | PromiseLike<Output>
