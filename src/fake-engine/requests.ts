/** What each engine does with a request: what it refuses, and what it takes out of the output. */
import { deltasOf, type FakeEngineName, type FakeTurn } from './frames.ts'
import { choiceOf, type Started } from './startup.ts'

/** A request's JSON body, as the fake engine received it. */
export type FakeRequestBody = Record<string, unknown>

/** The tokens that an engine treats specially. */
export interface FakeVocabulary {
  /** Stripped unless the request keeps them. Default: everything of the form `<|name|>`. */
  specialTokens?: readonly string[]
  /** Trimmed from the end of the output unless the request keeps them. Default: none. */
  stopTokens?: readonly string[]
  /** Special tokens are printed whatever the request says, as under llama-server's `--special`. */
  alwaysSpecial?: boolean
}

const words = (text: string) => text.split(/\s+/)

const COMMON_FIELDS = words(`model messages prompt stream stream_options max_tokens max_completion_tokens n stop seed
  temperature top_p top_k min_p min_tokens frequency_penalty presence_penalty repetition_penalty logit_bias logprobs
  top_logprobs user tools tool_choice response_format reasoning_effort chat_template_kwargs echo suffix best_of
  skip_special_tokens include_stop_str_in_output stop_token_ids ignore_eos parallel_tool_calls`)

/** The engines that refuse unknown fields, with the ones that they know. */
const KNOWN_FIELDS: Partial<Record<FakeEngineName, Set<string>>> = {
  trtllm: new Set([
    ...COMMON_FIELDS,
    ...words(`spaces_between_special_tokens add_special_tokens add_generation_prompt chat_template detokenize
      thinking_token_budget`),
  ]),
  dynamo: new Set([
    ...COMMON_FIELDS,
    ...words(`nvext chat_template_args guided_json guided_regex guided_grammar guided_choice thinking_token_budget
      continue_final_message add_generation_prompt metadata store service_tier prompt_cache_key`),
  ]),
}

const UNKNOWN_VARIANT =
  'Failed to deserialize the JSON body into the target type: response_format.type: unknown variant `structural_tag`, expected one of `text`, `json_object`, `json_schema`'

/** Why the engine would answer this request with a 400. */
export function refusalOf(started: Started, body: FakeRequestBody, chat: boolean): string | undefined {
  const { engine, toolParser, rustFrontEnd } = started
  const tagged = (body.response_format as FakeRequestBody | undefined)?.type === 'structural_tag'
  if (tagged && (engine === 'dynamo' || (engine === 'sglang' && rustFrontEnd))) return UNKNOWN_VARIANT
  const known = KNOWN_FIELDS[engine]
  const isMisplaced = (field: string) => engine === 'dynamo' && !chat && field === 'thinking_token_budget'
  const unknown = known ? Object.keys(body).filter((field) => !known.has(field) || isMisplaced(field)) : []
  if (unknown.length > 0 && engine === 'dynamo')
    return `Validation: Unsupported parameter(s): \`${unknown.join('`, `')}\``
  if (unknown.length > 0) return `Extra inputs are not permitted: ${unknown.join(', ')}`
  if (!chat) return body.prompt === undefined ? 'prompt is required' : undefined
  if (!Array.isArray(body.messages)) return 'messages is required'

  const choice = choiceOf(body)
  if (engine === 'vllm' && choice !== 'none' && !toolParser) {
    if (rustFrontEnd) return 'tool parsing is disabled by frontend configuration'
    if (choice === 'auto')
      return '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'
    return `tool_choice=${JSON.stringify(choice)} requires --tool-call-parser to be set`
  }
  if (engine === 'trtllm' && choice !== 'none' && choice !== 'auto')
    return 'A forced tool_choice requires --tool_parser'
  if (engine === 'sglang' && body.stream && body.return_token_ids) return 'return_token_ids cannot be streamed on chat'
  if (engine === 'dynamo' && body.messages.some((message) => message?.reasoning && message.reasoning_content))
    return 'Failed to deserialize the JSON body into the target type: duplicate field `reasoning_content`'
  if (engine === 'llama.cpp' && tagged) return 'response_format type must be one of "text" or "json_object"'
  if (engine === 'llama.cpp' && body.grammar && choice !== 'none')
    return 'Cannot use custom grammar constraints with tools.'
  return undefined
}

/** What is left of a turn after the request's token limit and stop strings, and the engine's stripping of tokens. */
export function outputOf(
  turn: FakeTurn,
  engine: FakeEngineName,
  body: FakeRequestBody,
  vocabulary: FakeVocabulary,
): FakeTurn {
  const limited = withinLimit(turn, engine, body)
  const deltas = deltasOf(limited)
  const text = deltas.join('')
  const stopAt = firstStop(text, body.stop)
  const eos = keepsStop(engine, body) ? undefined : vocabulary.stopTokens?.find((token) => text.endsWith(token))
  const end = stopAt ?? text.length - (eos?.length ?? 0)
  const hidden = specialSpans(text, vocabulary).filter(([from, to]) => !keeps(engine, body, text.slice(from, to)))
  const chunks = removeSpans(deltas, [...hidden, [end, text.length]])
  return { ...limited, chunks, ...(stopAt !== undefined && { finishReason: 'stop' }) }
}

type Span = [from: number, to: number]

const hasTools = (body: FakeRequestBody) => Array.isArray(body.tools) && body.tools.length > 0

/** A delta counts as one token. */
function withinLimit(turn: FakeTurn, engine: FakeEngineName, body: FakeRequestBody): FakeTurn {
  const shortByDefault = body.prompt !== undefined && (engine === 'vllm' || engine === 'sglang')
  const limit = body.max_completion_tokens ?? body.max_tokens ?? (shortByDefault ? 16 : undefined)
  const deltas = deltasOf(turn)
  if (typeof limit !== 'number' || limit < 0 || deltas.length <= limit) return turn
  return { ...turn, chunks: deltas.slice(0, limit), tokenIds: turn.tokenIds?.slice(0, limit), finishReason: 'length' }
}

function firstStop(text: string, stop: unknown): number | undefined {
  const found = [stop].flat().map((string) => (string && typeof string === 'string' ? text.indexOf(string) : -1))
  return found.filter((at) => at >= 0).sort((a, b) => a - b)[0]
}

function keepsStop(engine: FakeEngineName, body: FakeRequestBody): boolean {
  return engine === 'llama.cpp' || body[engine === 'sglang' ? 'no_stop_trim' : 'include_stop_str_in_output'] === true
}

function keeps(engine: FakeEngineName, body: FakeRequestBody, token: string): boolean {
  if (engine === 'llama.cpp') return body.prompt !== undefined && [body.preserved_tokens].flat().includes(token)
  return body.skip_special_tokens === false || (engine === 'sglang' && hasTools(body) && body.tool_choice !== 'none')
}

function specialSpans(text: string, { specialTokens, alwaysSpecial }: FakeVocabulary): Span[] {
  if (alwaysSpecial || specialTokens?.length === 0) return []
  const pattern = specialTokens?.map((token) => token.replace(/[^\w\s]/g, '\\$&')).join('|') ?? '<\\|\\w+\\|>'
  return Array.from(text.matchAll(new RegExp(pattern, 'g')), (match) => [match.index, match.index + match[0].length])
}

/** Removes spans of the joined text from the deltas, since a transcript's deltas may cut a token in two. */
function removeSpans(deltas: readonly string[], spans: Span[]): readonly string[] {
  if (spans.every(([from, to]) => from === to)) return deltas
  const units = deltas.join('').split('')
  for (const [from, to] of spans) units.fill('', from, to)
  let at = 0
  return deltas.map((delta) => {
    at += delta.length
    return units.slice(at - delta.length, at).join('')
  })
}
