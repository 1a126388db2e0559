import { detectFormat } from '../catalog/index.ts'
import { isObject, type Json } from '../common/index.ts'
import type { Format } from '../format/index.ts'
import type { AdjustOptions } from '../request/index.ts'
import { sizeIn, textIn } from './transport.ts'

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
}

type Get = (path: string) => Promise<Json | undefined>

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

/** Asks an engine what it is and what it serves. `given` is the engine that the user named. */
export async function readProfile(get: Get, given: Engine | undefined): Promise<Profile> {
  const listed = (await get('/v1/models'))?.data
  const cards = Array.isArray(listed) ? listed.filter(isObject).map(cardOf) : []
  const engine = given ?? cards[0]?.engine
  const readers = engine ? [DETAILS[engine]] : Object.values(DETAILS)
  const details = (await Promise.all(readers.map((read) => read?.(get)))).find(Boolean)
  const format = detectFormat({ chatTemplate: details?.chatTemplate })
  return { engine, ...details, cards, format }
}

function cardOf({ id, root, owned_by, max_model_len }: Json): Card {
  return { id: textIn(id), source: textIn(root), engine: OWNERS.get(owned_by), contextLength: sizeIn(max_model_len) }
}

/** It differs between two profiles only if the engine has changed. Dynamo lists its models in any order. */
export function identityOf({ format, cards, ...details }: Profile): string {
  return JSON.stringify([details, cards.map((card) => JSON.stringify(card)).sort()])
}
