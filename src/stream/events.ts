import type { ParseEvent } from '../common/index.ts'
import type { EngineChunk, Usage } from '../common/wire.ts'
import type { ApiFailure } from './errors.ts'
import type { FramePattern } from './frame-patterns/frame-pattern.ts'

/** The event that closes a turn. `stop` is the stop string that ended it, where that is known. */
export type Finish = { type: 'finish'; reason: string; stop?: string }

/** A parse event on its way to a client. By then every `relabel` has been turned into text. */
export type StreamEvent = Exclude<ParseEvent, { type: 'finish' }> | Finish

/** One of the engine's chunks, with the events that it gave. */
export interface ParsedChunk {
  chunk: EngineChunk
  /** The events of each of the chunk's choices, in its order. */
  events: (readonly StreamEvent[])[]
  /** The chunk's usage, with `reasoning_tokens` where they could be counted. */
  usage: Usage | undefined
}

/** Writes one response as an API's SSE. Each method gives the text to send, which may be empty. */
export interface Writer {
  /** `data` is the engine's frame as it came, if there was one, and `pattern` is what that frame fitted. */
  write(parsed: ParsedChunk, data?: string, pattern?: FramePattern): string
  /** Closes a response whose every choice has finished. */
  end(): string
  /** Closes a response with an error. */
  fail(failure: ApiFailure): string
  /** A frame that says nothing, but keeps the client waiting. */
  keepAlive(): string
}

/** The events of a delta that says nothing. */
export const NO_EVENTS: readonly never[] = []
