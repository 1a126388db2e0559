import type { ChatCompletion } from '../common/wire.ts'
import type { StreamOptions } from '../stream/options.ts'
import { chatCompletion } from '../stream/wrap.ts'
import type { Exchange } from './upstream.ts'

/** The response for a client that wants no stream, after any retries. */
export async function completionOf(
  { whole, retries }: Exchange<unknown>,
  options: StreamOptions,
): Promise<ChatCompletion> {
  const response = await whole()
  return chatCompletion(response, options, await retries?.settle(response))
}
