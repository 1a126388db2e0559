// V8 keeps strings in many layouts. Where more than four pass through one `text.length` or `text.charCodeAt`, as they
// soon do in a parser, each use becomes a slow lookup. These forms look nothing up, and make hot loops 1.3 to 2 times as fast.
// The hottest files copy them into constants, which V8 inlines without the check that an import needs.
const { charCodeAt, indexOf, slice } = String.prototype

export function lengthOf(text: string): number {
  // biome-ignore lint/style/useTemplate: this is what tells the compiler that it has a string
  return ('' + text).length
}

export const codeAt: (text: string, at: number) => number = Function.prototype.call.bind(charCodeAt)
export const find: (text: string, part: string, from: number) => number = Function.prototype.call.bind(indexOf)

/** Where `part` next stands, or else the text's length. */
export function findOrEnd(text: string, part: string, from: number): number {
  const at = find(text, part, from)
  return at < 0 ? lengthOf(text) : at
}

/** `trim`, without the call where there is plainly nothing to do. */
export function trim(text: string): string {
  const length = lengthOf(text)
  return length > 0 && isInk(codeAt(text, 0)) && isInk(codeAt(text, length - 1)) ? text : text.trim()
}

const isInk = (code: number): boolean => code > 0x20 && code < 0x7f

export function sliceOf(text: string, from: number, to: number): string {
  return from === to ? '' : from === 0 && to === lengthOf(text) ? text : slice.call(text, from, to)
}

/** Where a sticky RegExp that may match nothing gets to from `from`. */
export function endOfRun(run: RegExp, text: string, from: number): number {
  run.lastIndex = from
  run.test(text)
  return run.lastIndex
}

export function isLineBreak(code: number): boolean {
  return code === 0x0a || code === 0x0d
}

export function isSpace(code: number): boolean {
  return code === 0x20 || code === 0x09 || isLineBreak(code)
}

export function isSurrogate(code: number): boolean {
  return (code & 0xf800) === 0xd800
}

/** Whether this is the first half of a surrogate pair. */
export function isHalf(code: number): boolean {
  return (code & 0xfc00) === 0xd800
}

/** The first place from `from` on that is not whitespace. */
export function skipSpace(text: string, from: number): number {
  let at = from
  while (at < lengthOf(text) && isSpace(codeAt(text, at))) at++
  return at
}

/** Where the line breaks begin that stand just before `end`. */
export function beforeLineBreaks(text: string, end: number): number {
  let at = end
  while (at > 0 && isLineBreak(codeAt(text, at - 1))) at--
  return at
}

/** The longest of the names that a word begins with. */
export function longestPrefix(word: string, names: readonly string[]): string | undefined {
  return names.filter((name) => word.startsWith(name)).sort((a, b) => b.length - a.length)[0]
}
