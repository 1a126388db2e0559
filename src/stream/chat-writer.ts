import { ChatBuilder } from './chat.ts'
import { type ApiFailure, openAiError } from './errors.ts'
import type { ParsedChunk, StreamEvent, Writer } from './events.ts'
import type { StreamSettings } from './options.ts'
import type { Stencil } from './stencil.ts'
import { atThisSecond, HOLE, type Hole, type Slot, type Template, templateOf } from './template.ts'
import type { ChatChunk, EngineChunk } from './wire.ts'

type TextEvent = Extract<StreamEvent, { text: string }>

/** What a form is for: a kind of text, a call's arguments, or no text at all. */
type Key = string | number | undefined

/** How OpenAI's streams end, fail and wait. */
export abstract class OpenAiWriter implements Writer {
  abstract write(parsed: ParsedChunk, data?: string, stencil?: Stencil): string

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

/** Writes `chat.completion.chunk` frames. While the engine's frames fit a stencil, ours are forms to fill in. */
export class ChatWriter extends OpenAiWriter {
  readonly #builder: ChatBuilder
  readonly #forms = new Map<Key, Form>()
  #form: Form | undefined

  constructor(settings: StreamSettings) {
    super()
    this.#builder = new ChatBuilder(settings)
  }

  write(parsed: ParsedChunk, _?: string, stencil?: Stencil): string {
    const events = parsed.events[0] as readonly StreamEvent[]
    if (stencil === undefined || events.length > 1 || !this.#isRoutine(parsed, stencil)) return this.#spell(parsed)
    if (events.length === 0) return this.#formFor(stencil, undefined, undefined).fill('')
    const event = events[0] as StreamEvent
    switch (event.type) {
      case 'reasoning':
      case 'content':
        return this.#formFor(stencil, event.type, event).fill(event.text)
      case 'call-arguments':
        return this.#formFor(stencil, event.index, event).fill(event.text)
      default:
        return this.#spell(parsed)
    }
  }

  #isRoutine(parsed: ParsedChunk, stencil: Stencil): boolean {
    const wasRoutine = parsed.isRepeat && !parsed.usage && this.#form?.stencil === stencil
    return wasRoutine || this.#builder.isRoutine(parsed)
  }

  #spell(parsed: ParsedChunk): string {
    return dataFrames(this.#builder.chunks(parsed))
  }

  #formFor(stencil: Stencil, key: Key, event: TextEvent | undefined): Form {
    const last = this.#form
    if (last !== undefined && last.stencil === stencil && last.key === key) return last
    const known = this.#forms.get(key)
    this.#form = known?.stencil === stencil ? known : new Form(stencil, key, this.#spellBlank(stencil, event))
    this.#forms.set(key, this.#form)
    return this.#form
  }

  /** The stencil's blank takes the ordinary route, and its holes come out wherever the values would. */
  #spellBlank(stencil: Stencil, event: TextEvent | undefined): string {
    const chunk: EngineChunk = JSON.parse(stencil.blank)
    const events = [event ? [{ ...event, text: HOLE + stencil.slots.length }] : []]
    return dataFrames(this.#builder.deltas({ chunk, events, usage: this.#builder.plainUsage(chunk) }))
  }
}

/** What a stencil's frames come to. The hole that has no slot is the text's. */
class Form {
  readonly stencil: Stencil
  readonly key: Key
  readonly #template: Template<Slot | undefined>
  #current: Template<Slot | undefined>
  #second = 0

  constructor(stencil: Stencil, key: Key, blank: string) {
    this.key = key
    this.stencil = stencil
    this.#template = this.#current = templateOf(blank, stencil.slots)
  }

  fill(text: string): string {
    const { stencil } = this
    if (this.#second !== stencil.second) this.#current = atThisSecond(this.#template)
    this.#second = stencil.second
    const { head, holes } = this.#current
    let output = head
    for (let at = 0; at < holes.length; at++) {
      const { slot, after } = holes[at] as Hole<Slot | undefined>
      output += (slot ? slot.json : stencil.quote(text)) + after
    }
    return output
  }
}

function dataFrames(chunks: readonly ChatChunk[]): string {
  return chunks.reduce((output, chunk) => output + dataFrame(chunk), '')
}

function dataFrame(json: object): string {
  return `data: ${JSON.stringify(json)}\n\n`
}
