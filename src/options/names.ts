/** Engines differ on case and separators: `kimi_k2`, `Kimi-K2`, `deepseekv31`. */
export const simplify = (name: string): string => name.toLowerCase().replace(/[^a-z\d]/g, '')

function editDistance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, index) => index)
  for (const letter of a) {
    let left = (row[0] as number) + 1
    row = row.map((above, at, previous) => {
      if (at > 0) left = Math.min(left + 1, above + 1, (previous[at - 1] as number) + (letter === b[at - 1] ? 0 : 1))
      return left
    })
  }
  return row[b.length] as number
}

/** Bounds the cost of comparing a name that anyone may have chosen. */
const MAX_COMPARED = 64

/** How far a name as it was given is from a known one, whatever their case and separators. */
export function distance(given: string, known: string): number {
  return editDistance(simplify(given).slice(0, MAX_COMPARED), simplify(known))
}
