import { getSystemErrorMap } from 'node:util'

/** A file, or a line of one, that cannot be used. The message begins with its name. */
export class InputError extends Error {
  override name = 'InputError'

  constructor(place: string, cause: unknown) {
    super(`${place}: ${reasonOf(cause)}`, { cause })
  }
}

/** Why something failed, in words that need no stack trace. */
export function reasonOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error)
  const { code, errno } = error as NodeJS.ErrnoException
  if (code === 'ERR_ENCODING_INVALID_ENCODED_DATA') return 'not UTF-8 text; save it as UTF-8'
  if (error instanceof SyntaxError && error.message.includes('JSON')) return `not valid JSON: ${error.message}`
  return (errno && getSystemErrorMap().get(errno)?.[1]) || error.message
}

/** Runs `attempt`, and blames `place` for whatever it throws. */
export function blaming<T>(place: string, attempt: () => T): T {
  try {
    return attempt()
  } catch (error) {
    throw new InputError(place, error)
  }
}

/** The same for a promise: `open(path).catch(blame(path))`. */
export const blame = (place: string) => (error: unknown) => Promise.reject(new InputError(place, error))
