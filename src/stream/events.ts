import type { ParseEvent } from '../common/index.ts'
import type { ApiFailure } from './errors.ts'
import type { Stencil } from './stencil.ts'
import type { EngineChunk, Usage } from './wire.ts'

/** The event that closes a turn. `stop` is the stop string that ended it, where that is known. */
export type Finish = { type: 'finish'; reason: string; stop?: string }

/** A parse event on its way to a client. By then every `relabel` has been turned into text. */
export type StreamEvent = Exclude<ParseEvent, { type: 'finish' }> | Finish

/** What one of the engine's chunks came to. */
export interface ParsedChunk {
  chunk: EngineChunk
  /** The events of each of the chunk's choices, in its order. */
  events: (readonly StreamEvent[])[]
  /** The chunk's usage, with `reasoning_tokens` where they could be counted. */
  usage: Usage | undefined
  /** Its choice is that of the reading before, with another text. */
  isRepeat?: boolean
}

/** Spells one response as an API's SSE. Each method gives the text to send, which may be empty. */
export interface Writer {
  /** `data` is the engine's frame as it came, if this reading is of one, and `stencil` is what that frame fitted. */
  write(parsed: ParsedChunk, data?: string, stencil?: Stencil): string
  /** Closes a response whose every choice has finished. */
  end(): string
  /** Closes a response with an error. */
  fail(failure: ApiFailure): string
  /** A frame that says nothing, but keeps the client waiting. */
  keepAlive(): string
}

/** The events of a delta that says nothing. */
export const NO_EVENTS: readonly never[] = []

/** Joins two lists of events, of which one is nearly always empty. */
export function join<T>(first: readonly T[], second: readonly T[]): readonly T[] {
  if (first.length === 0) return second
  return second.length === 0 ? first : [...first, ...second]
}
