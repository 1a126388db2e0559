import type { Relay } from '../../stream/relay.ts'
import type { ClientSignal } from '../monitor.ts'
import type { Reply } from '../transport.ts'
import type { Pacer } from './pacer.ts'

const encoder = new TextEncoder()
/** In characters. It is also how far a model gets ahead of a client that does not read. */
const LONGEST_BURST = 16_384

/**
 * Runs a relay on a reply, as a web stream. To hand the client some bytes costs more than to parse a token, so the
 * frames that follow others within the same millisecond go out together.
 */
export function relayed(reply: Reply, relay: Relay, signal: ClientSignal, pacer: Pacer): ReadableStream<Uint8Array> {
  let client: ReadableStreamDefaultController<Uint8Array>
  let output = ''
  let sentAt = 0
  let isGone = false
  let timer: ReturnType<typeof setTimeout> | undefined
  let resume: (() => void) | undefined

  function send(): void {
    clearTimeout(timer)
    timer = undefined
    if (output) client.enqueue(encoder.encode(output))
    output = ''
  }

  function hangUp(): void {
    isGone = true
    output = ''
    send()
    relay.cancel()
    reply.cancel()
    resume?.()
  }

  function abort(): void {
    hangUp()
    client.error(signal?.reason)
  }

  async function close(): Promise<void> {
    reply.cancel()
    send()
    if (relay.rest) output = await relay.rest
    if (isGone) return
    if (signal?.aborted) return abort()
    send()
    client.close()
  }

  function listen(): void {
    reply.listen((input, end) => {
      if (relay.done) return undefined
      if (end && signal?.aborted) return abort()
      output += relay.push(input)
      if (end) output += relay.end(end.error)
      if (relay.done) return close()
      const { now } = pacer
      if (output === '' || (now === sentAt && output.length < LONGEST_BURST)) {
        timer ??= setTimeout(send)
        return undefined
      }
      sentAt = now
      send()
      if (Number(client.desiredSize) >= 0) return undefined
      return new Promise<void>((resolve) => {
        resume = resolve
      })
    })
  }

  function start(controller: typeof client): void {
    client = controller
    listen()
  }

  return new ReadableStream({ start, pull: () => resume?.(), cancel: hangUp }, { highWaterMark: 1 })
}
