/** The routes whose requests and answers go through as they are. */
import { StreamError } from '../stream/errors.ts'
import type { EngineReply } from './connection.ts'
import type { ForwardOptions } from './forward.ts'
import type { Pump, Sink } from './sink.ts'

/**
 * Each only runs the model or its tokenizer, in some engine's spelling. An engine also has routes that load weights, stop it
 * or show others' prompts, often with no key, so it is sent the path that is written here and never the client's.
 */
export const UNPARSED_ROUTES = [
  ...['/v1/embeddings', '/v2/embed', '/embeddings', '/embedding', '/encode', '/api/embed', '/api/embeddings'],
  ...['/v1/rerank', '/v2/rerank', '/rerank', '/v1/reranking', '/reranking'],
  ...['/v1/score', '/score', '/generative_scoring', '/v1/classify', '/classify', '/v1/pooling', '/pooling'],
  ...['/v1/tokenize', '/tokenize', '/v1/detokenize', '/detokenize', '/apply-template', '/infill'],
  ...['/v1/audio/transcriptions', '/v1/audio/translations', '/v1/audio/speech'],
  ...['/v1/images/generations', '/v1/images/edits', '/v1/moderations'],
]

/** What a client needs to read a body. vLLM gives the shapes of binary embeddings in `metadata`. */
const BODY_HEADERS = ['content-type', 'content-disposition', 'metadata', 'retry-after']

/** The headers with which an engine's answer is passed on. A browser is to run nothing of it. */
export function headersOf(reply: EngineReply): Record<string, string> {
  const passed = BODY_HEADERS.map((name) => [name, reply.header(name)]).filter(([, value]) => value)
  return {
    ...Object.fromEntries(passed),
    'content-security-policy': 'sandbox',
    'x-content-type-options': 'nosniff',
    'x-accel-buffering': 'no',
  }
}

/** Pumps an answer's bytes, no faster than the client reads them. */
export function copy(reply: EngineReply, sink: Sink, options: Pick<ForwardOptions, 'stallMs' | 'onClose'>): Pump {
  let stall: NodeJS.Timeout | undefined
  let closed = false

  function close(error?: StreamError): void {
    if (closed) return
    closed = true
    clearTimeout(stall)
    reply.cancel()
    options.onClose(error)
  }

  function abort(error?: StreamError): void {
    close(error)
    sink.abort()
  }

  reply.followBytes((bytes, end) => {
    if (closed) return
    if (end?.error) abort(new StreamError('connection-lost', "The engine's response broke off."))
    else if (end) {
      close()
      sink.end(bytes)
    } else if (!sink.write(bytes)) {
      reply.pause()
      stall ??= setTimeout(abort, options.stallMs).unref()
    }
  })

  return {
    resume() {
      clearTimeout(stall)
      stall = undefined
      reply.resume()
    },
    cancel: () => close(),
  }
}
