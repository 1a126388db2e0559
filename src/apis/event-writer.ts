import { type Json, type Message, writeJson } from '../common/index.ts'
import type { EngineChunk, Usage } from '../common/wire.ts'
import { type ApiFailure, StreamError } from '../stream/errors.ts'
import type { Finish, ParsedChunk, StreamEvent, Writer } from '../stream/events.ts'
import { type StreamOptions, streamSettings } from '../stream/options.ts'
import { type ReadResponse, readResponse } from '../stream/wrap.ts'

const ORDERLY_REASONS = ['stop', 'tool_calls', 'length', 'content_filter']

/** These APIs have no word for a turn that the engine aborted, and must not pass it off as finished. */
function abortOf({ reason }: Finish): StreamError | undefined {
  if (ORDERLY_REASONS.includes(reason)) return undefined
  return new StreamError('aborted', `The engine gave up on the turn, with the finish reason ${JSON.stringify(reason)}.`)
}

/** An SSE frame that is named for its type. `fields` is JSON text, each field after a comma. */
export function namedFrame(type: string, fields: string): string {
  return `event: ${type}\ndata: {"type":"${type}"${fields}}\n\n`
}

/** An object's fields as `namedFrame` takes them. */
export function fieldsOf(json: Json): string {
  return `,${writeJson(json).slice(1, -1)}`
}

/** What Responses and Messages share: one choice, an event that opens the stream, and usage in the one that closes it. */
export abstract class EventWriter implements Writer {
  protected finish: Finish = { type: 'finish', reason: 'stop' }
  #started = false
  #usage: Usage | undefined
  #deltas = 0

  protected abstract start(): string
  protected abstract event(event: StreamEvent): string
  protected abstract complete(): string
  protected abstract error(failure: ApiFailure): string
  protected abstract ping(): string
  protected abstract whole(message: Message): string

  /** These APIs must give counts, even if the engine reports none. Each of its deltas was at least one token. */
  protected get usage(): Usage {
    return this.#usage ?? { prompt_tokens: 0, completion_tokens: this.#deltas, total_tokens: this.#deltas }
  }

  write({ events, usage }: ParsedChunk): string {
    let output = this.#open()
    this.#usage = usage ?? this.#usage
    if (!events[0]?.length) return output
    this.#deltas++
    for (const event of events[0]) {
      if (event.type === 'finish') this.finish = event
      else output += this.event(event)
    }
    return output
  }

  /** In place of a stream: the JSON text of the answer to the engine's whole response. */
  respond(response: EngineChunk, options: StreamOptions, read?: ReadResponse): string {
    const { parsed, messages } = read ?? readResponse(response, streamSettings(options))
    this.write(parsed)
    const abort = abortOf(this.finish)
    if (abort) throw abort
    return this.whole(messages[0] as Message)
  }

  end(): string {
    const abort = abortOf(this.finish)
    return abort ? this.fail(abort) : this.complete()
  }

  fail(failure: ApiFailure): string {
    return this.#open() + this.error(failure)
  }

  keepAlive(): string {
    return this.#open() + this.ping()
  }

  #open(): string {
    if (this.#started) return ''
    this.#started = true
    return this.start()
  }
}
