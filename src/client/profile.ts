import { detectFormat } from '../catalog/index.ts'
import { isObject, type Json } from '../common/index.ts'
import { type Ask, type Engine, type EngineDetails, engines } from '../engines/index.ts'
import { sizeIn, textIn } from '../engines/shared.ts'
import type { Format } from '../format/index.ts'

/** What an engine tells of itself. */
export interface Profile extends EngineDetails {
  engine: Engine | undefined
  /** It has said itself that it is that engine, so it is no hosted API, which would bill a trial. */
  isRecognised: boolean
  models: ReturnType<typeof listedModel>[]
  /** The format of its chat template. */
  format: Format | undefined
}

/** Asks an engine what it is and what it serves. `named` is the engine that the user named. */
export async function readProfile(ask: Ask, named: Engine | undefined): Promise<Profile> {
  const data = (await ask('/v1/models'))?.data
  const listed = Array.isArray(data) ? data.filter(isObject) : []
  const owned = listed.map(listedModel)
  // Ollama gives a model's namespace for its owner, which may then be the name of another engine's maker.
  const mayBeNamespace = listed.some(({ id, owned_by }) => String(id).includes(`${owned_by}/`))
  const known = named ?? (mayBeNamespace ? undefined : owned[0]?.engine)
  const candidates = known ? [known] : engines
  const answers = await Promise.all(candidates.map((engine) => engine.describe?.(ask, listed)))
  const at = answers.findIndex(Boolean)
  const format = detectFormat({ chatTemplate: answers[at]?.chatTemplate })
  const engine = known ?? candidates[at] ?? owned[0]?.engine
  const models = mayBeNamespace && at >= 0 ? owned.map((model) => ({ ...model, engine: undefined })) : owned
  const isRecognised = at >= 0 || (engine !== undefined && models.some((model) => model.engine === engine))
  return { ...answers[at], engine, isRecognised, models, format }
}

/** What an engine tells of one model, which outranks what it has told of itself. */
export async function readModel(ask: Ask, engine: Engine, model: string, known: Profile) {
  const details = await engine.describeModel?.(ask, model, known)
  return details?.chatTemplate ? { ...details, format: detectFormat({ chatTemplate: details.chatTemplate }) } : details
}

function listedModel({ id, root, owned_by, max_model_len, context_window }: Json) {
  const engine: Engine | undefined = engines.find(({ owner }) => [owner ?? []].flat().includes(owned_by as string))
  return { id: textIn(id), source: textIn(root), engine, contextLength: sizeIn(max_model_len ?? context_window) }
}

/** It differs between two profiles only if the engine has changed. Dynamo lists its models in any order. */
export function identityOf({ format, models, ...details }: Profile): string {
  return JSON.stringify([details, models.map((model) => JSON.stringify(model)).sort()])
}
