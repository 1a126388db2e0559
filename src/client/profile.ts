import { detectFormat } from '../catalog/index.ts'
import type { Format } from '../format/index.ts'
import type { AdjustOptions } from '../request/index.ts'
import { isObject, type Json } from '../stream/wire.ts'
import { probe, type Send, sizeIn, textIn } from './transport.ts'

/** An engine whose habits are known. */
export type Engine = NonNullable<AdjustOptions['engine']>

/** A model that an engine lists. */
export interface Card {
  id: string | undefined
  /** Where its weights came from, which says more than a name that the operator chose. */
  source: string | undefined
  engine: Engine | undefined
  contextLength: number | undefined
}

/** What an engine tells of itself. */
export interface Profile extends Pick<AdjustOptions, 'chatTemplate' | 'grammarBackend' | 'engineParsesReasoning'> {
  engine?: Engine | undefined
  cards: Card[]
  /** The format of its chat template. */
  format: Format | undefined
  source?: string | undefined
  bosToken?: string | undefined
  /** The routes that it has turned out not to have. */
  missing: Set<string>
  /** It gave every answer that it has. If not, it is asked again with the next request. */
  complete: boolean
}

type Get = (path: string) => Promise<Json | undefined>

const PROBE_TIMEOUT_MS = 5000
const OWNERS = new Map<unknown, Engine>([
  ['vllm', 'vllm'],
  ['sglang', 'sglang'],
  ['tensorrt_llm', 'trtllm'],
  ['nvidia', 'dynamo'],
  ['llamacpp', 'llama.cpp'],
])

/** Each reads the routes that only its engine has, so an answer also names the engine. */
const DETAILS: Partial<Record<Engine, (get: Get) => Promise<Partial<Profile> | undefined>>> = {
  async vllm(get) {
    const chatTemplate = textIn((await get('/tokenizer_info'))?.chat_template)
    return chatTemplate ? { engine: 'vllm', chatTemplate } : undefined
  },
  async sglang(get) {
    const model = (await get('/model_info')) ?? (await get('/get_model_info'))
    if (!model?.model_path) return undefined
    const server = await get('/server_info')
    return {
      engine: 'sglang',
      source: textIn(model.model_path),
      engineParsesReasoning: Boolean(model.reasoning_parser ?? server?.reasoning_parser),
      grammarBackend: (['llguidance', 'none'] as const).find((backend) => backend === server?.grammar_backend),
    }
  },
  async 'llama.cpp'(get) {
    const props = await get('/props')
    if (!props?.build_info && !props?.chat_template) return undefined
    return {
      engine: 'llama.cpp',
      source: textIn(props.model_path),
      chatTemplate: textIn(props.chat_template),
      bosToken: textIn(props.bos_token),
    }
  },
}

/** Asks an engine what it is and what it serves. `given` is the engine that the user named. It never rejects. */
async function readProfile(send: Send, given: Engine | undefined): Promise<Profile> {
  let complete = true
  const get: Get = async (path) => {
    const signal = AbortSignal.timeout(PROBE_TIMEOUT_MS)
    const { json, failed } = await probe(send, { path, signal })
    // An engine that lists its models is up. If it is too busy for the rest, each request must not wait anew.
    complete &&= !failed || (signal.aborted && path !== '/v1/models')
    return json
  }
  const listed = (await get('/v1/models'))?.data
  const cards = Array.isArray(listed) ? listed.filter(isObject).map(cardOf) : []
  const engine = given ?? cards[0]?.engine
  const readers = engine ? [DETAILS[engine]] : Object.values(DETAILS)
  const details = (await Promise.all(readers.map((read) => read?.(get)))).find(Boolean)
  const format = detectFormat({ chatTemplate: details?.chatTemplate })
  return { engine, ...details, cards, format, missing: new Set(), complete }
}

function cardOf({ id, root, owned_by, max_model_len }: Json): Card {
  return { id: textIn(id), source: textIn(root), engine: OWNERS.get(owned_by), contextLength: sizeIn(max_model_len) }
}

/** Engines are restarted with other models, so a profile is not trusted for longer than this. */
const LIFETIME_MS = 60_000

/** Keeps an engine's profile, so that requests share one round of probes. */
export class ProfileCache {
  readonly #engine: Engine | undefined
  #known: Profile | undefined
  #expires = 0
  #pending: Promise<Profile> | undefined

  constructor(engine: Engine | undefined) {
    this.#engine = engine
  }

  async get(send: Send): Promise<Profile> {
    if (this.#known && Date.now() < this.#expires) return this.#known
    // Another client's probes may have failed on its credentials, so only their success is shared.
    const shared = this.#pending && (await this.#pending)
    if (shared?.complete) return shared
    this.#pending = readProfile(send, this.#engine)
    const profile = await this.#pending
    this.#pending = undefined
    if (!profile.complete) return this.#known ?? profile
    this.#known = profile
    this.#expires = Date.now() + LIFETIME_MS
    return profile
  }

  /** The engine has gone away, and may come back as another. */
  expire(): void {
    this.#expires = 0
  }
}
