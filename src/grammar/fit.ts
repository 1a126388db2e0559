import type { JsonSchema } from '../common/index.ts'
import type { BodyWriter } from './arguments.ts'
import { either, type Part } from './nodes.ts'
import { type Allowance, BYTES_A_STEP, sizeOf, TOO_LARGE } from './size-limit.ts'
import { ANY_OBJECT, type Tool } from './tools.ts'
import { type Reach, Values } from './values.ts'

const MAX_DEPTH = 8
const WHOLE: Reach = { depth: MAX_DEPTH, repeats: 0 }

/** The bytes that a schema of some size may take to be spelled whole, and to have one more level of it unrolled. */
const forWhole = (size: number): number => Math.min(128 * (1024 + size), 2 ** 21 + 8 * size)
const forUnrolling = (size: number): number => 8 * (1536 + size)

/** Ends an attempt. There is only one, since an error is slow to make. */
const TOO_MUCH_WORK = new Error('too much work')

interface Fitted {
  part: Part
  size: number
  values: Values[]
}

/** Writes as much of each tool's arguments as fits, so that a grammar's size and cost are linear in the request's. */
export class Fitter {
  private anyObject: Part | undefined

  constructor(
    private readonly writer: BodyWriter,
    private readonly keyOrders: (schema: JsonSchema) => JsonSchema[],
    private readonly anyOrder: boolean,
    private readonly room: Allowance,
  ) {}

  fit({ schema, unenforced }: Tool): Part {
    const size = sizeOf(schema, this.room.bytes)
    const best = size <= this.room.bytes && this.room.steps > 0 ? this.best(this.keyOrders(schema), size) : undefined
    if (best === undefined) {
      if (schema !== ANY_OBJECT) unenforced.push(TOO_LARGE)
      this.anyObject ??= this.writer.write(new Values(ANY_OBJECT, this.anyOrder, WHOLE, () => {}))
      return this.anyObject
    }
    this.room.take(best.part, best.size)
    for (const values of best.values) for (const left of values.unenforced) unenforced.push(left)
    return best.part
  }

  /** If the whole fits, recursion is unrolled further while that fits too. If not, it is spelled level by level. */
  private best(schemas: JsonSchema[], size: number): Fitted | undefined {
    let best = this.attempt(schemas, WHOLE, forWhole(size))
    // What recurses is relaxed in any case, so it is not worth as much room.
    if (best?.values.some(({ met }) => met.repeats) && best.size > 2 * forUnrolling(size)) best = undefined
    const limit = best ? 'repeats' : 'depth'
    for (let level = best ? 1 : 0; level < MAX_DEPTH; level++) {
      if (best && !best.values.some(({ met }) => met[limit])) break
      const bytes = limit === 'depth' && level <= 1 ? forWhole(size) : forUnrolling(size)
      const further = this.attempt(schemas, { ...WHOLE, [limit]: level }, bytes)
      // A value of any type may take more room than one of a known type, so the first level is tried in any case.
      if (further === undefined && level > 0) break
      best = further
    }
    return best
  }

  private attempt(schemas: JsonSchema[], reach: Reach, allowed: number): Fitted | undefined {
    const { room, anyOrder, writer } = this
    const bytes = Math.min(allowed, room.bytes)
    // Most of the steps are left for later attempts and later tools.
    const last = room.steps - Math.min(room.steps / 4, allowed / BYTES_A_STEP)
    const spend = (steps: number): void => {
      room.steps -= steps
      if (room.steps < last) throw TOO_MUCH_WORK
    }
    try {
      const values = schemas.map((schema) => new Values(schema, anyOrder, reach, spend))
      const part = either(values.map((each) => writer.write(each)))
      const size = sizeOf(part, bytes)
      room.steps -= size / BYTES_A_STEP
      return size <= bytes ? { part, size, values } : undefined
    } catch (error) {
      if (error === TOO_MUCH_WORK) return undefined
      throw error
    }
  }
}
