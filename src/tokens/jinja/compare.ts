import { spend, spendOnText } from './budget.ts'
import {
  asText,
  type Dict,
  isNumber,
  itemsOf,
  kindOf,
  needNumber,
  needText,
  passOver,
  Tuple,
  type Value,
} from './values.ts'

/** Python's `==`. */
export function equals(a: Value, b: Value): boolean {
  spend(1)
  const text = asText(a)
  if (text !== undefined) return text.length === asText(b)?.length && spendOnText(text) === asText(b)
  if (isNumber(a) && isNumber(b)) return compare(a, b) === 0
  if (Array.isArray(a) && Array.isArray(b)) {
    const alike = a instanceof Tuple === b instanceof Tuple && a.length === b.length
    return alike && a.every((item, at) => equals(item, b[at]))
  }
  if (a instanceof Map && b instanceof Map)
    return a.size === b.size && [...passOver(a)].every(([key, item]) => equals(item, b.get(keyIn(b, key))))
  return a === b
}

/** The same, for a short text. */
export const equalsText = (value: Value, text: string): boolean =>
  typeof value === 'string' ? value === text : asText(value) === text

/** Python's order: numbers by size, strings by code point, and lists by item. */
export function compare(a: Value, b: Value): number {
  spend(1)
  if (typeof a === 'number' && typeof b === 'number') return a - b
  if (typeof a === 'bigint' && typeof b === 'bigint') return Number(a - b)
  if (isNumber(a) && isNumber(b)) return needNumber(a) === needNumber(b) ? 0 : needNumber(a) - needNumber(b)
  const [text, other] = [asText(a), asText(b)]
  if (text !== undefined && other !== undefined) return byCodePoint(spendOnText(text), spendOnText(other))
  if (!Array.isArray(a) || !Array.isArray(b)) throw new TypeError(`${kindOf(a)} cannot be ordered with ${kindOf(b)}`)
  const at = a.findIndex((item, at) => at < b.length && !equals(item, b[at]))
  return at < 0 ? a.length - b.length : compare(a[at], b[at])
}

function byCodePoint(a: string, b: string): number {
  let at = 0
  while (at < a.length && a[at] === b[at]) at++
  return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1)
}

/** The key under which a dict holds, or would hold, a value. A `Map` would tell equal tuples and floats apart. */
export function keyIn(dict: Dict, key: Value): Value {
  if (typeof key !== 'object' || key === null) return passOver(key)
  return asText(key) ?? itemsOf(dict).find((each) => equals(each, key)) ?? key
}

export function contains(whole: Value, part: Value): boolean {
  if (whole instanceof Map) return whole.has(keyIn(whole, part))
  const text = asText(whole)
  return text === undefined
    ? itemsOf(whole).some((item) => equals(item, part))
    : spendOnText(text).includes(needText(part))
}

export const COMPARISONS: Record<string, (a: Value, b: Value) => boolean> = {
  '==': equals,
  '!=': (a, b) => !equals(a, b),
  '<': (a, b) => compare(a, b) < 0,
  '<=': (a, b) => compare(a, b) <= 0,
  '>': (a, b) => compare(a, b) > 0,
  '>=': (a, b) => compare(a, b) >= 0,
  in: (a, b) => contains(b, a),
  'not in': (a, b) => !contains(b, a),
}
