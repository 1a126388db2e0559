/** Takes rendering and encoding off the proxy's main thread, where a long prompt would stall every stream. */
import type { ClientOptions, ModelSettings, Tokenizer } from '../client/options.ts'
import { portableOf } from '../tokens/portable.ts'
import { Pool } from './pool.ts'
import { ThreadedPrompter } from './threaded-prompter.ts'

/** The threads of one proxy. It starts none unless there is a tokenizer. */
export class Workers {
  readonly #threaded = new Map<Tokenizer, Tokenizer>()
  #pool: Pool | undefined

  /** The options, with each tokenizer that another thread can copy making its prompts there. */
  serving({ models = {}, ...shared }: ClientOptions): ClientOptions {
    const each = Object.entries(models).map(([name, own]) => [name, typeof own === 'string' ? own : this.#serve(own)])
    return { ...this.#serve(shared), models: Object.fromEntries(each) }
  }

  async close(): Promise<void> {
    await this.#pool?.close()
  }

  #serve<Settings extends ModelSettings>(settings: Settings): Settings {
    const { tokenizer } = settings
    return tokenizer ? { ...settings, tokenizer: this.#threaded.get(tokenizer) ?? this.#thread(tokenizer) } : settings
  }

  #thread(tokenizer: Tokenizer): Tokenizer {
    const portable = portableOf(tokenizer)
    if (!portable) return tokenizer
    this.#pool ??= new Pool()
    const prompter = new ThreadedPrompter(this.#pool, this.#threaded.size, portable)
    const threaded: Tokenizer = {
      ...tokenizer,
      renderPrompt: (request, signal) => prompter.renderPrompt(request, signal),
      encodePrompt: (request, signal) => prompter.encodePrompt(request, signal),
    }
    this.#threaded.set(tokenizer, threaded)
    return threaded
  }
}
