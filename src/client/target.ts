import { detectFormat, resolveFormat } from '../catalog/index.ts'
import { merged } from '../common/index.ts'
import type { Format } from '../format/index.ts'
import type { ModelSettings } from './options.ts'
import type { Engine, Profile } from './profile.ts'

/** The model that a request is for: the user's settings, with the gaps filled from what the engine has told. */
export interface Target extends ModelSettings {
  engine: Engine
  format: Format | undefined
}

/** These serve their one model whatever a request calls it. */
const IGNORE_THE_NAME: readonly Engine[] = ['sglang', 'trtllm', 'llama.cpp']

/** `asked` is the request's `model`. */
export function targetOf(asked: string | undefined, settings: ModelSettings, profile: Profile): Target {
  const { cards } = profile
  const named = cards.find(({ id }) => id === asked)
  const engine = settings.engine ?? named?.engine ?? profile.engine ?? 'vllm'
  const card = named ?? (cards.length === 1 && (!asked || IGNORE_THE_NAME.includes(engine)) ? cards[0] : undefined)
  const names = [settings.model, card?.source, profile.source, card?.id, asked]
  const model = names.find((name) => detectFormat({ model: name }))
  const chatTemplate = settings.chatTemplate ?? profile.chatTemplate ?? settings.tokenizer?.chatTemplate
  const found = {
    engine,
    model: model ?? asked,
    chatTemplate,
    format: chosenFormat(settings) ?? profile.format ?? settings.tokenizer?.format ?? detectFormat({ model }),
    grammarBackend: settings.grammarBackend ?? profile.grammarBackend,
    contextLength: settings.contextLength ?? card?.contextLength,
  }
  const follows = profile.engineParsesReasoning && settings.engineParsesReasoning === undefined
  return merged(settings, found, follows && followingTheEngine(settings))
}

/** TensorRT-LLM has no grammar backend unless its operator chose one, and does not tell. */
export function lacksGrammars({ engine, grammarBackend }: Target): boolean {
  return grammarBackend === 'none' || (grammarBackend === undefined && engine === 'trtllm')
}

/** An engine that parses reasoning holds a grammar back until that ends, wherever the settings put the boundary. */
function followingTheEngine({ structuralTag }: ModelSettings): Partial<Target> {
  const tag = typeof structuralTag === 'object' && {
    structuralTag: { ...structuralTag, reasoningBoundary: 'auto' as const },
  }
  return { engineParsesReasoning: true, ...tag }
}

function chosenFormat({ format, chatTemplate, model }: ModelSettings): Format | undefined {
  return format === undefined ? detectFormat({ chatTemplate, model }) : resolveFormat({ format })
}
