import { escapeJson } from '../format/index.ts'
import { ChatBuilder } from './chat.ts'
import { type Failure, openAiError } from './errors.ts'
import type { Reading, StreamEvent, Writer } from './events.ts'
import type { Settings } from './options.ts'
import type { EngineChunk } from './wire.ts'

/** Marks the place of the text in a frame. No engine's field holds it, as it is minted here. */
const HOLE = `hole-${Math.random()}`

/** How OpenAI's streams end, fail and wait. */
export abstract class OpenAiWriter implements Writer {
  abstract write(reading: Reading, data?: string): string

  end(): string {
    return 'data: [DONE]\n\n'
  }

  fail(failure: Failure): string {
    return dataFrame(openAiError(failure))
  }

  keepAlive(): string {
    return ': keep-alive\n\n'
  }
}

/** Writes `chat.completion.chunk` frames. While the engine repeats a frame, only the text is spelled anew. */
export class ChatWriter extends OpenAiWriter {
  readonly #builder: ChatBuilder
  #chunk: EngineChunk | undefined
  /** What that chunk comes to, cut where the text goes: for each kind of text, each call, and no text at all. */
  readonly #templates = new Map<string | number | undefined, string[]>()

  constructor(settings: Settings) {
    super()
    this.#builder = new ChatBuilder(settings)
  }

  write(reading: Reading): string {
    const events = reading.events[0]
    if (reading.chunk !== this.#chunk || reading.events.length !== 1 || !events || events.length > 1) {
      if (this.#templates.size > 0) this.#templates.clear()
      this.#chunk = reading.chunk
      return this.#spell(reading)
    }
    const event = events[0]
    if (!event) return this.#template(reading)[0] ?? ''
    if (!('text' in event)) return this.#spell(reading)
    const template = this.#template(reading, event)
    const text = escapeJson(event.text)
    return template.length === 2 ? template[0] + text + template[1] : template.join(text)
  }

  #template(reading: Reading, event?: Extract<StreamEvent, { text: string }>): string[] {
    const key = event?.type === 'call-arguments' ? event.index : event?.type
    let template = this.#templates.get(key)
    if (!template) {
      template = this.#spell({ ...reading, events: [event ? [{ ...event, text: HOLE }] : []] }).split(HOLE)
      this.#templates.set(key, template)
    }
    return template
  }

  #spell(reading: Reading): string {
    return this.#builder.chunks(reading).reduce((output, chunk) => output + dataFrame(chunk), '')
  }
}

function dataFrame(json: object): string {
  return `data: ${JSON.stringify(json)}\n\n`
}
