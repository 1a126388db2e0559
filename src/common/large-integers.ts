/**
 * JSON in which an integer keeps its digits: one that a double cannot hold is a bigint. The native functions do the
 * work, and only a value that holds such an integer is gone over twice.
 */

/** Python, and so most engines, read no longer integer. The cost of reading one grows faster than its length. */
const MAX_DIGITS = 4300
/** A text of up to this length takes about as much room as any other value, so a second copy of it does no harm. */
export const SHORT_TEXT = 128
const COLON = /\s*:/y

type Holder = Record<string, unknown>

/** `JSON.parse`, but an integer beyond ±(2^53 − 1) is a bigint. Throws a `SyntaxError` as it does. */
export function readJson(text: string): unknown {
  const rounded = { value: JSON.parse(text) }
  if (holdsLargeNumber(rounded)) restoreDigits(rounded, { value: JSON.parse(quoteLargeIntegers(text)) })
  return rounded.value
}

/** `JSON.stringify`, but a bigint is written as its digits. */
export function writeJson(value: unknown): string {
  try {
    // Some programs give bigints a `toJSON`, which would make strings of them.
    if (!('toJSON' in BigInt.prototype)) return JSON.stringify(value)
  } catch (error) {
    if (!(error instanceof TypeError)) throw error
  }
  const mark = `bigint-${crypto.getRandomValues(new Uint32Array(4)).join('-')}:`
  const marked = JSON.stringify(value, function (this: Holder, key, item) {
    return typeof this[key] === 'bigint' ? mark + this[key] : item
  })
  return marked?.replace(new RegExp(`"${mark}(-?\\d+)"`, 'g'), '$1')
}

const isLarge = (value: unknown): boolean => typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER
const isHolder = (value: unknown): value is Holder => typeof value === 'object' && value !== null

/** Such a number may have been rounded, and would be read back from its JSON as a bigint. */
export function holdsLargeNumber(root: object): boolean {
  const pending = [root]
  for (let holder = pending.pop(); holder; holder = pending.pop()) {
    for (const item of Array.isArray(holder) ? holder : Object.values(holder)) {
      if (isHolder(item)) pending.push(item)
      else if (isLarge(item)) return true
    }
  }
  return false
}

/** Valid JSON, with each large integer turned into a string. Long texts are emptied, so as not to be held twice more. */
function quoteLargeIntegers(json: string): string {
  const next = /"|(?<![\d.eE+-])-?\d{16,}(?![\d.eE])/g
  let quoted = ''
  let copied = 0
  for (let found = next.exec(json); found; found = next.exec(json)) {
    const [text] = found
    if (text === '"') {
      const end = endOfString(json, next.lastIndex)
      next.lastIndex = end
      COLON.lastIndex = end
      if (end - found.index <= SHORT_TEXT || COLON.test(json)) continue
      quoted += `${json.slice(copied, found.index)}""`
      copied = end
    } else if (text.length > MAX_DIGITS) throw new SyntaxError(`An integer has more than ${MAX_DIGITS} digits`)
    else {
      quoted += `${json.slice(copied, found.index)}"${text}"`
      copied = next.lastIndex
    }
  }
  // The runtime keeps the text of the last match alive, until there is another.
  ''.match(/^/)
  return quoted + json.slice(copied)
}

/** The place after the quote that closes a string, or infinity if none does. */
export function endOfString(json: string, start: number): number {
  for (let quote = json.indexOf('"', start); ; quote = json.indexOf('"', quote + 1)) {
    if (quote < 0) return Number.POSITIVE_INFINITY
    let escapes = 0
    while (json[quote - escapes - 1] === '\\') escapes++
    if (escapes % 2 === 0) return quote + 1
  }
}

/** Walks two readings of one text. A large number in the first that is a string in the second was an integer. */
function restoreDigits(roundedRoot: Holder, quotedRoot: Holder): void {
  const pending: [Holder, Holder][] = [[roundedRoot, quotedRoot]]
  for (let pair = pending.pop(); pair; pair = pending.pop()) {
    const [rounded, quoted] = pair
    for (const key of Array.isArray(rounded) ? rounded.keys() : Object.keys(rounded)) {
      const [item, digits] = [rounded[key], quoted[key]]
      if (isHolder(item)) pending.push([item, digits as Holder])
      else if (isLarge(item) && typeof digits === 'string') rounded[key] = BigInt(digits)
    }
  }
}
