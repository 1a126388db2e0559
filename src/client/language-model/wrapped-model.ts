import type { LanguageModelV3, LanguageModelV3GenerateResult, LanguageModelV3StreamResult } from '@ai-sdk/provider'
import { byName } from '../../catalog/detect.ts'
import { merged } from '../../common/index.ts'
import { generic, unasked } from '../../engines/generic.ts'
import { type Engine, engines } from '../../engines/index.ts'
import type { StreamOptions } from '../../stream/options.ts'
import { completionOf } from '../completion.ts'
import { servedAs } from '../model-names.ts'
import type { ClientOptions, ModelSettings } from '../options.ts'
import { isRefusal } from '../refusals.ts'
import { accepted } from '../transport.ts'
import { type Exchange, Upstream } from '../upstream.ts'
import { type Params, SdkCall } from './call.ts'
import { partsOf, resultOf, withoutCutCall } from './parts.ts'
import { type ModelReply, senderTo } from './reply.ts'

interface Known {
  engine: Engine
  upstream: Upstream
}

/** One language model, and what has been learnt of it. It cannot be asked what engine it stands on, but a refusal may tell. */
export class WrappedModel {
  readonly #options: ClientOptions
  #known: Known | undefined

  constructor(options: ClientOptions) {
    const shared = { mode: options.mode, tokenizer: options.tokenizer }
    const models = Object.entries(options.models ?? {}).map(([name, own]) => [
      name,
      typeof own === 'string' ? own : onChat({ ...shared, ...own }),
    ])
    this.#options = { ...onChat(options), models: Object.fromEntries(models) }
  }

  async generate(model: LanguageModelV3, params: Params): Promise<LanguageModelV3GenerateResult> {
    const exchange = await this.#ask(model, params, false)
    const { reply, verbatim, options } = exchange
    if (verbatim && reply.outcome.whole) return reply.outcome.whole
    return resultOf(await completionOf(exchange, options), reply)
  }

  async stream(model: LanguageModelV3, params: Params): Promise<LanguageModelV3StreamResult> {
    const { reply, verbatim, options, retries } = await this.#ask(model, params, true)
    const result = reply.outcome.streamed as LanguageModelV3StreamResult
    const stream = verbatim
      ? result.stream.pipeThrough(withoutCutCall())
      : partsOf(reply, options, retries, params.abortSignal)
    return { ...result, stream }
  }

  /** Throws the provider's own error if it refuses, since the SDK goes by that to try again. */
  async #ask(model: LanguageModelV3, params: Params, stream: boolean): Promise<Exchange<ModelReply>> {
    const call = new SdkCall(model, params, stream)
    // Only an OpenAI-compatible chat model passes fields on to an engine.
    this.#known ??= this.#takenFor(model.provider.endsWith('.chat') ? unasked : generic)
    for (let known = this.#known; ; ) {
      const exchange = await known.upstream.chat({ request: call.request }, senderTo(model, call), params.abortSignal)
      const { reply, options } = exchange
      if (accepted(reply)) {
        this.#known = known
        return merged(exchange, { options: this.#forStart(exchange, model.modelId) })
      }
      const words = await reply.text()
      const told = known.engine.isStandard && engines.find(({ lacksParser }) => lacksParser?.test(words))
      const next = told || (known.engine === unasked && options.parse !== false && generic)
      if (!next || !isRefusal(reply.status) || this.#settingsOf(model.modelId).engine) throw reply.outcome.failure
      known = this.#takenFor(next)
    }
  }

  #takenFor(engine: Engine): Known {
    return {
      engine,
      upstream: new Upstream({ engineParsesCalls: engine.lacksParser && false, ...this.#options }, engine),
    }
  }

  #settingsOf(modelId: string): ModelSettings {
    return { ...this.#options, ...servedAs(this.#options.models, modelId).settings }
  }

  /** A host is taken to have parsed reasoning. A model with no HTTP is no host, so its turn starts as is usual for it. */
  #forStart({ reply, options }: Exchange<ModelReply>, modelId: string): StreamOptions {
    const { whole, streamed } = reply.outcome
    const { assume, model = modelId } = this.#settingsOf(modelId)
    const isHostsGuess = options.assume === 'content' && options.holdDrafts === undefined && !assume
    if (!isHostsGuess || (whole ?? streamed)?.response?.headers) return options
    return merged(options, { assume: undefined, model: byName(model) && model })
  }
}

/** A language model takes messages, and no prompt of ours. */
function onChat<Settings extends ModelSettings>(settings: Settings): Settings {
  const { mode, tokenizer } = settings
  return mode === 'completions' || (tokenizer && mode !== 'passthrough') ? { ...settings, mode: 'chat' } : settings
}
