import { RequestError } from '../format/index.ts'
import { StreamError } from '../stream/errors.ts'

/**
 * A request's body, or a 413 as soon as it is known to be too large. Hono's `bodyLimit` would need the global
 * `Request` replaced, and would read every body through a web stream.
 */
export async function readBody(request: Request, maxSize: number): Promise<Uint8Array> {
  const check = (size: number) => {
    if (size <= maxSize) return
    const message = `The request body is over the limit of ${maxSize} bytes, which --max-body-size raises.`
    throw new StreamError('request-too-large', message, { status: 413 })
  }
  const declared = request.headers.get('content-length')
  if (declared !== null && !request.headers.has('transfer-encoding')) {
    check(Number(declared))
    return new Uint8Array(await request.arrayBuffer())
  }
  const parts: Uint8Array[] = []
  let size = 0
  // Cancelling the body would close the socket before the refusal is sent.
  for await (const part of request.body?.values({ preventCancel: true }) ?? []) {
    size += part.length
    check(size)
    parts.push(part)
  }
  return Buffer.concat(parts)
}

/** Throws a `RequestError` if the body is not JSON. */
export function parseBody(bytes: Uint8Array): unknown {
  try {
    return JSON.parse(new TextDecoder().decode(bytes))
  } catch (error) {
    throw new RequestError(undefined, `It is not valid JSON: ${(error as Error).message}`)
  }
}
