import {
  check,
  checkOptions,
  either,
  FLAG,
  FUNCTION,
  LIMIT,
  listOf,
  OBJECT,
  oneOf,
  required,
  STRING,
  type Table,
} from '../options/index.ts'
import {
  engineFrames,
  engineResponse,
  type FakeEngineName,
  type FakeTurn,
  type FrameOptions,
  fakeEngineNames,
} from './frames.ts'
import type { Front, Visit } from './front.ts'
import { hosted } from './hosted.ts'
import { samplerRefusal, withPromptRepeated } from './llama-cpp.ts'
import { ollama } from './ollama.ts'
import { type FakeRequestBody, type FakeVocabulary, outputOf, refusalOf } from './requests.ts'
import { checkStartup, choiceOf, type FakeStartup, forcedTurn, parsedBy } from './startup.ts'

export type { FakeEngineName, FakeFailure, FakeTurn, FrameOptions } from './frames.ts'
export { engineFrames, engineResponse, fakeEngineNames } from './frames.ts'
export type { FakeRequestBody, FakeVocabulary } from './requests.ts'
export type { FakeStartup } from './startup.ts'

/** What a fake engine plays, and how. */
export interface FakeEngineOptions extends FakeVocabulary, FakeStartup {
  /** Played one a choice, in order and then round again; or a function that picks the turn for a request. */
  turns: readonly FakeTurn[] | ((body: FakeRequestBody) => FakeTurn)
  /** Default `vllm`. `generic` is a hosted API that refuses all that OpenAI does not know. */
  engine?: FakeEngineName | 'ollama' | 'generic'
  /** The name that `/v1/models` lists. */
  model?: string
  /** Milliseconds between frames. Default 0: as fast as they are read. */
  pace?: number
  /** Served by the engines that serve their template. */
  chatTemplate?: string
  /** The rendered prompt. Without it, the routes and fields that would show one are missing. */
  prompt?: string | ((body: FakeRequestBody) => string)
  /** How many of the latest requests are kept in `requests`. Default 100. */
  keepRequests?: number
}

/** A request that the fake engine received. */
export interface FakeRequest {
  method: string
  path: string
  headers: Headers
  body: FakeRequestBody
  /** The client hung up before the last frame. */
  cancelled: boolean
}

/** An inference engine with no model behind it. */
export interface FakeEngine {
  /** Stands in for `fetch`, and is also the `Request` handler that web servers take. It touches no network. */
  fetch(input: string | URL | Request, init?: RequestInit): Promise<Response>
  readonly requests: readonly FakeRequest[]
}

const FRONTS: Record<string, Front | undefined> = { ollama, generic: hosted }

/** All that the fake engine can stand in for. */
export const fakeServerNames = [...fakeEngineNames, 'ollama', 'generic'] as const

const STRINGS = listOf(STRING)
const TURNS = check<readonly FakeTurn[]>(
  'a list of at least one turn',
  (turns) => Array.isArray(turns) && turns.length > 0 && turns.every(OBJECT.test),
)

const OPTIONS: Table<FakeEngineOptions> = {
  turns: required(either(TURNS, FUNCTION)),
  engine: oneOf(fakeServerNames),
  model: STRING,
  pace: check('a number of milliseconds', (pace) => typeof pace === 'number' && pace >= 0),
  chatTemplate: STRING,
  prompt: either(STRING, FUNCTION),
  keepRequests: LIMIT,
  specialTokens: STRINGS,
  stopTokens: STRINGS,
  alwaysSpecial: FLAG,
  toolParser: STRING,
  reasoningParser: STRING,
  excludeTools: FLAG,
  rustFrontEnd: FLAG,
}

const OWNERS = { vllm: 'vllm', sglang: 'sglang', trtllm: 'tensorrt_llm', dynamo: 'nvidia', 'llama.cpp': 'llamacpp' }

/**
 * Plays transcripts as an engine would: with its frames, probe routes and refusals.
 *
 *     const engine = createFakeEngine({ engine: 'sglang', turns: [{ text: 'Hello' }] })
 *     const client = new OpenAI({ apiKey: 'none', baseURL: 'http://engine.test/v1', fetch: engine.fetch })
 */
export function createFakeEngine(given: FakeEngineOptions): FakeEngine {
  const options = checkOptions(given, OPTIONS)
  const { turns, engine: named = 'vllm', model = 'fake-model', keepRequests = 100 } = options
  const front = FRONTS[named]
  // SGLang takes any request with or without parsers, so it can play behind another server's routes.
  const engine = front ? 'sglang' : (named as FakeEngineName)
  const started = checkStartup({ ...options, engine })
  const requests: FakeRequest[] = []
  let played = 0

  const nextTurn = (body: FakeRequestBody) =>
    forcedTurn(body, started) ??
    (typeof turns === 'function' ? turns(body) : (turns[played++ % turns.length] as FakeTurn))

  function generate(
    request: FakeRequest,
    route: 'chat' | 'completions',
    signal: AbortSignal,
    body = request.body,
  ): Response {
    const refusal = refusalOf(started, body, route === 'chat')
    if (refusal)
      return errorResponse(400, refusal, engine === 'dynamo' || (engine === 'sglang' && !options.rustFrontEnd))
    const outputs = Array.from({ length: Number(body.n ?? 1) }, () => outputOf(nextTurn(body), engine, body, options))
    const hidesTools = choiceOf(body) === 'none' && (options.excludeTools || ['sglang', 'dynamo'].includes(engine))
    const prompt = route === 'chat' ? promptOf(options, hidesTools ? { ...body, tools: undefined } : body) : undefined
    const isLlamaChat = engine === 'llama.cpp' && route === 'chat'
    const unsampled = isLlamaChat && samplerRefusal(body, prompt)
    if (unsampled) return errorResponse(400, unsampled)
    const onChat = (turn: FakeTurn) =>
      isLlamaChat ? withPromptRepeated(turn, body, prompt) : parsedBy(started, turn, body, prompt)
    const choices = route === 'chat' ? outputs.map(onChat) : outputs
    const failure = choices.find((turn) => turn.failure)?.failure
    if (failure && (failure.kind === 'status' || !body.stream))
      return errorResponse(500, failure.message ?? 'The engine failed.')

    const { include_usage, continuous_usage_stats } = (body.stream_options ?? {}) as FakeRequestBody
    const wire: FrameOptions = {
      engine,
      route,
      model: typeof body.model === 'string' ? body.model : model,
      includeUsage: include_usage === true,
      runningUsage: Boolean(engine === 'llama.cpp' ? body.timings_per_token : include_usage && continuous_usage_stats),
      includeIds: body.return_token_ids === true,
      promptText: body.return_prompt_text ? prompt : undefined,
      promptTokens: options.excludeTools && prompt !== undefined ? [...prompt].length : undefined,
    }
    if (!body.stream) return Response.json(engineResponse(choices, wire))
    const ending = engine === 'trtllm' && failure?.kind === 'error' ? 'reset' : failure?.kind
    const stream = play(engineFrames(choices, wire), { pace: options.pace, ending, request, signal })
    return new Response(stream, { headers: { 'content-type': 'text/event-stream' } })
  }

  async function fetch(input: string | URL | Request, init?: RequestInit): Promise<Response> {
    const sent = typeof input === 'string' || input instanceof URL || init?.method ? new Request(input, init) : input
    const signal = init?.signal ?? sent.signal
    signal.throwIfAborted()
    const body = sent.method === 'POST' ? await sent.json().catch(() => undefined) : {}
    if (typeof body !== 'object' || body === null) return errorResponse(400, 'The body is not a JSON object.')
    const path = new URL(sent.url).pathname
    const request = { method: sent.method, path, headers: sent.headers, body, cancelled: false }
    if (requests.push(request) > keepRequests) requests.shift()

    const route = `${sent.method} ${path}`
    if (front) {
      const prompt = body.messages && promptOf(options, body)
      const behind: Visit['generate'] = (at, asked) => generate(request, at, signal, asked)
      const answer = await front({ route, body, model, chatTemplate: options.chatTemplate, prompt, generate: behind })
      return answer ?? errorResponse(404, 'Not Found')
    }
    if (route === 'POST /v1/chat/completions') return generate(request, 'chat', signal)
    if (route === 'POST /v1/completions') return generate(request, 'completions', signal)
    const answer = probes({ ...options, engine, model }, body)[route]
    return answer ? Response.json(answer) : errorResponse(404, 'Not Found')
  }

  return { fetch, requests }
}

/** Where tools can be left out, they must show when they are not. */
function promptOf({ prompt, excludeTools }: FakeEngineOptions, body: FakeRequestBody): string | undefined {
  const text = typeof prompt === 'function' ? prompt(body) : prompt
  return excludeTools && body.tools && text ? `${JSON.stringify(body.tools)}\n${text}` : text
}

/** The routes that tell of an engine and its prompt. The fake vocabulary has one id for each code point. */
function probes(
  options: FakeEngineOptions & { engine: FakeEngineName },
  body: FakeRequestBody,
): Record<string, unknown> {
  const { engine, model, chatTemplate, toolParser = null, reasoningParser = null, rustFrontEnd } = options
  const prompt = body.messages ? promptOf(options, body) : (body.prompt ?? body.content)
  const tokens = typeof prompt === 'string' && Array.from(prompt, (character) => character.codePointAt(0))
  const tokenized = tokens && { count: tokens.length, max_model_len: 131072, tokens }
  const text = Array.isArray(body.tokens) && body.tokens.map((id) => String.fromCodePoint(id)).join('')
  const own = {
    vllm: {
      'GET /version': { version: '0.36.0' },
      'GET /tokenizer_info': chatTemplate && { chat_template: chatTemplate },
      'POST /tokenize': tokenized,
      'POST /detokenize': text !== false && { prompt: text },
    },
    sglang: {
      'GET /model_info': { model_path: model, reasoning_parser: reasoningParser, tool_call_parser: toolParser },
      'GET /server_info': { version: '1.0.1', grammar_backend: 'xgrammar', frontend: rustFrontEnd ? 'rust' : 'python' },
      'POST /v1/tokenize': tokenized,
      'POST /v1/detokenize': text !== false && { text },
    },
    trtllm: { 'GET /server_info': {} },
    dynamo: {},
    'llama.cpp': {
      'GET /props': { build_info: 'b1-3c585b3', bos_token: '', eos_token: '', chat_template: chatTemplate ?? '' },
      'POST /apply-template': tokens && { prompt },
      'POST /tokenize': tokens && { tokens },
      'POST /detokenize': text !== false && { content: text },
    },
  }
  const owned_by = engine === 'vllm' && rustFrontEnd ? 'vllm-frontend-rs' : OWNERS[engine]
  const models = {
    object: 'list',
    data: [
      { id: model, object: 'model', created: 0, owned_by, ...(engine === 'dynamo' && { context_window: 131072 }) },
    ],
  }
  return { 'GET /health': { status: 'ok' }, 'GET /v1/models': models, ...own[engine] }
}

/** Dynamo and SGLang's Python server put an error's fields at the top level. */
function errorResponse(status: number, message: string, isFlat = false): Response {
  const type = status < 500 ? 'invalid_request_error' : 'server_error'
  const error = { message, type, param: null, code: status }
  return Response.json(isFlat ? { object: 'error', ...error } : { error }, { status })
}

interface Playback {
  pace?: number
  ending?: string
  request: FakeRequest
  signal: AbortSignal
}

/** Sends a frame for each read, so a reader that stalls holds the engine back. */
function play(frames: string[], { pace, ending, request, signal }: Playback): ReadableStream<Uint8Array> {
  const encoder = new TextEncoder()
  let sent = 0
  const cancel = () => {
    request.cancelled = sent < frames.length || ending === 'stall'
  }
  return new ReadableStream(
    {
      start(controller) {
        signal.addEventListener('abort', () => {
          cancel()
          controller.error(signal.reason)
        })
      },
      async pull(controller) {
        if (pace && sent > 0) await new Promise((resolve) => setTimeout(resolve, pace))
        if (request.cancelled) return
        if (sent < frames.length) controller.enqueue(encoder.encode(frames[sent++]))
        else if (ending === 'reset') controller.error(new Error('The connection was reset.'))
        else if (ending !== 'stall') controller.close()
      },
      cancel,
    },
    { highWaterMark: 0 },
  )
}
