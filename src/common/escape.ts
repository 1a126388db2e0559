import * as strings from './strings.ts'

const { sliceOf, codeAt, isSurrogate, lengthOf } = strings

export const QUOTE = 0x22
export const BACKSLASH = 0x5c

/** Up to this length, a loop finds what to escape sooner than a RegExp does. */
const SHORT_TEXT = 16
/** `JSON.stringify` is slow to start, but wins on a text that is longer or has more to escape than this. */
const LONG_TEXT = 256
const MANY_ESCAPES = 8

// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what a JSON string must not hold
const SPECIAL = /["\\\0-\x1f\ud800-\udfff]/g

const ESCAPES = Array.from({ length: BACKSLASH + 1 }, (_, code) =>
  JSON.stringify(String.fromCharCode(code)).slice(1, -1),
)

/** The text as it stands between the quotes of a JSON string. */
export function escapeJson(text: string): string {
  const length = lengthOf(text)
  let escaped = ''
  let copied = 0
  for (let escapes = 0; length <= LONG_TEXT && escapes < MANY_ESCAPES; escapes++) {
    const at = nextSpecial(text, copied, length)
    if (at === length) return copied === 0 ? text : escaped + sliceOf(text, copied, length)
    const code = codeAt(text, at)
    if (isSurrogate(code)) break
    escaped += sliceOf(text, copied, at) + ESCAPES[code]
    copied = at + 1
  }
  return escaped + JSON.stringify(sliceOf(text, copied, length)).slice(1, -1)
}

function nextSpecial(text: string, from: number, length: number): number {
  if (length - from > SHORT_TEXT) {
    SPECIAL.lastIndex = from
    return SPECIAL.test(text) ? SPECIAL.lastIndex - 1 : length
  }
  let at = from
  for (; at < length; at++) {
    const code = codeAt(text, at)
    if (needsEscape(code) || isSurrogate(code)) break
  }
  return at
}

/** The characters that a JSON string cannot hold as they are. */
export function needsEscape(code: number): boolean {
  return code < 0x20 || code === QUOTE || code === BACKSLASH
}
