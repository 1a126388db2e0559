import { setTimeout } from 'node:timers/promises'
import type { ClientSignal } from '../client/monitor.ts'
import { sizeOf } from '../grammar/size-limit.ts'
import type { Portable } from '../tokens/portable.ts'
import type { Prompter } from '../tokens/prompter.ts'
import type { PromptRequest } from '../tokens/request.ts'
import { joinIds, type Stretch } from '../tokens/stretches.ts'
import { LONG, type Pool } from './pool.ts'
import { type Input, type Output, perform, type Step } from './tasks.ts'

/** In characters. Work of this size takes a millisecond or two, so it is done at once, on this thread. */
const SLIGHT = 4096
/** The text that one task encodes. Between two tasks, other requests have their turn. */
const BATCH = 32_768
/** To join this many ids and then write the engine's request would be one long stall. */
const MANY_IDS = 65_536
/** What a stretch counts for, beside its text. */
const STRETCH_SIZE = 16

/** Makes one model's prompts in a pool. The cache of ids stays on this thread, so that all the workers share it. */
export class ThreadedPrompter {
  readonly #prompter: Prompter
  readonly #blueprint: SharedArrayBuffer

  constructor(
    private readonly pool: Pool,
    private readonly model: number,
    { prompter, blueprint }: Portable,
  ) {
    const json = JSON.stringify(blueprint)
    this.#prompter = prompter
    this.#blueprint = new SharedArrayBuffer(Buffer.byteLength(json))
    Buffer.from(this.#blueprint).write(json)
    // A worker loads the model now, so that no ordinary request waits for that. If it fails, so will they.
    this.#run('encodeEach', [], LONG, undefined).catch(() => {})
  }

  renderPrompt(request: PromptRequest, signal?: ClientSignal): Promise<string> {
    return this.#run('render', request, sizeOf(request, LONG), signal)
  }

  async encodePrompt(request: PromptRequest, signal?: ClientSignal): Promise<number[]> {
    const stretches = await this.#run('stretchesFor', request, sizeOf(request, LONG), signal)
    const found = await this.#idsByKey(stretches, signal)
    const ids = joinIds(stretches.map(({ key }) => found.get(key) as Uint32Array))
    return ids.length > MANY_IDS ? setTimeout(0, ids) : ids
  }

  /** They are gathered apart from the cache, which may drop some while the rest are encoded. */
  async #idsByKey(stretches: Stretch[], signal: ClientSignal): Promise<Map<string, Uint32Array>> {
    const { cache } = this.#prompter.vocabulary
    const found = new Map<string, Uint32Array>()
    function isMissing({ key }: Stretch): boolean {
      const ids = cache.get(key)
      if (ids) found.set(key, ids)
      return !found.has(key)
    }
    const missing = stretches.filter(isMissing)
    const size = missing.reduce((sum, stretch) => sum + workIn(stretch), 0)
    // Each is looked up again when its turn comes, as this request or another may have encoded it by then.
    for (const batch of batchesOf(missing, isMissing)) {
      const encoded = await this.#run('encodeEach', batch, size, signal)
      for (const [at, { key }] of batch.entries()) {
        found.set(key, encoded[at] as Uint32Array)
        cache.set(key, encoded[at])
      }
    }
    return found
  }

  /** `size` is that of all the work that the step is a part of. */
  async #run<Name extends Step>(
    step: Name,
    input: Input<Name>,
    size: number,
    signal: ClientSignal,
  ): Promise<Output<Name>> {
    if (size <= SLIGHT) return perform(this.#prompter, step, input)
    try {
      return await this.pool.run({ model: this.model, blueprint: this.#blueprint, step, input }, size, signal)
    } catch (error) {
      // A program's hook may have put into the request what cannot be copied to a thread, such as a function.
      if (Object(error).name === 'DataCloneError') return perform(this.#prompter, step, input)
      throw error
    }
  }
}

const workIn = ({ pieces }: Stretch) => pieces.reduce((length, piece) => length + piece.length, STRETCH_SIZE)

function* batchesOf(stretches: Stretch[], isWanted: (stretch: Stretch) => boolean): Generator<Stretch[]> {
  let batch: Stretch[] = []
  let size = 0
  for (const stretch of stretches) {
    if (!isWanted(stretch)) continue
    batch.push(stretch)
    size += workIn(stretch)
    if (size < BATCH) continue
    yield batch
    batch = []
    size = 0
  }
  if (batch.length > 0) yield batch
}
