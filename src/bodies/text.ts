import { isObject } from '../common/index.ts'
import type { CallSink } from './body.ts'

/** Adds a key to those of an object, and reports one that is there already. */
export function noteKey(call: CallSink, keys: Set<string>, key: string, opener: string): void {
  const { size } = keys
  if (keys.add(key).size === size) call.mended(`The argument "${key}" is given twice.`, call.causeOf(opener, key))
}

/** How a language writes values. */
export interface Notation {
  comma: string
  colon: string
  key(key: string): string
  scalar(value: unknown): string
}

/** JSON as Python's `json.dumps` writes it, and so most chat templates. */
export const SPACED_JSON: Notation = { comma: ', ', colon: ': ', key: JSON.stringify, scalar: JSON.stringify }
export const COMPACT_JSON: Notation = { ...SPACED_JSON, comma: ',', colon: ':' }

export function notate(value: unknown, notation: Notation): string {
  const { comma, colon } = notation
  if (Array.isArray(value)) return `[${value.map((item) => notate(item, notation)).join(comma)}]`
  if (!isObject(value)) return typeof value === 'bigint' ? String(value) : notation.scalar(value)
  const members = Object.entries(value).map(([key, item]) => notation.key(key) + colon + notate(item, notation))
  return `{${members.join(comma)}}`
}
