import type { EngineChoice, EngineChunk, Usage } from '../common/wire.ts'

/** llama.cpp's counts. Those of its prompt leave out what was cached. */
interface Timings {
  cache_n?: number
  prompt_n?: number
  predicted_n?: number
}

/** The counts that an engine reports as it writes. They replace its final usage, which never comes if it is cancelled. */
export class RunningUsage {
  readonly #byChoice = new Map<number, Usage>()
  #latest: { index: number; usage: Usage } | undefined
  /** Most engines count each choice apart. Dynamo keeps one count for all, which every token raises. */
  #countsApart = false

  /** Keeps what a frame with a choice has counted. Gives the usage of a frame with none, which is final. */
  take(chunk: EngineChunk): Usage | undefined {
    const choice = chunk.choices?.[0]
    if (!choice) {
      if (chunk.usage) this.#byChoice.clear()
      return chunk.usage ?? undefined
    }
    const usage = chunk.usage ?? usageIn((chunk as { timings?: Timings }).timings)
    if (usage) this.#keep(choice, usage)
    return undefined
  }

  /** All that has been counted, unless final usage has come since. */
  total(): Usage | undefined {
    const [first, ...others] = this.#byChoice.values()
    if (!first || others.length === 0) return first
    if (!this.#countsApart) return this.#latest?.usage
    const { completion_tokens_details, ...prompt } = first
    const more = others.reduce((sum, usage) => sum + usage.completion_tokens, 0)
    return { ...prompt, completion_tokens: first.completion_tokens + more, total_tokens: first.total_tokens + more }
  }

  #keep({ index = 0, finish_reason }: EngineChoice, usage: Usage): void {
    const latest = this.#latest
    if (latest && latest.index !== index && usage.completion_tokens > 0) {
      const rise = usage.completion_tokens - latest.usage.completion_tokens
      this.#countsApart ||= rise < 0 || (rise === 0 && !finish_reason)
    }
    this.#latest = { index, usage }
    this.#byChoice.set(index, usage)
  }
}

function usageIn(timings: Timings | undefined): Usage | undefined {
  const { cache_n: cached = 0, prompt_n: read, predicted_n: written } = timings ?? {}
  if (read === undefined || written === undefined) return undefined
  return {
    prompt_tokens: cached + read,
    completion_tokens: written,
    total_tokens: cached + read + written,
    prompt_tokens_details: { cached_tokens: cached },
  }
}
