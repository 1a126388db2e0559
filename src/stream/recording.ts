import { collect } from '../catalog/index.ts'
import type { ParserOptions } from '../catalog/options.ts'
import { storedOptions } from '../catalog/stored.ts'
import type { Diagnostic, ParseEvent } from '../common/index.ts'
import { observe } from './options.ts'
import type { Recorder } from './plug-ins.ts'

/** Gathers what goes into a parser and what comes out, for the `record` hook. */
export class Recording {
  readonly #options: ParserOptions
  readonly #served: { servedModel?: string }
  readonly #record: Recorder
  readonly #chunks: string[] = []
  readonly #ids: number[] = []
  readonly #events: ParseEvent[] = []

  constructor(options: ParserOptions, record: Recorder, model: unknown) {
    this.#served = typeof model === 'string' && model !== '' ? { servedModel: model } : {}
    this.#options = storedOptions(options)
    this.#record = record
  }

  addDelta(delta: string | readonly number[]): void {
    if (typeof delta === 'string') this.#chunks.push(delta)
    else for (const id of delta) this.#ids.push(id)
  }

  addEvents(events: readonly ParseEvent[]): void {
    for (const event of events) this.#events.push(event)
  }

  end(finishReason: string, checks: Diagnostic[] = []): void {
    const ids = this.#ids.length > 0 && { tokenIds: this.#ids }
    const message = collect(this.#events)
    const turn = { options: this.#options, ...this.#served, chunks: this.#chunks, ...ids, finishReason, message }
    observe(() => this.#record(checks.length > 0 ? { ...turn, checks } : turn))
  }
}
