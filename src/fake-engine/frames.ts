import type { Json } from '../common/index.ts'
import { COUNT, checkOptions, FLAG, oneOf, STRING, type Table, TOKEN_IDS } from '../options/index.ts'

/** The engines that the fake engine can imitate. */
export const fakeEngineNames = ['vllm', 'sglang', 'trtllm', 'dynamo', 'llama.cpp'] as const

/** One of the engines that can be imitated. */
export type FakeEngineName = (typeof fakeEngineNames)[number]

/** What the fake model writes in one turn. */
export interface FakeTurn {
  /** The output, which is played four characters a delta unless `chunks` gives the deltas. */
  text?: string
  chunks?: readonly string[]
  /** Default `stop`. */
  finishReason?: string
  /** Sent when the request asks for ids, spread evenly over the deltas. */
  tokenIds?: readonly number[]
  /** Deltas that the engine's own reasoning parser took out; they come first. */
  parsedReasoning?: readonly string[]
  /** Calls that the engine's own tool parser took out; they come last. */
  parsedCalls?: readonly { name: string; arguments: string }[]
  failure?: FakeFailure
}

/** How a turn goes wrong. */
export interface FakeFailure {
  /**
   * `error` is the engine's own way to report one. `garbage` sends a frame that is not JSON, `end` closes the stream
   * with no finish reason, `reset` breaks the connection, `stall` goes silent, and `status` refuses with a 500.
   */
  kind: 'error' | 'garbage' | 'end' | 'reset' | 'stall' | 'status'
  /** How many deltas come first. Default: all of them. */
  after?: number
  message?: string
}

/** How a turn is put on the wire. */
export interface FrameOptions {
  /** Default `vllm`. */
  engine?: FakeEngineName
  /** Default `chat`. */
  route?: 'chat' | 'completions'
  model?: string
  /** Ends with a usage frame, as `stream_options.include_usage` asks. */
  includeUsage?: boolean
  /** Counts on every frame, as `continuous_usage_stats` asks, or on llama.cpp `timings_per_token`. */
  runningUsage?: boolean
  /** Sends the turn's token ids, as `return_token_ids` asks. */
  includeIds?: boolean
  /** The rendered prompt, which vLLM sends when asked. */
  promptText?: string
  promptIds?: readonly number[]
  /** The size of the prompt. Default 12. */
  promptTokens?: number
}

const FRAME_OPTIONS: Table<FrameOptions> = {
  engine: oneOf(fakeEngineNames),
  route: oneOf(['chat', 'completions']),
  model: STRING,
  includeUsage: FLAG,
  runningUsage: FLAG,
  includeIds: FLAG,
  promptText: STRING,
  promptIds: TOKEN_IDS,
  promptTokens: COUNT,
}

/** What one frame says of one choice: `payload` is its `delta`, `message` or `text`. */
interface Update {
  index: number
  payload: Json
  finish: string | null
  ids: readonly number[] | null
}

interface Envelope {
  id: string
  object: string
  created: number
  model: string
}

/** How an engine writes its frames, down to key order and nulls. */
interface Wire {
  id: string
  /** The first chat delta, where the role has a frame of its own. */
  opening?: Json
  reasoningField: string
  /** The finish reason shares a frame with the last text. */
  finishesWithText: boolean
  delta(fields: Json): Json
  choice(update: Update): Json
  chunk(envelope: Envelope, choices: Json[]): Json
  /** The frames that report a failure in mid-stream. */
  error(message: string): string[]
}

const DONE = 'data: [DONE]\n\n'
const CREATED = 1798857809
const PROMPT_TOKENS = 12

const frame = (json: Json, padding = '') => `data: ${JSON.stringify(json)}${padding}\n\n`

const vllm: Wire = {
  id: 'chatcmpl-9f2c41d7',
  opening: { role: 'assistant', content: '' },
  reasoningField: 'reasoning',
  finishesWithText: true,
  delta: (fields) => fields,
  choice: ({ index, payload, finish, ids }) => ({
    index,
    ...payload,
    logprobs: null,
    finish_reason: finish,
    ...(finish && { stop_reason: null }),
    token_ids: ids,
  }),
  chunk: (envelope, choices) => ({ ...envelope, choices }),
  error: (message) => [frame({ error: { message, type: 'InternalServerError', param: null, code: 500 } }), DONE],
}

const wires: Record<FakeEngineName, Wire> = {
  vllm,
  sglang: {
    ...vllm,
    id: '5c1e0b7a9d3f4e62a1b8c4d07e9f2a36',
    opening: { reasoning_content: null, role: 'assistant', content: '' },
    reasoningField: 'reasoning_content',
    finishesWithText: false,
    delta: (fields) => ({ reasoning_content: null, ...fields }),
    choice: ({ index, payload, finish, ids }) => ({
      index,
      ...payload,
      logprobs: null,
      finish_reason: finish,
      matched_stop: null,
      ...(ids && { token_ids: ids }),
    }),
    error: (message) => [
      `data: {"error": {"object": "error", "message": ${JSON.stringify(message)}, "type": "InternalServerError", "param": null, "code": 500}}\n\n`,
      DONE,
    ],
  },
  trtllm: {
    ...vllm,
    id: 'chatcmpl-3b7e55aa',
    opening: { role: 'assistant' },
    reasoningField: 'reasoning_content',
    choice: ({ index, payload, finish }) => ({
      index,
      ...payload,
      ...(finish && { finish_reason: finish }),
      avg_decoded_tokens_per_iter: 1,
    }),
    error: () => [],
  },
  dynamo: {
    id: 'chatcmpl-98a27d7a',
    reasoningField: 'reasoning_content',
    finishesWithText: false,
    delta: (fields) => ({ ...fields, role: 'assistant' }),
    choice: ({ index, payload, finish }) => ({ index, ...payload, finish_reason: finish, logprobs: null }),
    chunk: ({ id, object, created, model }, choices) => ({
      id,
      choices,
      created,
      model,
      service_tier: null,
      system_fingerprint: null,
      object,
      usage: null,
    }),
    error: (message) => [frame({ error: { message, type: 'internal_server_error', code: 500 } }), DONE],
  },
  'llama.cpp': {
    id: 'chatcmpl-wxGO9G5z',
    opening: { role: 'assistant', content: null },
    reasoningField: 'reasoning_content',
    finishesWithText: false,
    delta: (fields) => fields,
    choice: ({ index, payload, finish }) => ({ finish_reason: finish, index, ...payload }),
    chunk: ({ id, object, created, model }, choices) => ({
      choices,
      created,
      id,
      model,
      system_fingerprint: 'b1-3c585b3',
      object,
    }),
    error: (message) => [frame({ error: { code: 500, message, type: 'server_error' } })],
  },
}

/** The deltas in which a turn is played. */
export function deltasOf(turn: FakeTurn): readonly string[] {
  return turn.chunks ?? turn.text?.match(/.{1,4}/gsu) ?? []
}

/** The SSE frames in which an engine would stream a turn. Several turns are the choices of one response. */
export function engineFrames(turns: FakeTurn | readonly FakeTurn[], given?: FrameOptions): string[] {
  const options = checkOptions(given, FRAME_OPTIONS)
  const { engine = 'vllm', route = 'chat' } = options
  const wire = wires[engine]
  const choices = [turns].flat()
  const envelope = envelopeOf(options, 'chat.completion.chunk')
  const updates = interleave(choices.map((turn, index) => updatesOf(turn, index, options)))
  const chunks = updates.map((update) => wire.chunk(envelope, [wire.choice(update)]))
  if (options.runningUsage) addRunningUsage(chunks, updates, engine)
  if (route === 'chat' && wire.opening) chunks.unshift(...choices.map((_, index) => opening(index, envelope, options)))
  if (chunks[0]) addPrompt(chunks[0], options)

  const failure = choices.find((turn) => turn.failure)?.failure
  if (!failure) addUsage(chunks, usageOf(choices, options), envelope, options)
  const frames = chunks.map((chunk, at) => (engine === 'trtllm' ? trtllmFrame(chunk, at, route) : frame(chunk)))
  return frames.concat(failure ? failureFrames(failure, wire) : DONE)
}

/** The JSON with which an engine would answer a request that is not streamed. */
export function engineResponse(turns: FakeTurn | readonly FakeTurn[], given?: FrameOptions): Json {
  const options = checkOptions(given, FRAME_OPTIONS)
  const wire = wires[options.engine ?? 'vllm']
  const all = [turns].flat()
  const choices = all.map((turn, index) => {
    const text = deltasOf(turn).join('')
    const message = { role: 'assistant', content: text, [wire.reasoningField]: turn.parsedReasoning?.join('') ?? null }
    if (turn.parsedCalls) Object.assign(message, { content: text || null, tool_calls: turn.parsedCalls.map(wireCall) })
    return wire.choice({
      index,
      payload: options.route === 'completions' ? { text } : { message },
      finish: turn.finishReason ?? 'stop',
      ids: (options.includeIds && turn.tokenIds) || null,
    })
  })
  const response = { ...wire.chunk(envelopeOf(options, 'chat.completion'), choices), usage: usageOf(all, options) }
  addPrompt(response, options)
  return response
}

function envelopeOf({ engine = 'vllm', route, model = 'm' }: FrameOptions, chatObject: string): Envelope {
  const object = route === 'completions' ? 'text_completion' : chatObject
  return { id: wires[engine].id, object, created: CREATED, model }
}

function opening(index: number, envelope: Envelope, { engine = 'vllm' }: FrameOptions): Json {
  const wire = wires[engine]
  const payload = { delta: wire.opening }
  const choice = engine === 'trtllm' ? { index, ...payload } : wire.choice({ index, payload, finish: null, ids: null })
  return wire.chunk(envelope, [choice])
}

function updatesOf(turn: FakeTurn, index: number, { engine = 'vllm', route, includeIds }: FrameOptions): Update[] {
  const wire = wires[engine]
  const payloadOf = (fields: Json) =>
    route === 'completions' ? { text: fields.content ?? '' } : { delta: wire.delta(fields) }
  const deltas = [
    ...(turn.parsedReasoning ?? []).map((text) => ({ [wire.reasoningField]: text })),
    ...deltasOf(turn).map((content) => ({ content })),
    ...(turn.parsedCalls ?? []).flatMap((call, index): Json[] =>
      engine === 'dynamo'
        ? [{ content: '', tool_calls: [{ index, ...wireCall(call, index) }] }]
        : [
            { tool_calls: [{ index, ...wireCall({ ...call, arguments: '' }, index) }] },
            { tool_calls: [{ index, function: { arguments: call.arguments } }] },
          ],
    ),
  ]
  const ids = (includeIds && turn.tokenIds) || null
  const idsBefore = (at: number) => Math.ceil((at * (ids?.length ?? 0)) / deltas.length)
  const updates = deltas.map(
    (fields, at): Update => ({
      index,
      payload: payloadOf(fields),
      finish: null,
      ids: ids?.slice(idsBefore(at), idsBefore(at + 1)) ?? null,
    }),
  )
  if (turn.failure) return updates.slice(0, turn.failure.after)
  const last = (wire.finishesWithText && updates.pop()) || { index, payload: payloadOf({}), ids: null }
  return [...updates, { ...last, finish: turn.finishReason ?? 'stop' }]
}

function wireCall({ name, arguments: text }: { name: string; arguments: string }, index: number): Json {
  return { id: `chatcmpl-tool-${index}`, type: 'function', function: { name, arguments: text } }
}

function interleave<T>(lists: T[][]): T[] {
  const length = Math.max(...lists.map((list) => list.length))
  return Array.from({ length }, (_, at) => lists.flatMap((list) => list[at] ?? [])).flat()
}

/** Only vLLM echoes the prompt: beside the choices on chat, and in the first choice on completions. */
function addPrompt(chunk: Json, { engine = 'vllm', route, includeIds, promptText, promptIds }: FrameOptions): void {
  if (engine !== 'vllm') return
  const ids = { prompt_token_ids: (includeIds && promptIds) || null }
  if (route === 'completions') Object.assign((chunk.choices as Json[])[0] ?? {}, ids)
  else Object.assign(chunk, ids, { prompt_text: promptText ?? null })
}

/** SGLang always counts reasoning tokens, though only those that its own parser took out. */
function usageOf(turns: readonly FakeTurn[], { engine, promptTokens }: FrameOptions): Json {
  const tokens = (turn: FakeTurn) =>
    turn.tokenIds?.length ?? deltasOf(turn).length + (turn.parsedReasoning?.length ?? 0)
  const usage = usageAfter(
    turns.reduce((sum, turn) => sum + tokens(turn), 0),
    promptTokens,
  )
  const reasoning_tokens = turns.flatMap((turn) => turn.parsedReasoning ?? []).length
  return engine === 'sglang' ? { ...usage, reasoning_tokens, completion_tokens_details: { reasoning_tokens } } : usage
}

function usageAfter(written: number, read = PROMPT_TOKENS): Json {
  return { prompt_tokens: read, completion_tokens: written, total_tokens: read + written }
}

/** Each choice counts its own tokens, but Dynamo keeps one count for all. */
function addRunningUsage(chunks: Json[], updates: Update[], engine: FakeEngineName): void {
  const counts: number[] = []
  for (const [at, { index, finish, ids }] of updates.entries()) {
    const hasText = !finish || wires[engine].finishesWithText
    const counter = engine === 'dynamo' ? 0 : index
    counts[counter] = (counts[counter] ?? 0) + (ids?.length ?? Number(hasText))
    const usage = usageAfter(counts[counter])
    Object.assign(chunks[at] as Json, engine === 'llama.cpp' ? { timings: timingsOf(usage) } : { usage })
  }
}

function timingsOf(usage: Json): Json {
  return { prompt_n: usage.prompt_tokens, predicted_n: usage.completion_tokens }
}

function addUsage(chunks: Json[], usage: Json, envelope: Envelope, options: FrameOptions): void {
  const { engine = 'vllm', route, includeUsage } = options
  const unasked = engine === 'llama.cpp' && route === 'completions'
  if (includeUsage && !unasked) chunks.push({ ...wires[engine].chunk(envelope, []), usage })
  if (engine !== 'llama.cpp') return
  Object.assign(chunks.at(-1) ?? {}, unasked && { usage }, { timings: timingsOf(usage) })
}

/** TensorRT-LLM writes its float as Python does, and leaves a space after the role frame. */
function trtllmFrame(chunk: Json, at: number, route: string): string {
  return frame(chunk, at === 0 && route === 'chat' ? ' ' : '').replace(/(_per_iter":1)(?=[,}])/, '$1.0')
}

function failureFrames({ kind, message = 'The engine failed.' }: FakeFailure, wire: Wire): string[] {
  if (kind === 'error') return wire.error(message)
  return kind === 'garbage' ? ['data: {"choices":[{"index":0,"del\n\n'] : []
}
