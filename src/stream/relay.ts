import { createParser as createSseParser, type EventSourceMessage, type ParseError } from 'eventsource-parser'
import { lengthOf, parseJson } from '../common/index.ts'
import { type EngineChunk, jsonOrText } from '../common/wire.ts'
import { asStreamError, brokenFrame, engineError, excerpt, StreamError } from './errors.ts'
import type { ParsedChunk, Sequel, Writer } from './events.ts'
import { FrameParser } from './frame-patterns/frame-parser.ts'
import type { FramePattern } from './frame-patterns/frame-pattern.ts'
import { chunksIn, feedingLines, type LineReader } from './lines.ts'
import { observe, type StreamSettings } from './options.ts'
import { ChunkReader } from './reader.ts'

/** How long the engine may go on writing with nothing to pass on, before the client is sent a keep-alive. */
export const QUIET_MS = 10_000
const STREAMING = { stream: true }

/** A frame that was made in this process, and needs no parsing. If it has a pattern, `chunk` is that pattern's. */
export interface Frame {
  chunk: EngineChunk
  fitted?: FramePattern | undefined
}

/**
 * The synchronous core of a stream: an engine's SSE goes in, and a client's comes out. No method throws:
 * a failure becomes the API's error event, after the text so far. Each gives the text to send, which may be empty.
 */
export class Relay {
  /** The response is over: stop reading, cancel the engine's stream if it is still open, and close the client's. */
  done = false
  /** While this is set, the client's stream has yet to get the text that it gives, and to be kept alive. It never rejects. */
  rest: Promise<string> | undefined
  /** Why it is over, if it failed. */
  error: StreamError | undefined
  readonly #reader: ChunkReader
  readonly #writer: Writer
  readonly #settings: StreamSettings
  readonly #decoder = new TextDecoder()
  readonly #frames: FrameParser
  readonly #sse: { feed(text: string): void }
  #sequel: Sequel | undefined
  #output = ''
  #quietSince = 0
  /** The first line that was not SSE, which may be all that a failed request has to say. */
  #stray: string | undefined

  constructor(settings: StreamSettings, writer: Writer) {
    this.#reader = new ChunkReader(settings)
    this.#frames = new FrameParser(Boolean(settings.detokenizer && settings.parser?.prompt && !settings.echo))
    this.#writer = writer
    this.#settings = settings
    const sse = createSseParser({
      // An unfinished line is buffered with its field's name and half a CRLF.
      maxBufferSize: settings.maxEventSize + 'data: \r'.length,
      onEvent: (event) => this.#onSseEvent(event),
      onError: (error) => this.#onError(error),
      onComment: () => {
        this.#output ||= this.keepAlive()
      },
    })
    this.#sse = settings.readLine ? feedingLines(sse) : sse
  }

  /** Has all that is read pass through a sequel, if there is one. */
  followedBy(sequel: Sequel | undefined): this {
    this.#sequel = sequel
    return this
  }

  /** It is over because of a stop string, so the engine is still writing. */
  get stoppedEarly(): boolean {
    return this.#reader.stoppedEarly
  }

  /** Takes what one read of the engine's stream gave, split anywhere. */
  push(input: Uint8Array | string | Frame): string {
    if (this.done) return ''
    try {
      if (typeof input === 'string') this.#sse.feed(input)
      else if ('chunk' in input) this.#onChunk(input.chunk, undefined, input.fitted)
      else this.#sse.feed(this.#decoder.decode(input, STREAMING))
    } catch (error) {
      this.#close(unreadable(error))
    }
    if (this.#output) this.#quietSince = 0
    else this.#keepClientWaiting()
    return this.#take()
  }

  /** The engine's stream has closed. If it broke, pass what it threw. */
  end(cause?: unknown): string {
    if (this.done) return ''
    let output = ''
    if (cause === undefined && !this.#reader.finished) output = this.push('\n\n')
    else if (!this.#reader.finished) this.#close(connectionLost(cause))
    this.#close()
    return output + this.#take()
  }

  /** The client has gone. Ends the parsers, so that their turns are recorded. */
  cancel(): void {
    this.done = true
    this.rest = undefined
    this.#sequel?.cancel()
    observe(() => this.#reader.abandon())
  }

  /** A frame that keeps the client waiting, for a caller that has a timer. */
  keepAlive(): string {
    return this.done && !this.rest ? '' : this.#writer.keepAlive()
  }

  #onSseEvent({ event, data }: EventSourceMessage): void {
    const length = lengthOf(data)
    if (this.done || length === 0) return
    if (length > this.#settings.maxEventSize) throw this.#tooLarge()
    if (event !== undefined && isSideEvent(event, data)) return
    if (length < 10 && data.trim() === '[DONE]') this.#close()
    else if (this.#settings.readLine === undefined) this.#onFrame(data)
    else this.#onLine(data, this.#settings.readLine)
  }

  #onLine(data: string, read: LineReader): void {
    for (const chunk of chunksIn(data, read)) this.#write(this.#reader.read(chunk), data)
    if (this.#reader.stoppedEarly) this.#close()
  }

  #onFrame(data: string): void {
    const chunk = this.#frames.parse(data) as EngineChunk | undefined
    if (chunk === undefined) throw brokenFrame(`it is not JSON: ${excerpt(data)}`)
    this.#onChunk(chunk, data, this.#frames.fitted)
  }

  #onChunk(chunk: EngineChunk, data: string | undefined, fitted: FramePattern | undefined): void {
    this.#write(this.#reader.read(chunk, fitted !== undefined), data, fitted)
    if (this.#reader.stoppedEarly) this.#close()
  }

  #write(parsed: ParsedChunk, data?: string, pattern?: FramePattern): void {
    const passed = this.#sequel === undefined ? parsed : this.#sequel.take(parsed)
    // A pattern would write the frame's usage, held or not.
    this.#output += this.#writer.write(passed, data, passed.usage === parsed.usage ? pattern : undefined)
  }

  #onError(error: ParseError): void {
    if (error.type === 'max-buffer-size-exceeded') throw this.#tooLarge()
    this.#stray ??= excerpt(error.line)
  }

  #tooLarge(): StreamError {
    const message = `The engine sent an SSE event of more than ${this.#settings.maxEventSize} characters; maxEventSize raises the limit.`
    return new StreamError('event-too-large', message)
  }

  #close(failure?: StreamError): void {
    if (this.done) return
    this.done = true
    this.error = failure ?? this.#reader.unfinished(this.#stray)
    try {
      this.#write(this.error ? this.#reader.abandon() : this.#reader.end())
    } catch (error) {
      this.error ??= unreadable(error)
    }
    if (!this.error && this.#sequel?.isDue) this.rest = this.#concludeAfter(this.#sequel)
    else this.#conclude()
  }

  async #concludeAfter(sequel: Sequel): Promise<string> {
    await sequel.run().catch((cause) => {
      this.error = connectionLost(cause)
      this.#sequel = undefined
    })
    if (!this.rest) return ''
    this.rest = undefined
    this.#conclude()
    return this.#take()
  }

  #conclude(): void {
    try {
      for (const parsed of this.#sequel?.release() ?? []) this.#output += this.#writer.write(parsed)
      if (!this.error) this.#output += this.#writer.end()
    } catch (error) {
      this.error ??= unreadable(error)
    }
    const { error } = this
    if (!error) return
    this.#output += this.#writer.fail(error)
    observe(() => this.#settings.onFailure?.(error))
  }

  #keepClientWaiting(): void {
    const now = Date.now()
    this.#quietSince ||= now
    if (now - this.#quietSince < QUIET_MS) return
    this.#quietSince = now
    this.#output = this.keepAlive()
  }

  #take(): string {
    const output = this.#output
    this.#output = ''
    return output
  }
}

/** An event with a name of its own is no part of the response, unless it has choices. An `error` event throws. */
function isSideEvent(event: string, data: string): boolean {
  if (event === 'error') throw engineError(jsonOrText(data))
  return event !== 'message' && !(parseJson(data) as EngineChunk | undefined)?.choices
}

/** The error of a stream whose reading threw. */
export function connectionLost(cause: unknown): StreamError {
  return asStreamError(cause, 'connection-lost', "The engine's stream broke")
}

/** A user's format may throw, and a text may outgrow the longest string. */
export function unreadable(error: unknown): StreamError {
  return asStreamError(error, 'unreadable', "The engine's output cannot be read")
}
