/** An engine that is a function in this process. */
import type { Json } from '../../common/index.ts'
import { openAiError } from '../../stream/errors.ts'
import type { Fetch } from '../fetch.ts'
import type { ClientSignal } from '../monitor.ts'
import type { Reply, Send } from '../transport.ts'
import type { Generate } from './generate.ts'
import { Generation } from './generation.ts'
import { GeneratedReply } from './reply.ts'

export type { Generate, Generated, GenerateInput, GenerateRequest } from './generate.ts'
export { engineFor, IN_PROCESS_OPTIONS, type InProcessOptions } from './options.ts'
export { GeneratedReply }

/** Stands in for the network, on every route but that of turns. */
export function localRoutes(model = 'local'): Fetch {
  return async (input) => {
    const [path = ''] = String(input instanceof Request ? input.url : input).split(/[?#]/)
    if (/\/models\/?$/.test(path))
      return Response.json({ object: 'list', data: [{ id: model, object: 'model', created: 0, owned_by: 'unbraid' }] })
    const message = 'With generate, only chat completions are served.'
    return Response.json(openAiError({ status: 404, message }), { status: 404 })
  }
}

/** Has `generate` answer each request for a turn, and `send` the others. */
export function generating<Answer extends Reply>(
  generate: Generate,
  send: Send<Answer>,
  signal: ClientSignal,
): Send<Answer | GeneratedReply> {
  return async (call) => {
    if (!call.readWith) return send(call)
    const body = call.body as Json
    return new GeneratedReply(new Generation(generate, body, call.readWith), body, call.signal ?? signal)
  }
}
