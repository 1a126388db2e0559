/** `unbraid/ai-sdk`: a middleware for the Vercel AI SDK. */
import type { LanguageModelV3, LanguageModelV3Middleware, LanguageModelV3StreamPart } from '@ai-sdk/provider'
import { OptionsError } from '../common/index.ts'
import { createFetch, type Fetch } from './fetch.ts'
import { servedAs } from './model-names.ts'
import { CLIENT_OPTIONS, type ClientOptions, checkClientOptions, withImplied } from './options.ts'

/** How the SDK's OpenAI-compatible providers keep their address, key and `fetch`. */
interface Configured extends LanguageModelV3 {
  config?: { url?: unknown; fetch?: Fetch }
}

/**
 * Makes a chat model of `@ai-sdk/openai-compatible` give right reasoning and tool calls from an inference engine.
 * It works on the provider's own requests, so it must be the last in a list of middlewares.
 *
 *     const model = wrapLanguageModel({ model: provider('Qwen/Qwen3-32B'), middleware: unbraidMiddleware() })
 */
export function unbraidMiddleware(given?: ClientOptions): LanguageModelV3Middleware {
  const options = checkClientOptions(given, CLIENT_OPTIONS)
  // Applications often make a model for each request, and what was learnt of the engine must outlast it.
  const fetches = new WeakMap<object, Fetch>()

  /** A view of the model that sends its requests through `createFetch`. The model itself is not changed. */
  function unbraided(model: Configured): LanguageModelV3 {
    const { config } = model
    if (typeof config?.url !== 'function' || /\.(completion|responses)$/.test(model.provider)) {
      throw new OptionsError(
        'unbraidMiddleware must wrap a chat model of @ai-sdk/openai-compatible directly: put it last among the middlewares.',
      )
    }
    const key = config.fetch ?? fetches
    const fetch = fetches.get(key) ?? createFetch({ ...options, fetch: config.fetch })
    fetches.set(key, fetch)
    return Object.create(model, { config: { value: { ...config, fetch } } })
  }

  return {
    specificationVersion: 'v3',
    wrapGenerate: async ({ model, params }) => unbraided(model).doGenerate(params),
    async wrapStream({ model, params }) {
      const result = await unbraided(model).doStream(params)
      const { holdCalls } = withImplied({ ...options, ...servedAs(options.models, model.modelId).settings })
      return holdCalls ? result : { ...result, stream: result.stream.pipeThrough(withoutCutCall()) }
    },
  }
}

/** The provider delivers a call that was cut short as if it were whole, so calls wait here for the finish reason. */
function withoutCutCall(): TransformStream<LanguageModelV3StreamPart, LanguageModelV3StreamPart> {
  const calls: Extract<LanguageModelV3StreamPart, { type: 'tool-call' }>[] = []
  /** The id of the call that the latest text belongs to. */
  let open: string | undefined
  return new TransformStream({
    transform(part, out) {
      if (part.type === 'tool-call') return void calls.push(part)
      if (part.type === 'tool-input-start') open = part.id
      if (part.type === 'text-delta' || part.type === 'reasoning-delta') open = undefined
      if (part.type === 'finish') {
        const { unified } = part.finishReason
        const cut = unified === 'stop' || unified === 'tool-calls' ? undefined : open
        for (const call of calls) if (call.toolCallId !== cut && unified !== 'error') out.enqueue(call)
      }
      out.enqueue(part)
    },
  })
}
