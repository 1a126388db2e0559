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

/** Replaces the text of each value directly inside a valid object or array. All else stays as it is written. */
export function mapMembers(json: string, change: (member: string, key: string | number) => string): string {
  let mapped = ''
  let copied = 0
  let start = 0
  let key: string | number = 0
  for (const { mark, depth, end } of punctuation(json)) {
    if (depth !== 1 || mark === '"') continue
    const between = json.slice(start, end - 1)
    const member = between.trim()
    if (mark === ':') key = JSON.parse(member) as string
    else if (member !== '') {
      const at = start + between.indexOf(member)
      mapped += json.slice(copied, at) + change(member, typeof key === 'number' ? key++ : key)
      copied = at + member.length
    }
    start = end
  }
  return mapped + json.slice(copied)
}
