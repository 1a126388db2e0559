/** `retries`: keeps a turn's calls from the client while the model is told what was wrong with them and asked again. */
import { collect } from '../catalog/index.ts'
import { type Diagnostic, isObject, type Json, merged } from '../common/index.ts'
import type { EngineChunk, Usage } from '../common/wire.ts'
import { isForced } from '../stream/check/checker.ts'
import type { ParsedChunk, Sequel, StreamEvent } from '../stream/events.ts'
import { impliedBy, observe, type StreamOptions, streamSettings } from '../stream/options.ts'
import { type ReadResponse, readResponse } from '../stream/wrap.ts'
import { CheckedTurn } from './checked-turn.ts'
import { withCorrection } from './correction.ts'
import type { ClientSignal } from './monitor.ts'

/** One try: how to read its reply, and the whole of it. */
interface Try {
  options: StreamOptions
  whole(): Promise<EngineChunk>
}

interface RetryOptions {
  request: Json
  /** How the first try is read. */
  options: StreamOptions
  /** The most retries for each choice. */
  count: number
  ask(request: Json, signal: AbortSignal): Promise<Try>
  signal: ClientSignal
}

/** The retries of one request. The first try's text goes to the client as it comes, and later tries are read whole. */
export class Retries implements Sequel {
  readonly #given: RetryOptions
  readonly #cancelled = new AbortController()
  /** The choices of which something is held back. */
  readonly #turns = new Map<number, CheckedTurn>()
  /** Those that have finished with a fault. */
  readonly #due: CheckedTurn[] = []
  /** The first try's usage, once it has to wait, and whether it came with a choice. */
  #usage: { first: Usage; hasChoice: boolean } | undefined
  #spent: Usage | undefined

  constructor(given: RetryOptions) {
    this.#given = given
  }

  get isDue(): boolean {
    return this.#due.length > 0
  }

  take(parsed: ParsedChunk): ParsedChunk {
    const { chunk, usage } = parsed
    const events = parsed.events.map((each, at) => this.#takeEvents(chunk.choices?.[at]?.index ?? 0, each))
    if (!usage || !this.isDue) return { chunk, events, usage }
    // The next frame may overwrite it.
    this.#usage = { first: structuredClone(usage), hasChoice: events.length > 0 }
    return { chunk, events, usage: undefined }
  }

  /** Rejects only if the client has given up. */
  async run(): Promise<void> {
    const { signal } = this.#given
    const ended = AbortSignal.any([this.#cancelled.signal, ...(signal ? [signal] : [])])
    for (const turn of this.#due) await this.#mend(turn, ended)
  }

  release(): ParsedChunk[] {
    const turns = [...this.#turns.values()]
    this.#turns.clear()
    const chunks: ParsedChunk[] = turns.map((turn) => ({
      chunk: { choices: [{ index: turn.index }] },
      events: [turn.release()],
      usage: undefined,
    }))
    if (!this.#usage) return chunks
    const last = (this.#usage.hasChoice && chunks.pop()) || { chunk: { choices: [] }, events: [] }
    return [...chunks, { ...last, usage: sumOf(this.#usage.first, this.#spent) }]
  }

  cancel(): void {
    this.#cancelled.abort()
  }

  /** The same steps for a client that wants no stream. */
  async settle(response: EngineChunk): Promise<ReadResponse> {
    const { request, options } = this.#given
    const parsed = this.take(read(response, merged(options, impliedBy(request))))
    await this.run()
    for (const { chunk, events, usage } of this.release()) {
      const at = parsed.chunk.choices?.findIndex(({ index }) => index === chunk.choices?.[0]?.index) ?? -1
      if (events[0]) parsed.events[at] = [...(parsed.events[at] ?? []), ...events[0]]
      parsed.usage ??= usage
    }
    return { parsed, messages: parsed.events.map((events) => collect(events)) }
  }

  #takeEvents(index: number, events: readonly StreamEvent[]): readonly StreamEvent[] {
    if (events.length === 0) return events
    const turn = this.#turns.get(index) ?? this.#turnOf(index)
    this.#turns.set(index, turn)
    const passed = events.filter((event) => turn.take(event))
    if (!turn.finish || this.#due.includes(turn)) return passed
    if (turn.isWhole && turn.faults.length > 0) {
      this.#due.push(turn)
      return passed
    }
    this.#turns.delete(index)
    return [...passed, ...turn.release()]
  }

  async #mend(turn: CheckedTurn, signal: AbortSignal): Promise<void> {
    let { request } = this.#given
    let latest = turn
    for (let left = this.#given.count; left > 0 && turn.faults.length > 0; left--) {
      signal.throwIfAborted()
      this.#report({ code: 'retried', message: whyRetried(turn, latest) }, turn.index)
      request = withCorrection(request, latest, turn.calls, this.#given.options)
      try {
        latest = await this.#tryAgain(request, turn.index, signal)
      } catch (error) {
        signal.throwIfAborted()
        const message = `A retry failed, so the try before it stands: ${(error as Error)?.message}`
        return this.#report({ code: 'retry-failed', message }, turn.index)
      }
      turn.amend(latest)
    }
  }

  async #tryAgain(request: Json, index: number, signal: AbortSignal): Promise<CheckedTurn> {
    const { whole, options } = await this.#given.ask(request, signal)
    const { events, usage } = read(await whole(), options)
    this.#spent = sumOf(this.#spent, usage)
    const turn = this.#turnOf(index)
    for (const event of events[0] ?? []) turn.take(event)
    if (!turn.isWhole) throw new Error(`It ended with the finish reason ${turn.finish?.reason}.`)
    return turn
  }

  #turnOf(index: number): CheckedTurn {
    return new CheckedTurn(index, isForced(this.#given.options), (diagnostic) => this.#report(diagnostic, index))
  }

  #report(diagnostic: Diagnostic, choice: number): void {
    observe(() => this.#given.options.onDiagnostic?.(diagnostic, choice))
  }
}

/** The options of a try's reader, which must not report what a later try may put right. */
export function unreported(options: StreamOptions): StreamOptions {
  return merged(options, { onDiagnostic: undefined })
}

function read(response: EngineChunk, options: StreamOptions): ParsedChunk {
  return readResponse(response, streamSettings(unreported(options))).parsed
}

/** It quotes what the client will not get. */
function whyRetried({ faults, calls }: CheckedTurn, { content }: CheckedTurn): string {
  const written = calls.map((call) => `${call.name} ${call.arguments}`).join(', ') || content
  return `${faults.map(({ message }) => message).join(' ')} The model is asked again. It wrote: ${written}`
}

/** Adds up every count, at any depth. */
function sumOf<Counts>(one: Counts, other: Counts | undefined): Counts {
  if (typeof one === 'number' && typeof other === 'number') return (one + other) as Counts
  if (!isObject(one) || !isObject(other)) return one ?? (other as Counts)
  return Object.fromEntries(
    Object.keys({ ...one, ...other }).map((key) => [key, sumOf(one[key], other[key])]),
  ) as Counts
}
