import type { Blueprint, Prompter } from './prompter.ts'

/** What lets other threads make a model's prompts. */
export interface Portable {
  prompter: Prompter
  blueprint: Blueprint
}

/** By model. A program's changed copy of one is not here, so its own methods are always the ones to run. */
export const PORTABLE = new WeakMap<object, Portable>()
