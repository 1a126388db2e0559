import { createRequire } from 'node:module'
import { availableParallelism } from 'node:os'
import { Piscina } from 'piscina'
import type { ClientSignal } from '../client/monitor.ts'
import { PromptError } from '../tokens/errors.ts'
import { type Outcome, type Output, resultOf, type Step, type Task } from './tasks.ts'

/** In characters. Longer work has threads of its own, so that other work never waits behind it. */
export const LONG = 131_072

/** Each holds a copy of the vocabulary, so there are few, and all but one end when they are idle. */
const MOST_LONG_THREADS = 3
const IDLE_MS = 300_000
/** To stop a task ends its thread, and a new one is slow to start. So a long task whose client has left has this long to end. */
const GRACE_MS = 250

const TOO_LONG = 'The prompt is too long to render and encode in the memory of one thread. Send less text.'

/** One thread for ordinary requests and, from the first long one on, some more for those. */
export class Pool {
  readonly #filename = createRequire(import.meta.url).resolve('#worker')
  readonly #ordinary = threads(1)
  #ordinaryIsFree = Promise.resolve()
  #long: Piscina | undefined
  #isClosed = false

  async run<Name extends Step>(task: Task<Name>, size: number, signal: ClientSignal): Promise<Output<Name>> {
    return resultOf(await (size > LONG ? this.#runLong(task, signal) : this.#runOrdinary(task, signal)))
  }

  async close(): Promise<void> {
    this.#isClosed = true
    await Promise.all([this.#ordinary.destroy(), this.#long?.destroy()])
  }

  /**
   * A task whose client has left is dropped while it waits, but never stopped: all other requests would then wait for a
   * new thread. Piscina has one signal for both, so the tasks wait here.
   */
  #runOrdinary<Name extends Step>(task: Task<Name>, signal: ClientSignal): Promise<Outcome<Output<Name>>> {
    const outcome = this.#ordinaryIsFree.then(() => {
      this.#throwIfUnwanted(signal)
      return this.#ordinary.run(task, { filename: this.#filename })
    })
    this.#ordinaryIsFree = outcome.then(ignore, ignore)
    return outcome
  }

  async #runLong<Name extends Step>(task: Task<Name>, signal: ClientSignal): Promise<Outcome<Output<Name>>> {
    this.#throwIfUnwanted(signal)
    this.#long ??= threads(Math.max(1, Math.min(availableParallelism() - 1, MOST_LONG_THREADS)))
    const stop = new AbortController()
    const stopSoon = () => setTimeout(() => stop.abort(), GRACE_MS).unref()
    signal?.addEventListener('abort', stopSoon)
    try {
      return await this.#long.run(task, { filename: this.#filename, signal: stop.signal })
    } catch (error) {
      signal?.throwIfAborted()
      // As our own failure it would be retried, and end another thread each time.
      throw Object(error).code === 'ERR_WORKER_OUT_OF_MEMORY' ? new PromptError(TOO_LONG, { cause: error }) : error
    } finally {
      signal?.removeEventListener('abort', stopSoon)
    }
  }

  #throwIfUnwanted(signal: ClientSignal): void {
    signal?.throwIfAborted()
    if (this.#isClosed) throw new Error('The proxy has closed.')
  }
}

const ignore = (): void => {}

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
  return pool.on('error', ignore)
}
