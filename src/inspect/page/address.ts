/** The part of the address after `#` says what is shown: `#only=bad&turn=lost-call&step=41`. */

export interface Address {
  /** The filters on the turns. */
  only: string[]
  /** With none, the summary is shown. */
  turn?: string | undefined
  /** It counts from 0 here, and from 1 in the address. With none, the stream is shown at its end. */
  step?: number | undefined
}

/** Browsers refuse a page that rewrites its address too often. After a burst, it is rewritten once in each interval. */
const INTERVAL_MS = 400
const BURST = 20

let busyUntil = 0
let waiting: ReturnType<typeof setTimeout> | undefined

export function readAddress(): Address {
  clearTimeout(waiting)
  const given = new URLSearchParams(location.hash.slice(1))
  const step = Number(given.get('step')) - 1
  const isStep = Number.isInteger(step) && step >= 0
  return { only: given.getAll('only'), turn: given.get('turn') ?? undefined, step: isStep ? step : undefined }
}

export function hashOf({ only, turn, step }: Address): string {
  const parts = new URLSearchParams(only.map((filter) => ['only', filter]))
  if (turn !== undefined) parts.set('turn', turn)
  if (step !== undefined) parts.set('step', String(step + 1))
  return `#${String(parts).replaceAll('%3A', ':').replaceAll('%2F', '/')}`
}

/** Notes a move that Back does not undo, as from one step to the next. */
export function rewriteAddress(address: Address): void {
  clearTimeout(waiting)
  const now = performance.now()
  const wait = busyUntil - now - BURST * INTERVAL_MS
  if (wait > 0) waiting = setTimeout(rewriteAddress, wait, address)
  else {
    busyUntil = Math.max(busyUntil, now) + INTERVAL_MS
    history.replaceState(null, '', hashOf(address))
  }
}

/** Notes a move that Back undoes. */
export function pushAddress(address: Address): void {
  clearTimeout(waiting)
  history.pushState(null, '', hashOf(address))
}
