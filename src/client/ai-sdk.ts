/** `unbraid/ai-sdk`: a middleware for the Vercel AI SDK. */
import type { LanguageModelV3 } from '@ai-sdk/provider'
import { LRUCache } from 'lru-cache'
import type { Params } from './language-model/call.ts'
import { WrappedModel } from './language-model/wrapped-model.ts'
import { CLIENT_OPTIONS, type ClientOptions, checkClientOptions } from './options.ts'

/** What the SDK tells a middleware of one call. */
interface Wrapped {
  model: object
  params: object
}

/** A middleware that versions 6 and 7 of the AI SDK both take. */
export interface UnbraidMiddleware {
  readonly specificationVersion: 'v3'
  wrapGenerate<Result>(call: Wrapped & { doGenerate: () => PromiseLike<Result> }): Promise<Result>
  wrapStream<Result>(call: Wrapped & { doStream: () => PromiseLike<Result> }): Promise<Result>
}

/** An application may take its models' names from its users. */
const MAX_MODELS = 100

/**
 * Makes any language model give right reasoning and tool calls from the raw text of an open-weight model.
 *
 *     const model = wrapLanguageModel({ model: provider('Qwen/Qwen3-32B'), middleware: unbraidMiddleware() })
 */
export function unbraidMiddleware(given?: ClientOptions): UnbraidMiddleware {
  const options = checkClientOptions(given, CLIENT_OPTIONS)
  // Applications often make a model for each request, and what was learnt of it must outlast that.
  const known = new LRUCache<string, WrappedModel>({ max: MAX_MODELS, memoMethod: () => new WrappedModel(options) })

  const wrap =
    (method: 'generate' | 'stream') =>
    (call: Wrapped): Promise<never> => {
      const model = call.model as LanguageModelV3
      return known.memo(`${model.provider} ${model.modelId}`)[method](model, call.params as Params) as Promise<never>
    }
  return { specificationVersion: 'v3', wrapGenerate: wrap('generate'), wrapStream: wrap('stream') }
}
