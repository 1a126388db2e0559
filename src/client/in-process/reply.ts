import { type Json, merged } from '../../common/index.ts'
import type { EngineChoice, EngineChunk, Usage } from '../../common/wire.ts'
import { ChatWriter } from '../../stream/chat-writer.ts'
import type { Sequel } from '../../stream/events.ts'
import { FramePattern } from '../../stream/frame-patterns/frame-pattern.ts'
import { type StreamOptions, streamSettings } from '../../stream/options.ts'
import { type Frame, Relay, unreadable } from '../../stream/relay.ts'
import type { ClientSignal } from '../monitor.ts'
import type { Listener, Reply } from '../transport.ts'
import type { ChoiceListener, Generation } from './generation.ts'
import { relayed } from './stream.ts'
import type { Delta, Turn } from './turns.ts'

/** What a generation gives, as an engine's reply. Its frames are handed over as objects, and never written out. */
export class GeneratedReply implements Reply {
  readonly status = 200
  readonly contentType: string
  readonly #generation: Generation
  readonly #body: Json
  readonly #signal: ClientSignal
  #isCancelled = false
  #text: Promise<string> | undefined

  constructor(generation: Generation, body: Json, signal: ClientSignal) {
    this.contentType = body.stream ? 'text/event-stream' : 'application/json'
    this.#generation = generation
    this.#body = body
    this.#signal = signal
  }

  text(): Promise<string> {
    this.#text ??= this.#whole().then(JSON.stringify)
    return this.#text
  }

  peek = async (): Promise<string> => ''

  listen(listener: Listener): void {
    const generation = this.#generation
    const { include_usage, continuous_usage_stats } = (this.#body.stream_options ?? {}) as Json
    const usage = continuous_usage_stats ? liveUsage(generation) : undefined
    const chunkOf = (choice: EngineChoice) => merged(generation.envelope, { choices: [choice], usage })
    // A pattern writes the client's frames fastest, but it would repeat the first one's usage and ids.
    const mayFit = !usage && !this.#body.return_token_ids && !this.#body.return_prompt_text
    this.#run((index) => {
      let frame: Frame | undefined
      listener({ chunk: chunkOf({ index }) })
      return {
        onDelta(field, delta) {
          frame ??= frameOf(chunkOf({ index, [field]: delta }), field, mayFit)
          const choice = frame.chunk.choices?.[0] as Record<Turn['field'], Delta>
          choice[field] = delta
          return listener(frame)
        },
        onFinish: (finish_reason) => listener({ chunk: chunkOf({ index, finish_reason }) }),
      }
    }).then(
      () => {
        listener(include_usage ? { chunk: { ...generation.envelope, choices: [], usage: generation.usage } } : '', {})
      },
      (error) => listener('', { error }),
    )
  }

  /** The response for a client that wants a stream. */
  streamed(options: StreamOptions, sequel: Sequel | undefined): Response {
    const settings = streamSettings(options)
    const relay = new Relay(settings, new ChatWriter(settings)).followedBy(sequel)
    const body = relayed(this, relay, this.#signal, this.#generation.pacer)
    return new Response(body, { headers: { 'content-type': this.contentType } })
  }

  cancel(): void {
    this.#isCancelled = true
    this.#generation.cancel(this.#signal?.reason)
  }

  async #whole(): Promise<EngineChunk> {
    const choices: EngineChoice[] = []
    await this.#run((index) => {
      const deltas: Delta[] = []
      return {
        onDelta: (_, delta) => void deltas.push(delta.slice()),
        onFinish(finish_reason) {
          const said =
            typeof deltas[0] === 'string' ? { text: deltas.join('') } : { token_ids: deltas.flat() as number[] }
          choices.push({ index, finish_reason, ...said })
        },
      }
    })
    return { ...this.#generation.envelope, choices, usage: this.#generation.usage }
  }

  /** Runs the choices in turn. It rejects as soon as the client gives up, even if the model is slow to. */
  #run(listenerFor: (index: number) => ChoiceListener): Promise<void> {
    const generation = this.#generation
    const runAll = async () => {
      this.#signal?.throwIfAborted()
      for (let index = 0; index < generation.n && !this.#isCancelled; index++)
        await generation.run(index, listenerFor(index))
    }
    return new Promise((resolve, reject) => {
      const abort = () => {
        this.cancel()
        reject(this.#signal?.reason)
      }
      this.#signal?.addEventListener('abort', abort)
      runAll()
        .then(resolve, (error) => reject(unreadable(error)))
        .finally(() => this.#signal?.removeEventListener('abort', abort))
    })
  }
}

function frameOf(chunk: EngineChunk, field: string, mayFit: boolean): Frame {
  const fitted = mayFit ? FramePattern.of(JSON.stringify(chunk), new Set([field])) : undefined
  return { chunk: fitted?.chunk ?? chunk, fitted }
}

/** Counting text is slow, and of a stream's running counts only the last is read. */
function liveUsage(generation: Generation): Usage {
  const fields = Object.keys(generation.usage) as (keyof Usage)[]
  const getters = fields.map((field) => [field, { enumerable: true, get: () => generation.usage[field] }])
  return Object.defineProperties({} as Usage, Object.fromEntries(getters))
}
