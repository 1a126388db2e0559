import type { CallSink } from '../format/index.ts'

export const QUOTE = 0x22
export const BACKSLASH = 0x5c

/** Up to this length, a loop escapes text sooner than `JSON.stringify` does. */
const SHORT_TEXT = 24

const ESCAPES = Array.from({ length: BACKSLASH + 1 }, (_, code) =>
  JSON.stringify(String.fromCharCode(code)).slice(1, -1),
)

/** The text as it stands between the quotes of a JSON string. */
export function escapeJson(text: string): string {
  let escaped = ''
  let copied = 0
  let at = 0
  for (; at < text.length && text.length <= SHORT_TEXT; at++) {
    const code = text.charCodeAt(at)
    if ((code & 0xf800) === 0xd800) break
    if (code >= 0x20 && code !== QUOTE && code !== BACKSLASH) continue
    escaped += text.slice(copied, at) + ESCAPES[code]
    copied = at + 1
  }
  if (at < text.length) return JSON.stringify(text).slice(1, -1)
  return copied === 0 ? text : escaped + text.slice(copied)
}

export function isSpace(code: number): boolean {
  return code === 0x20 || code === 0x0a || code === 0x0d || code === 0x09
}

/** The first place from `from` on that is not whitespace. */
export function skipSpace(text: string, from: number): number {
  let at = from
  while (at < text.length && isSpace(text.charCodeAt(at))) at++
  return at
}

/** Quotes text that has no place in the arguments, so that it does not vanish. */
export function reportSkipped(call: CallSink, text: string): void {
  if (text.trim() !== '') call.report('skipped-text', `Skipped text inside a call: ${text.trim()}`)
}

/** The value that a JSON text stands for, or `undefined` if it is not valid. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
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
