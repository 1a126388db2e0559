/** The errors for what a request refers to and the server does not have, each in the form that its clients know. */
import { isObject, type Json } from '../common/index.ts'
import { StreamError } from '../stream/errors.ts'

/** How each refusal begins. The client's own cure follows it. */
export const NO_STORE = 'This server stores nothing, unless it is started with --store memory or --store redis://HOST.'

/** A reference may leave its type out. */
export function isReference(item: unknown): item is Json {
  if (!isObject(item)) return false
  return item.type == null ? Boolean(item.id && !item.role && !item.content) : item.type === 'item_reference'
}

export function missingPrevious(message: string): StreamError {
  const error = new StreamError('previous_response_not_found', message, { status: 400 })
  return Object.assign(error, { param: 'previous_response_id' })
}

export function missingItem(status: 400 | 404, at: number, message: string): StreamError {
  const code = status === 404 ? 'not-found' : 'invalid-request'
  return Object.assign(new StreamError(code, message, { status }), { param: `input[${at}].id` })
}

/** Anthropic's SDKs act on `error.details.error_code`. */
export function threadError(status: 400 | 404, code: string, message: string): StreamError {
  return new StreamError(code, `thread: ${message}`, { status, detail: { details: { error_code: code } } })
}

/** Throws for a Responses request that refers to an earlier one. A store has replaced all such references by now. */
export function refuseReferences(body: unknown): void {
  if (!isObject(body)) return
  if (body.previous_response_id != null)
    throw missingPrevious(
      `previous_response_id: ${NO_STORE} Or send the whole conversation in input: in LangChain set use_previous_response_id=False, in openai-agents leave out previous_response_id and auto_previous_response_id, and in pydantic-ai leave out openai_previous_response_id.`,
    )
  const at = Array.isArray(body.input) ? body.input.findIndex(isReference) : -1
  if (at < 0) return
  const cure =
    'Or send each item itself, as clients do with store: false. In the AI SDK, set providerOptions: { openai: { store: false } }.'
  throw missingItem(400, at, `input[${at}].id: ${NO_STORE} ${cure}`)
}

/** Throws for a Messages request in a thread. The SDKs' tool runners then send whole conversations by themselves. */
export function refuseThread(body: unknown): void {
  if (!isObject(body) || body.thread == null) return
  const cure =
    'Or send the whole conversation without thread: in Anthropic\'s SDKs, set the thread\'s unsupported_request_behavior, or unsupportedRequestBehavior, to "continue_unthreaded".'
  throw threadError(400, 'thread_unsupported_request', `${NO_STORE} ${cure}`)
}
