import { createRequire } from 'node:module'
import { availableParallelism } from 'node:os'
import { Piscina } from 'piscina'
import type { ClientSignal } from '../client/monitor.ts'
import { type Output, resultOf, type Step, type Task } from './tasks.ts'

/** In characters. Longer work has threads of its own, so that other work never waits behind it. */
export const LONG = 131_072

/** Each holds a copy of the vocabulary, so there are few, and all but one end when they are idle. */
const MOST_LONG_THREADS = 3
const IDLE_MS = 300_000
/** To stop a task ends its thread, and a new one is slow to start. So a task whose client has left has this long to end. */
const GRACE_MS = 250

/** One thread for ordinary requests and, from the first long one on, some more for those. */
export class Pool {
  readonly #filename = createRequire(import.meta.url).resolve('#worker')
  readonly #ordinary = threads(1)
  #long: Piscina | undefined

  async run<Name extends Step>(task: Task<Name>, size: number, signal: ClientSignal): Promise<Output<Name>> {
    signal?.throwIfAborted()
    const stop = new AbortController()
    const stopSoon = () => setTimeout(() => stop.abort(), GRACE_MS).unref()
    signal?.addEventListener('abort', stopSoon)
    try {
      return resultOf(await this.#threadsFor(size).run(task, { filename: this.#filename, signal: stop.signal }))
    } catch (error) {
      throw signal?.aborted ? signal.reason : error
    } finally {
      signal?.removeEventListener('abort', stopSoon)
    }
  }

  async close(): Promise<void> {
    await Promise.all([this.#ordinary.destroy(), this.#long?.destroy()])
  }

  #threadsFor(size: number): Piscina {
    if (size <= LONG) return this.#ordinary
    this.#long ??= threads(Math.max(1, Math.min(availableParallelism() - 1, MOST_LONG_THREADS)))
    return this.#long
  }
}

function threads(maxThreads: number): Piscina {
  const pool = new Piscina({
    // Only a thread that is needed for this least number is replaced when it dies.
    minThreads: 1,
    maxThreads,
    idleTimeout: IDLE_MS,
    stricterFIFO: true,
    // Some of the process's flags, such as --input-type, would keep a thread from starting.
    execArgv: [],
    // An idle thread's event loop must run, for its garbage to be collected.
    atomics: 'disabled',
    // Under a lower limit V8 also collects sooner, which saves a third of a thread's memory.
    resourceLimits: { maxYoungGenerationSizeMb: 12, maxOldGenerationSizeMb: 1536 },
    recordTiming: false,
  })
  // This tells only of a thread that died with no task to fail.
  return pool.on('error', () => {})
}
