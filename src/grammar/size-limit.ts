import { RequestError } from '../common/index.ts'

/** The most JSON text in one request's grammar. */
const MAX_BYTES = 16 * 2 ** 20
/** The most work on one request's grammar. A step is the spelling of one value, or a pass over some bytes. */
const MAX_STEPS = 400_000
export const BYTES_A_STEP = 128

/** What a tool's grammar leaves out when the allowance is used up. */
export const TOO_LARGE = 'all of this schema, since the grammar would be too large'

/** The bytes and steps of work that are left for the arguments of a request's tools. */
export class Allowance {
  steps = MAX_STEPS
  /** The size of each part that has been let in, so that it is measured once. */
  readonly sizes = new Map<unknown, number>()

  constructor(public bytes: number) {}

  /** Takes so many bytes for a part, if they are left. */
  take(part: unknown, bytes: number): boolean {
    if (bytes > this.bytes) return false
    this.sizes.set(part, bytes)
    this.bytes -= bytes
    return true
  }
}

/** Builds a grammar with a smaller and smaller allowance for arguments, which may stand in it several times, until it is small enough. */
export function withinLimit<Built>(field: string, build: (allowance: Allowance) => Built): Built {
  for (const share of [7 / 8, 3 / 8, 1 / 16, 0]) {
    const allowance = new Allowance(share * MAX_BYTES)
    const built = build(allowance)
    if (sizeOf(built, MAX_BYTES, allowance.sizes) <= MAX_BYTES) return built
  }
  throw new RequestError(field, `too large: the grammar would exceed ${MAX_BYTES / 2 ** 20} MiB. Send less`)
}

/** About the length of a value's JSON text. Counting stops past `limit`, as a part that is shared counts each time. */
export function sizeOf(value: unknown, limit = MAX_BYTES, known?: ReadonlyMap<unknown, number>): number {
  const pending: object[] = []
  let size = ownSize(value, pending)
  for (let holder = pending.pop(); holder && size <= limit; holder = pending.pop()) {
    if (known?.has(holder)) size += known.get(holder) as number
    else if (Array.isArray(holder)) for (const item of holder) size += ownSize(item, pending)
    else for (const key in holder) size += key.length + 3 + ownSize(holder[key as keyof object], pending)
  }
  return size
}

/** A scalar's text, or the brackets of an array or object, whose members are left for later. */
function ownSize(value: unknown, pending: object[]): number {
  if (typeof value === 'string') return value.length + 3
  if (typeof value !== 'object' || value === null) return 6
  pending.push(value)
  return 2
}
