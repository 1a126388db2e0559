/** Finds the parts of a JSON text without parsing it, so that they can be kept exactly as they were written. */
import { endOfString } from '../common/index.ts'

/** Each quote, bracket, comma and colon outside a string, with the depth that it stands in and the place after it. */
function* punctuation(json: string): Generator<{ mark: string; depth: number; end: number }> {
  const next = /["[\]{},:]/g
  let depth = 0
  for (let found = next.exec(json); found; found = next.exec(json)) {
    const [mark] = found
    const end = mark === '"' ? endOfString(json, next.lastIndex) : next.lastIndex
    if (mark === '[' || mark === '{') depth++
    yield { mark, depth, end }
    if (mark === ']' || mark === '}') depth--
    next.lastIndex = end
  }
}

/** Whether a text begins an object and ends before that closes. */
export function isCutShort(json: string): boolean {
  if (!json.trimStart().startsWith('{')) return false
  for (const { mark, depth } of punctuation(json)) if (depth === 1 && (mark === '}' || mark === ']')) return false
  return true
}
