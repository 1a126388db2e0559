/** Finds out whether the engine answers, by asking for its list of models. Its own health route may run a generation. */
import { setTimeout as sleep } from 'node:timers/promises'
import { accepted, type Send, within } from '../client/transport.ts'
import { isObject, type Json } from '../common/index.ts'
import { jsonOrText } from '../common/wire.ts'

const TIMEOUT_MS = 2000
/** Anyone may ask, so the engine is asked no more often than this. */
const INTERVAL_MS = 250
const TOO_SLOW = `The engine did not answer within ${TIMEOUT_MS / 1000} seconds.`

/**
 * Gives a function that says why the engine is not ready, if it is not, in words that quote nothing of the engine's.
 * `clientsBringKeys` says that `send` lacks the key that a client would have.
 */
export function readiness(send: Send, clientsBringKeys: boolean): () => Promise<string | undefined> {
  let checking: Promise<string | undefined> | undefined
  let nextAt = 0

  async function ask(): Promise<string | undefined> {
    const reply = await send({ path: '/v1/models', signal: AbortSignal.timeout(TIMEOUT_MS) })
    const list = jsonOrText(await reply.text())
    if (reply.status === 401 || reply.status === 403)
      return clientsBringKeys ? undefined : 'The engine refuses this server; check --upstream-key.'
    if (!accepted(reply)) return `The engine answered with status ${reply.status}.`
    const models = isObject(list) ? (list as Json).data : list
    return Array.isArray(models) && models.length > 0 ? undefined : 'The engine lists no model.'
  }

  async function check(): Promise<string | undefined> {
    await sleep(Math.max(0, nextAt - performance.now()))
    nextAt = performance.now() + INTERVAL_MS
    // The signal cannot end a connection that is still being made.
    const fault = await within(TIMEOUT_MS, ask(), TOO_SLOW).catch((error) =>
      error?.name === 'TimeoutError' ? TOO_SLOW : 'The engine cannot be reached.',
    )
    checking = undefined
    return fault
  }

  return () => {
    checking ??= check()
    return checking
  }
}
