import { byName } from '../catalog/detect.ts'
import { detectFormat, resolveFormat } from '../catalog/index.ts'
import { merged } from '../common/index.ts'
import { generic } from '../engines/generic.ts'
import { type Conduct, type Engine, type EngineDetails, enforcesGrammars, engineNamed } from '../engines/index.ts'
import type { Format } from '../format/index.ts'
import { type ModelSettings, withImplied } from './options.ts'
import type { Profile } from './profile.ts'

/** The user's settings for a model, with the engine and the format that they name, if they do. */
export interface Configured extends Omit<ModelSettings, 'engine'> {
  engine: Engine | undefined
  format: Format | undefined
  /** The user has named the format, or only the model, so no template is asked. */
  isFormatNamed: boolean
}

/** The model that a request is for: its settings, with the gaps filled from what the engine has told. */
export interface Target extends Configured, Conduct {
  engine: Engine
  hasThinkingSwitch?: boolean | undefined
  /** The template's own turns have proved the format. */
  isFormatLearned?: boolean
  /** Off for a model in this process, whose `generate` gets the request's own objects and may change them. */
  keepsTools: boolean
  /** What the engine has told of itself and of this model. */
  details: EngineDetails
}

/** `own` is an engine that has no name to be asked for by. */
export function configured({ engine, ...settings }: ModelSettings, own?: Engine): Configured {
  const { format, chatTemplate, model } = settings
  const named = format === undefined ? detectFormat({ chatTemplate, model }) : resolveFormat({ format })
  const isFormatNamed = format !== undefined || (named !== undefined && !chatTemplate)
  return { ...withImplied(settings), engine: engine ? engineNamed(engine) : own, format: named, isFormatNamed }
}

export const lacksGrammars = ({ engine, grammarBackend }: Target) => !enforcesGrammars(grammarBackend ?? engine.backend)

/** `asked` is the request's `model`. */
export function targetOf(asked: string | undefined, settings: Configured, profile: Profile): Target {
  const { models } = profile
  const named = models.find(({ id }) => id === asked)
  const engine = settings.engine ?? named?.engine ?? profile.engine ?? generic
  // A server that loads models on demand may list only one, and still serve another that is asked for by its real name.
  const mayBeAnother = asked && byName(asked) && !engine.ignoresModelName
  const listed = named ?? (models.length === 1 && !mayBeAnother ? models[0] : undefined)
  const model = [settings.model, listed?.source, profile.source, listed?.id, asked].find((name) => name && byName(name))
  return merged(settings, {
    engine,
    mode: engine.isInProcess ? 'completions' : settings.mode,
    model: model ?? asked,
    chatTemplate: settings.chatTemplate ?? profile.chatTemplate ?? settings.tokenizer?.chatTemplate,
    format: settings.format ?? profile.format ?? settings.tokenizer?.format ?? byName(model ?? '')?.format,
    grammarBackend: settings.grammarBackend ?? profile.grammarBackend,
    contextLength: settings.contextLength ?? listed?.contextLength ?? profile.contextLength,
    hasThinkingSwitch: profile.hasThinkingSwitch,
    keepsTools: !engine.isInProcess,
    details: profile,
    ...conductOf(settings, profile),
  })
}

/** What the user has said of an engine's parsers outranks what was found. */
export function conductOf(settings: Configured, found: Conduct): Conduct {
  const { engineParsesReasoning, engineParsesCalls, structuralTag } = settings
  const boundary = typeof structuralTag === 'object' ? structuralTag.reasoningBoundary : undefined
  return {
    engineParsesReasoning: engineParsesReasoning ?? found.engineParsesReasoning,
    engineParsesCalls: engineParsesCalls ?? found.engineParsesCalls,
    hidesTools: found.hidesTools,
    grammarWaitsOn: (boundary ?? 'auto') === 'auto' ? found.grammarWaitsOn : undefined,
  }
}
