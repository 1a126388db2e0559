/** Engines differ on case and separators: `kimi_k2`, `Kimi-K2`, `deepseekv31`. */
export const simplify = (name: string): string => name.toLowerCase().replace(/[^a-z\d]/g, '')

export function editDistance(a: string, b: string): number {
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
