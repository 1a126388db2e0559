/** A mistake in the caller's options or in a format's declaration. Its message names the fix. */
export class OptionsError extends Error {
  override name = 'OptionsError'
}

/** A request is malformed, or asks for something that cannot be served. */
export class RequestError extends Error {
  override readonly name = 'RequestError'
  readonly status = 400
  readonly code = 'invalid-request'
  readonly param: string | undefined

  constructor(param: string | undefined, problem: string) {
    super(`${param ?? 'The request body'}: ${problem}`)
    this.param = param
  }
}
