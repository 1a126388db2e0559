import type { Format } from '../format/index.ts'
import type { Calls } from './calls.ts'
import type { Part } from './nodes.ts'

/**
 * Where the grammar takes over.
 * - `open`: inside reasoning.   - `fresh`: the model may open reasoning.   - `unknown`: either of those.
 * - `closed`: in the answer.    - `waiting`: wherever the engine lets it go, after any reasoning.
 */
export type TagStart = 'open' | 'fresh' | 'unknown' | 'closed' | 'waiting'

/** What is known of where the output starts. */
export interface KnownStart {
  /** For a guess, the state that is safe to enforce: the result is right even where the guess is wrong. */
  state: Exclude<TagStart, 'waiting'>
  isCertain: boolean
  /** The request itself turns thinking off. */
  isSwitchedOff?: boolean
}

/** The turns that a tag allows. */
export interface TurnRules {
  state: TagStart
  /** What the answer may be: any text, a format of the caller's, or nothing, since a call is forced. */
  answer: 'free' | 'none' | Exclude<Part, string>
  calls: Calls
  /** No call may be made, although the prompt offers the tools of `calls`. */
  bansCalls: boolean
  excludesMarkers: boolean
}

/** The control tokens that free text can do without. Stop tokens are not among them, or the turn could never end. */
export function controlsOf({ controls, stops }: Format): string[] {
  return controls.filter((control) => !control.includes('{any}') && !stops.includes(control))
}
