import { isObject, type Json } from '../common/index.ts'
import { inOpenAiWords, OVERFLOW_CODE, type Overflow, overflowIn } from './overflow.ts'

/** What went wrong, in the terms that every API's error shape is made from. */
export interface ApiFailure {
  message: string
  /** The HTTP status that suits it. */
  status: number
  code?: string
  /** The request's field that is at fault. */
  param?: string
  /** The engine's own error object. */
  detail?: Json
}

/** The engine reported an error, or what it sent was broken or cut short. docs/diagnostics.md lists the codes. */
export class StreamError extends Error implements ApiFailure {
  override readonly name = 'StreamError'
  readonly code: string
  readonly status: number
  readonly detail?: Json

  constructor(code: string, message: string, options: { status?: number; detail?: Json; cause?: unknown } = {}) {
    super(message, options)
    this.code = code
    this.status = options.status ?? 502
    this.detail = options.detail
  }
}

/** Reads an engine's error: `{ error: { message } }`, `{ error: 'message' }`, a flat object, or plain text. */
export function engineError(body: unknown, status?: number): StreamError {
  const error = (isObject(body) && (body as Json).error) || body
  const detail = isObject(error) ? (error as Json) : undefined
  const said = detail ? (detail.message ?? detail.detail) : error
  const quoted = error === '' ? 'it gave no reason' : excerpt(JSON.stringify(error))
  const message = typeof said === 'string' && said ? said : `The engine failed: ${quoted}`
  const code = Number(detail?.code)
  const failure = new StreamError('engine-error', message, {
    status: status ?? (code >= 400 && code < 600 ? code : undefined),
    detail,
  })
  // A limit on a client's rate may speak of the context too.
  const overflow = failure.status === 429 ? undefined : overflowIn(message, detail)
  return overflow && !overflow.isOfAnswer ? overflowError(overflow, message, detail) : failure
}

/** The prompt does not fit the model's context. `said` and `own` are the engine's, and the sizes get llama.cpp's names. */
export function overflowError(sizes: Overflow, said: string, own?: Json): StreamError {
  const { limit: n_ctx, prompt: n_prompt_tokens } = sizes
  const detail = { ...own, type: 'invalid_request_error', code: OVERFLOW_CODE, n_ctx, n_prompt_tokens, message: said }
  return new StreamError('context-full', inOpenAiWords(sizes, said), { status: 400, detail })
}

/** Something that the engine sent cannot be read. */
export function brokenFrame(fault: string): StreamError {
  return new StreamError('broken-frame', `The engine sent a broken frame: ${fault}`)
}

/** Gives whatever was thrown the shape of a stream's error. */
export function asStreamError(error: unknown, code: string, context: string): StreamError {
  if (error instanceof StreamError) return error
  return new StreamError(code, `${context}: ${error instanceof Error ? error.message : error}`, { cause: error })
}

/** OpenAI's error shape. An engine's own error keeps its fields. */
export function openAiError({ message, status, code, param, detail }: ApiFailure): { error: Json } {
  const type = status < 500 ? 'invalid_request_error' : 'server_error'
  return { error: { type, param: param ?? null, code: code ?? null, ...detail, message } }
}

/** The start of a text, to quote in a message. */
export function excerpt(text = ''): string {
  return text.length > 200 ? `${text.slice(0, 200)}…` : text
}
