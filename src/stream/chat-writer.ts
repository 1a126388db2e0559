import type { TextEvent } from '../common/index.ts'
import type { ChatChunk } from '../common/wire.ts'
import { ChatBuilder } from './chat.ts'
import { type ApiFailure, openAiError } from './errors.ts'
import type { ParsedChunk, StreamEvent, Writer } from './events.ts'
import type { FramePattern } from './frame-patterns/frame-pattern.ts'
import { OutputPatterns } from './frame-patterns/output-patterns.ts'
import type { StreamSettings } from './options.ts'

/** How OpenAI's streams end, fail and wait. */
export abstract class OpenAiWriter implements Writer {
  abstract write(parsed: ParsedChunk, data?: string, pattern?: FramePattern): string

  end(): string {
    return 'data: [DONE]\n\n'
  }

  fail(failure: ApiFailure): string {
    return dataFrame(openAiError(failure))
  }

  keepAlive(): string {
    return ': keep-alive\n\n'
  }
}

/** Writes `chat.completion.chunk` frames. */
export class ChatWriter extends OpenAiWriter {
  readonly #builder: ChatBuilder
  readonly #patterns = new OutputPatterns((chunk, event) =>
    dataFrames(this.#builder.deltas({ chunk, events: [event ? [event] : []], usage: this.#builder.plainUsage(chunk) })),
  )
  /** `keepsFields` was true of a frame of this pattern, so it is of all that have no usage. */
  #keeping: FramePattern | undefined

  constructor(settings: StreamSettings) {
    super()
    this.#builder = new ChatBuilder(settings)
  }

  write(parsed: ParsedChunk, _?: string, pattern?: FramePattern): string {
    const events = parsed.events[0] as readonly StreamEvent[]
    if (pattern !== undefined && events.length <= 1 && this.#keepsFields(parsed, pattern)) {
      const event = events.length === 0 ? undefined : events[0]
      if (event === undefined || isText(event)) return this.#patterns.write(pattern, event)
    }
    return dataFrames(this.#builder.chunks(parsed))
  }

  #keepsFields(parsed: ParsedChunk, pattern: FramePattern): boolean {
    // A custom call's text is not its event's own, so it fits no pattern.
    if (this.#builder.customCalls) return false
    if (parsed.usage !== undefined || !pattern.hasFixedChoice) return this.#builder.keepsFields(parsed)
    if (pattern !== this.#keeping && this.#builder.keepsFields(parsed)) this.#keeping = pattern
    return pattern === this.#keeping
  }
}

function isText(event: StreamEvent): event is TextEvent {
  return event.type === 'content' || event.type === 'reasoning' || event.type === 'call-arguments'
}

function dataFrames(chunks: readonly ChatChunk[]): string {
  return chunks.reduce((output, chunk) => output + dataFrame(chunk), '')
}

function dataFrame(json: object): string {
  return `data: ${JSON.stringify(json)}\n\n`
}
