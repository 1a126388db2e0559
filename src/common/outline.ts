/** Looks over the bytes of a JSON text, before the cost of parsing it is taken on. */

const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = /* @__PURE__ */ Array.from(
  '"\\,[]{}',
  (mark) => mark.charCodeAt(0),
)
/** A smaller item is not worth handling by itself. */
const LARGE_ITEM = 2048
/** A search is slower than a loop over this many bytes. */
const NEAR = 16

/** What a JSON text holds, if it is valid. */
export interface Outline {
  /** About how many values. Parsed, each takes far more room than the few bytes that spell it. */
  values: number
  /** Where the large objects are that stand in the lists of the outermost object, such as a request's messages. */
  items: [start: number, end: number][]
}

export function outlineOf(bytes: Uint8Array): Outline {
  const items: Outline['items'] = []
  /** Where the three outermost values that are open began. */
  const starts = [0, 0, 0]
  const isItem = () => starts.every((start, depth) => bytes[start] === (depth === 1 ? OPEN_LIST : OPEN_OBJECT))
  let values = 0
  for (let at = 0, depth = 0; at < bytes.length; at++) {
    const byte = bytes[at]
    if (byte === QUOTE) at = closingQuote(bytes, at + 1)
    else if (byte === COMMA) values++
    else if (byte === OPEN_LIST || byte === OPEN_OBJECT) {
      values++
      if (depth < starts.length) starts[depth] = at
      depth++
    } else if ((byte === CLOSE_LIST || byte === CLOSE_OBJECT) && depth > 0 && --depth === 2) {
      const start = starts[depth] as number
      if (at - start >= LARGE_ITEM && isItem()) items.push([start, at + 1])
    }
  }
  return { values, items }
}

function closingQuote(bytes: Uint8Array, start: number): number {
  for (let at = start; at < bytes.length; ) {
    for (const near = Math.min(at + NEAR, bytes.length); at < near; at++) {
      if (bytes[at] === QUOTE) return at
      if (bytes[at] === BACKSLASH) at++
    }
    const quote = bytes.indexOf(QUOTE as number, at)
    if (quote < 0) break
    let escapes = 0
    while (bytes[quote - escapes - 1] === BACKSLASH) escapes++
    if (escapes % 2 === 0) return quote
    at = quote + 1
  }
  return bytes.length
}
