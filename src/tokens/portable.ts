/** The proxy asks this of a tokenizer, without loading the rest of `unbraid/tokens`. */
import type { Blueprint, Prompter } from './prompter.ts'

/** What lets other threads make a model's prompts. */
export interface Portable {
  prompter: Prompter
  blueprint: Blueprint
}

type Methods = Record<'renderPrompt' | 'encodePrompt', unknown>

const known = new WeakMap<object, Portable & Methods>()

export function markPortable(model: Methods, portable: Portable): void {
  known.set(model, { ...portable, renderPrompt: model.renderPrompt, encodePrompt: model.encodePrompt })
}

/** Nothing for a model that a program has copied or changed, since the program's own methods must be the ones to run. */
export function portableOf(model: Methods): Portable | undefined {
  const found = known.get(model)
  return found?.renderPrompt === model.renderPrompt && found?.encodePrompt === model.encodePrompt ? found : undefined
}
