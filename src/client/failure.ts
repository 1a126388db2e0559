import { RequestError } from '../common/index.ts'
import { type ApiFailure, StreamError } from '../stream/errors.ts'

/** What an error means to the client, if it is the request's or the engine's fault. */
export function failureOf(error: unknown): ApiFailure | undefined {
  if (error instanceof StreamError || error instanceof RequestError) return error
  if (!(error instanceof Error)) return undefined
  const invalid = (message: string) => ({ status: 400, code: 'invalid-request', message })
  // By name, as the class belongs to unbraid/tokens, which is loaded only where it is used.
  if (error.name === 'PromptError') return invalid(error.message)
  if (error instanceof RangeError && /call stack/.test(error.message))
    return invalid('The request body is nested too deeply.')
  return undefined
}
