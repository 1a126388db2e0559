import { OptionsError } from '../common/index.ts'
import type { Format } from '../format/index.ts'
import { dynamo } from './dynamo.ts'
import type { Engine } from './engine.ts'
import { generic } from './generic.ts'
import { llamaCpp } from './llama-cpp.ts'
import { ollama } from './ollama.ts'
import { sglang } from './sglang.ts'
import { trtllm } from './trtllm.ts'
import { vllm } from './vllm.ts'

export type * from './engine.ts'

export const engines = [vllm, sglang, trtllm, dynamo, llamaCpp, ollama, generic] as const

/** An inference engine. */
export type EngineName = (typeof engines)[number]['name']

/** The engines that `adjustRequest` knows. */
export const engineNames: readonly EngineName[] = engines.map(({ name }) => name)

/** With no name, it gives the default engine. */
export function engineNamed(name: unknown = vllm.name): Engine {
  const engine = engines.find((each) => each.name === String(name).toLowerCase())
  if (engine) return engine
  throw new OptionsError(`Unknown engine ${JSON.stringify(name)}. Set "engine" to one of: ${engineNames.join(', ')}.`)
}

export const enforcesGrammars = (backend: Engine['backend']): boolean => backend !== 'none' && backend !== 'unset'

export function givesRawChat(engine: Engine, format: Format): boolean {
  if (!engine.rawToolChoice) return false
  return !engine.altersOnChat?.(format) && !format.request?.completionsOn?.includes(engine.name)
}

/**
 * Whether an engine's chat route can give a format's raw text. If not, render the prompt and use
 * `route: 'completions'`, or leave the parsing to the engine.
 */
export function isChatRaw(format: Format, engine: EngineName): boolean {
  return givesRawChat(engineNamed(engine), format)
}
