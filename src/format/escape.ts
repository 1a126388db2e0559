import * as strings from './strings.ts'

const { between, codeAt, isSurrogate, lengthOf } = strings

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
  for (; at < lengthOf(text) && lengthOf(text) <= SHORT_TEXT; at++) {
    const code = codeAt(text, at)
    if (isSurrogate(code)) break
    if (!needsEscape(code)) continue
    escaped += between(text, copied, at) + ESCAPES[code]
    copied = at + 1
  }
  if (at < lengthOf(text)) return JSON.stringify(text).slice(1, -1)
  return copied === 0 ? text : escaped + between(text, copied, at)
}

/** The characters that a JSON string cannot hold as they are. */
export function needsEscape(code: number): boolean {
  return code < 0x20 || code === QUOTE || code === BACKSLASH
}
