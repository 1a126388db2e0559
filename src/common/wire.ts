import type { Diagnostic } from './events.ts'
import { parseJson } from './json.ts'

/** Token counts, as OpenAI spells them. */
export interface Usage {
  prompt_tokens: number
  completion_tokens: number
  total_tokens: number
  prompt_tokens_details?: { cached_tokens?: number } | null
  completion_tokens_details?: { reasoning_tokens?: number } | null
}

/** A piece of a call that the engine's own parser found, or the whole of it. */
export interface EngineCall {
  index?: number
  id?: string | null
  type?: string | null
  function?: { name?: string | null; arguments?: string | null } | null
  custom?: { name?: string | null; input?: string | null } | null
}

/** A chat `delta` or `message`, as an engine sends it. */
export interface EngineDelta {
  role?: string | null
  content?: string | null
  reasoning?: string | null
  reasoning_content?: string | null
  tool_calls?: readonly EngineCall[] | null
}

/** One choice of an engine's chunk or response. It has a `delta`, a `message` or a `text`. */
export interface EngineChoice {
  index?: number
  delta?: EngineDelta | null
  message?: EngineDelta | null
  text?: string | null
  finish_reason?: string | null
  logprobs?: object | null
  token_ids?: readonly number[] | null
  prompt_token_ids?: readonly number[] | null
  /** The stop string or token that ended the turn: vLLM's name for it, then SGLang's. */
  stop_reason?: unknown
  matched_stop?: unknown
}

/** A chunk or a whole response, of chat or of completions, as an engine or an SDK gives it. */
export interface EngineChunk {
  id?: string
  object?: string
  created?: number
  model?: string
  choices?: readonly EngineChoice[] | null
  usage?: Usage | null
  prompt_text?: string | null
  prompt_token_ids?: readonly number[] | null
  error?: unknown
}

/** A call in a `chat.completion`. */
export interface ChatToolCall {
  id: string
  type: 'function'
  function: { name: string; arguments: string }
}

/** The `delta` of a `chat.completion.chunk`. Empty fields are left out. */
export interface ChatDelta {
  role?: 'assistant'
  content?: string
  reasoning_content?: string
  reasoning?: string
  tool_calls?: { index: number; id?: string; type?: 'function'; function: { name?: string; arguments: string } }[]
}

/** The assistant's message in a `chat.completion`. */
export interface ChatMessage {
  role: 'assistant'
  content: string | null
  reasoning_content?: string
  reasoning?: string
  /** Only the calls that the model finished. */
  tool_calls?: ChatToolCall[]
  /** The call that the output ended in, as far as it got. It must not be run. */
  cut_call?: ChatToolCall
}

/** What chunks and whole responses share. The engine's other fields are there too. */
export interface ChatMetadata {
  id: string
  created: number
  model: string
  usage?: Usage | null
}

/** What the choices of chunks and of whole responses share. */
interface ChatChoice {
  index: number
  logprobs?: object | null
  /** With `checkCalls`, what speaks against the turn's calls, if anything does. It comes with the finish reason. */
  diagnostics?: Diagnostic[]
}

/** A `chat.completion.chunk`. */
export interface ChatChunk extends ChatMetadata {
  object: 'chat.completion.chunk'
  choices: (ChatChoice & { delta: ChatDelta; finish_reason: string | null })[]
}

/** A `chat.completion`. */
export interface ChatCompletion extends ChatMetadata {
  object: 'chat.completion'
  choices: (ChatChoice & { message: ChatMessage; finish_reason: string })[]
}

/** Drawing random numbers costs much the same for few as for many. */
let randomNumbers: number[] = []

/** An id for something that the engine did not name. */
export function mintId(prefix: string): string {
  if (randomNumbers.length === 0) randomNumbers = Array.from(crypto.getRandomValues(new Uint32Array(3 * 128)))
  return randomNumbers.splice(-3).reduce((id, n) => id + n.toString(16).padStart(8, '0'), prefix)
}

/** The time, as `created` fields give it. */
export const unixTime = (): number => Math.floor(Date.now() / 1000)

/** An engine's body, which need not be JSON if it is an error. */
export function jsonOrText(text: string): unknown {
  const value = parseJson(text)
  return value === undefined ? text : value
}
