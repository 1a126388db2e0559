/** A chat request on its way to the engine. */
import type { Diagnostic, Json } from '../common/index.ts'
import type { PreparedRequest } from '../request/prepare.ts'
import type { StreamOptions } from '../stream/options.ts'
import type { Overflow } from '../stream/overflow.ts'
import type { Render } from './prompt.ts'
import { EFFORT, type Part, type Refusals } from './refusals.ts'
import type { StartHistory, TurnKind } from './start-history.ts'
import type { Target } from './target.ts'

/** A request for the engine, and how to read its reply. */
export interface PlannedRequest {
  path: string
  body: Json
  options: StreamOptions
  warnings: readonly Diagnostic[]
  /** The optional parts that it has, in the order in which a refusal is blamed on them. */
  optional: Part[]
  /** The sizes of its prompt and of the context, as far as they were found out on the way. */
  sizes?: Overflow
  /** Finds out the size of its prompt, where that was not worth doing unless the engine has no room. */
  countPrompt?: (() => Promise<number | undefined>) | undefined
  /** Nothing will enforce its `response_format`. */
  ignoresResponseFormat: boolean
  /** Set if the turn's start is a guess, which the turn may show to be wrong. */
  turnKind?: TurnKind
  /** The engine's parsers are on only because this request left them so. */
  leavesGrammar?: boolean
  /** The reply is to reach a chat client exactly as the engine gave it. */
  verbatim?: boolean
}

/** Writes the request, without the parts that the engine has refused so far. */
export type Plan = (omitted: readonly Part[]) => PlannedRequest

/** A chat request, and what is at hand to plan it. It is `prepared` unless it goes to the engine untouched. */
export interface ChatJob {
  request: Json
  /** The request's model, as a key. */
  model: string
  prepared: PreparedRequest | undefined
  /** We wrote the request, from one in another API. */
  isTranslated: boolean
  /** Its messages have reasoning in a field that we wrote, by a translation or from a store. */
  hasOurThoughts: boolean
  /** The engine has been seen to echo this model's prompt in its reply. */
  isPromptEchoed: boolean
  target: Target
  render: Render
  starts: StartHistory
  refusals: Refusals
}

export type PreparedJob = ChatJob & { prepared: PreparedRequest }

/** The effort that the engine is to get, which is the one optional part that the prompt depends on. */
export function effortIn({ prepared }: ChatJob): Part[] {
  const value = prepared?.request[EFFORT] ?? (prepared?.request.chat_template_kwargs as Json | undefined)?.[EFFORT]
  return value === undefined ? [] : [{ kind: 'field', name: EFFORT, value }]
}

export function hasResponseFormat({ response_format }: Json): boolean {
  return ((response_format as Json | null | undefined)?.type || 'text') !== 'text'
}

export function usesTools({ tools, messages }: Json): boolean {
  const hasResults = Array.isArray(messages) && messages.some((message) => message?.role === 'tool')
  return hasResults || (Array.isArray(tools) && tools.length > 0)
}
