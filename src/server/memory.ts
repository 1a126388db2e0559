/** Shares out the server's memory, so that no number of large bodies can exhaust it. */
import { getHeapStatistics } from 'node:v8'
import { StreamError } from '../stream/errors.ts'

const MiB = 2 ** 20
const EMPTY = Buffer.alloc(0)
/** A body is on the heap several times over: as text, parsed and adjusted, at up to two bytes a character. */
const HEAP_SHARE = 1 / 5
/** Requests up to this weight have a quarter more room, which larger ones cannot take. */
const SMALL = MiB
const MAX_WAIT_MS = 30_000
/** A body that is still arriving after this long gives way to others, if there is no room for all. */
const SLOW_MS = 5000
const WORTH_DROPPING = 2 ** 16
/** This many of the largest bodies can be arriving or waiting. */
const QUEUE_LENGTH = 4
/** What the largest body may weigh beyond its text. */
const VALUES_ALLOWANCE = 8 * MiB

/** The error for a request that there is no room for just now. */
export function overloaded(): StreamError {
  const message = 'The server has too many bytes in flight. Try again, or raise --max-bytes-in-flight.'
  return new StreamError('overloaded', message, { status: 503 })
}

/** Bodies are gathered as bytes, off the heap. A request then waits for room on the heap before it is parsed. */
export class Memory {
  /** The most that one body may weigh. Its weight is its bytes, and a fixed amount for each JSON value. */
  readonly maxWeight: number
  readonly #limit: number
  readonly #maxGathered: number
  #inFlight = 0
  #gathered = 0
  /** Oldest first. */
  readonly #arriving = new Set<BodyBuffer>()
  readonly #waiting = new Set<() => void>()

  constructor(maxBodySize: number, limit = Math.floor(getHeapStatistics().heap_size_limit * HEAP_SHARE)) {
    this.#limit = limit
    this.maxWeight = Math.max(limit, maxBodySize + VALUES_ALLOWANCE)
    this.#maxGathered = Math.max(limit, QUEUE_LENGTH * maxBodySize)
  }

  /** Starts to gather one body. Only the bytes that have come take room, whatever size is `expected`. */
  buffer(expected = 0): BodyBuffer {
    const since = performance.now()
    let bytes: Buffer | undefined = EMPTY
    let size = 0
    const buffer: BodyBuffer = {
      since,
      add: (part) => {
        if (!bytes) return
        bytes = appended(bytes, size, part, expected)
        size += part.length
        this.#gathered += part.length
        if (size > WORTH_DROPPING) this.#arriving.add(buffer)
        if (size > SMALL && this.#gathered > this.#maxGathered) this.#makeRoom(buffer)
      },
      end: () => {
        this.#arriving.delete(buffer)
        if (!bytes) throw overloaded()
        return bytes.subarray(0, size)
      },
      drop: () => {
        this.#arriving.delete(buffer)
        this.#gathered -= size
        size = 0
        bytes = undefined
      },
    }
    return buffer
  }

  /**
   * Waits until there is room for a request, and gives the function that frees it. Rejects with a 503 if none comes.
   * `held` is what the request has been admitted with already.
   */
  admit(addedWeight: number, hangUp: AbortSignal, held = 0): Promise<() => void> {
    const total = Math.min(held + addedWeight, this.#limit)
    let weight = total - Math.min(held, total)
    const free = () => {
      this.#inFlight -= weight
      weight = 0
      for (const retry of this.#waiting) retry()
    }
    const take = () => {
      // Small requests are always in flight, so the heaviest body must fit beside some.
      const room = this.#limit * (weight <= SMALL ? 1.25 : total > this.#limit * 0.9 ? 1.1 : 1)
      const fits = this.#inFlight + weight <= room
      if (fits) this.#inFlight += weight
      return fits
    }
    if (take()) return Promise.resolve(free)
    // Large requests that waited for more could each be waiting for the others.
    if (held > SMALL) return Promise.reject(overloaded())
    return new Promise((resolve, reject) => {
      const leave = () => {
        clearTimeout(timer)
        hangUp.removeEventListener('abort', giveUp)
        this.#waiting.delete(retry)
      }
      const giveUp = () => {
        leave()
        reject(overloaded())
      }
      const retry = () => {
        if (!take()) return
        leave()
        // The request that made room is still on the stack, with all its memory.
        setImmediate(resolve, free)
      }
      const timer = setTimeout(giveUp, MAX_WAIT_MS)
      hangUp.addEventListener('abort', giveUp)
      this.#waiting.add(retry)
    })
  }

  #makeRoom(growing: BodyBuffer): void {
    for (const other of this.#arriving) {
      if (performance.now() - other.since > SLOW_MS) other.drop()
      if (this.#gathered <= this.#maxGathered) return
    }
    growing.drop()
  }
}

/** Each part is copied as it comes, as copying them all at the end would be a stall. Unwritten bytes take no memory. */
function appended(bytes: Buffer, size: number, part: Uint8Array, expected: number): Buffer {
  const needed = size + part.length
  let room = bytes
  if (needed > bytes.length) {
    room = Buffer.allocUnsafe(needed <= expected && expected <= 8 * needed ? expected : 2 * needed)
    bytes.copy(room, 0, 0, size)
  }
  room.set(part, size)
  return room
}

/** One body's bytes. If there is no room for them they are dropped, and so are the rest. */
export interface BodyBuffer {
  readonly since: number
  add(part: Uint8Array): void
  /** Gives all the bytes, which take room until they are dropped. Throws a 503 if they already were. */
  end(): Buffer
  drop(): void
}
