/** Looks over the bytes of a JSON text, before the cost of parsing it is taken on. */

const [QUOTE, BACKSLASH, COMMA, COLON, BRACKET, BRACE, SPACE] = /* @__PURE__ */ Array.from('"\\,:[{ ', (mark) =>
  mark.charCodeAt(0),
) as [number, number, number, number, number, number, number]

/** A shorter text is not worth reading apart. */
const LONG_TEXT = 1024
/** A search costs more than a loop over this many bytes, so without one a body full of quotes would be a stall. */
const NEAR = 16

/** What a JSON text holds, if it is valid. */
export interface Outline {
  /** About how many values. Parsed, each takes far more room than the few bytes that spell it. */
  values: number
  /** Where the long strings are that are not keys, with their quotes. */
  texts: [start: number, end: number][]
}

export function outlineOf(bytes: Uint8Array): Outline {
  const texts: Outline['texts'] = []
  let values = 0
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at]
    if (byte === COMMA || byte === BRACKET || byte === BRACE) values++
    else if (byte === QUOTE) {
      const start = at
      at = closingQuote(bytes, start + 1)
      if (at - start > LONG_TEXT && !isBeforeColon(bytes, at + 1)) texts.push([start, at + 1])
    }
  }
  return { values, texts }
}

function isBeforeColon(bytes: Uint8Array, start: number): boolean {
  let at = start
  while ((bytes[at] as number) <= SPACE) at++
  return bytes[at] === COLON
}

function closingQuote(bytes: Uint8Array, start: number): number {
  for (let at = start; at < bytes.length; ) {
    for (const near = Math.min(at + NEAR, bytes.length); at < near; at++) {
      if (bytes[at] === QUOTE) return at
      if (bytes[at] === BACKSLASH) at++
    }
    const quote = bytes.indexOf(QUOTE, at)
    if (quote < 0) break
    let escapes = 0
    while (bytes[quote - escapes - 1] === BACKSLASH) escapes++
    if (escapes % 2 === 0) return quote
    at = quote + 1
  }
  return bytes.length
}
