/** Learns a model's format from its chat template or, if the engine hides that, from chats that the engine renders. */
import { type Json, merged } from '../common/index.ts'
import type { Ask } from '../engines/index.ts'
import type { Finding } from '../tokens/learn/index.ts'
import type { EngineState } from './engine-state.ts'
import { usesTools } from './job.ts'
import type { Profile } from './profile.ts'
import { type AskRoute, forAllClients } from './routes.ts'
import { nameIn } from './start-history.ts'
import type { Target } from './target.ts'

/** What came of learning. If that was only that the engine lacks a route, it holds until the route is next asked. */
export type Learned = Partial<Finding> & { missingRoute?: string }

class MissingRoute extends Error {
  constructor(readonly path: string) {
    super(`The engine lacks ${path}.`)
  }
}

/** The target with the format that its template proves, which outranks one that its name or some clues suggest. */
export async function withLearnedFormat(
  target: Target,
  request: Json,
  profile: Profile,
  { learned, routes }: EngineState,
  ask: AskRoute,
): Promise<Target> {
  const { engine, chatTemplate, tokenizer, format: suggested } = target
  const { model } = request
  const isByTokenizer = tokenizer?.format && chatTemplate === tokenizer.chatTemplate
  if (target.isFormatNamed || target.mode === 'passthrough' || isByTokenizer) return target
  if (!chatTemplate && !engine.renderChat) return target
  const key = chatTemplate ?? (engine.ignoresModelName ? '' : nameIn(model))
  const mayHaveRoute = ({ missingRoute }: Learned) => missingRoute !== undefined && !routes.isPaused(missingRoute)
  const format = (await learned.formats.of(key, () => learn(target, model, profile, ask), mayHaveRoute))?.format
  // A template that writes no calls is no evidence against a format that has them. One with no reasoning either may
  // be a stand-in under which the model still thinks, so even plain chat is read. With tools, the plain format does that.
  const isTelling = format?.call ?? (!suggested && format && (format.reasoning || !usesTools(request)))
  return isTelling ? merged(target, { format, isFormatLearned: true }) : target
}

async function learn(target: Target, model: unknown, { bosToken, eosToken }: Profile, ask: AskRoute): Promise<Learned> {
  // The learner brings a Jinja interpreter, which a program that names its format need never load.
  const { explainTemplate, learnByRendering } = await import('../tokens/learn/index.ts')
  const hints = { model: target.model, bos_token: bosToken, eos_token: eosToken }
  if (target.chatTemplate) return explainTemplate(target.chatTemplate, hints)
  const post = poster(ask)
  return learnByRendering(async (chat) => target.engine.renderChat?.(post, { model, ...chat } as Json), hints).catch(
    (error) => (error instanceof MissingRoute ? { missingRoute: error.path } : Promise.reject(error)),
  )
}

/** A chat that the template refuses gives nothing. A route that is missing throws, so that it is not taken for a refusal. */
export function poster(ask: AskRoute): Ask {
  return async (path, body) => {
    const { json, error } = await forAllClients(ask)({ path, body })
    if (!json && !error) throw new MissingRoute(path)
    return json
  }
}
