import type { Diagnostic, ParseEvent } from '../common/index.ts'
import type { EngineChunk, Usage } from '../common/wire.ts'
import type { ApiFailure } from './errors.ts'
import type { FramePattern } from './frame-patterns/frame-pattern.ts'

/** The event that closes a turn. */
export interface Finish {
  type: 'finish'
  reason: string
  /** The stop string that ended it, where that is known. */
  stop?: string
  /** With `checkCalls`, what speaks against its calls, if anything does. The client is sent these. */
  diagnostics?: Diagnostic[] | undefined
}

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

/** Holds back part of a response, and may have to ask the engine more before it can let that go. */
export interface Sequel {
  /** Gives what can be written now. */
  take(parsed: ParsedChunk): ParsedChunk
  /** The engine's response has left something to `run`. */
  readonly isDue: boolean
  run(): Promise<void>
  /** All that is held, as it stands. */
  release(): ParsedChunk[]
  cancel(): void
}

/** The events of a delta that says nothing. */
export const NO_EVENTS: readonly never[] = []
