/** Escapes, classes, counts, anchors and the openings of groups, so that each is judged in its own place. */
const TOKEN = /\\u\{|\\u[\da-f]{4}|\\x[\da-f]{2}|\\.|\[(?:\\.|[^\]\\])*\]|\{\d+(?:,\d*)?\}|\(\?.|[{^$]/gis
/** Backreferences, boundaries, other dialects' escapes, lookaround, flags, an empty class, a bare brace, a huge count. */
const UNSUPPORTED = /^(?:\\[1-9bBkpPAZzGhHQERKXxu]|\(\?[^:]|\[\^?\]|\{|\{.*\d{7}.*)$/s
/** In a class: Unicode's and POSIX's classes, and a range that ends in a class. */
const UNSUPPORTED_IN_CLASS = /\\[pP]\{|\[:[a-z]{4,6}:\]|[^[^\\]-\\[dDwWsS]/
/** No pattern that people write is longer, and a longer one may be slow to check. */
const MAX_LENGTH = 10_000

const PADDING = '(?:.*)'

/** Whether xgrammar compiles a pattern, and reads it as JSON Schema does. */
export function isCompilable(pattern: string): boolean {
  if (pattern === '' || pattern.length > MAX_LENGTH) return false
  try {
    RegExp(pattern)
  } catch {
    return false
  }
  const isUnsupported = (token: string): boolean =>
    UNSUPPORTED.test(token) || (token.startsWith('[') && UNSUPPORTED_IN_CLASS.test(token))
  return !pattern.match(TOKEN)?.some(isUnsupported)
}

/** Whether a pattern asks for no more than some text, as `\S` and `^.+$` do. */
export function allowsAnyText(pattern: string): boolean {
  const rest = pattern.replace(/(?:\.|\[\\s\\S\]|\[\\S\\s\])[*+]/g, '')
  return pattern === '\\S' || (rest !== pattern && /^\^?(?:\\S)?\$?$/.test(rest))
}

/** In JSON Schema a pattern may match anywhere, so `^https://` is a prefix. In xgrammar it must match all of the string. */
export function withPadding(pattern: string): string {
  const tokens: string[] = pattern.match(TOKEN) ?? []
  const [starts, ends] = [tokens.includes('^'), tokens.includes('$')]
  if (starts && ends) return pattern
  const core = pattern.slice(pattern.startsWith('^') ? 1 : 0, ends && pattern.endsWith('$') ? -1 : undefined)
  return `${starts ? '' : PADDING}(?:${core})${ends ? '' : PADDING}`
}

/** Undoes `withPadding`, for a string whose free text must stop at a marker. */
export function withoutPadding(pattern: string): { core: string; before: boolean; after: boolean } {
  const [before, after] = [pattern.startsWith(`${PADDING}(?:`), pattern.endsWith(`)${PADDING}`)]
  return { core: pattern.slice(before ? PADDING.length : 0, after ? -PADDING.length : undefined), before, after }
}

/** One character of some kind, and how often it comes. */
const RUN = /(\\u[\da-fA-F]{4}|\\x[\da-fA-F]{2}|\\.|\[(?:\\.|[^\]\\])*\]|[^\\[(){|*+?^$])([*+?]|\{\d+(?:,\d*)?\})?/gsy
const SIGNS: Record<string, string> = { '*': '{0,}', '+': '{1,}', '?': '{0,1}' }

/**
 * A pattern that also keeps a string's length, which xgrammar ignores beside one. It can be had for an anchored
 * row of characters in which only one count varies, such as `^[a-z][a-z0-9-]*$`.
 */
export function withLength(pattern: string, shortest = 0, longest = Number.POSITIVE_INFINITY): string | undefined {
  const row = /^\^(.*)\$$/s.exec(pattern)?.[1] ?? ''
  const runs = [...row.matchAll(RUN)].map(([text, character, count = '{1}']) => {
    const [least, most = least] = (SIGNS[count] ?? count).slice(1, -1).split(',')
    return { text, character, least: Number(least), most: most ? Number(most) : Number.POSITIVE_INFINITY }
  })
  const [varying = runs[0], another] = runs.filter(({ least, most }) => least !== most)
  if (!varying || another || runs.map(({ text }) => text).join('') !== row) return undefined
  const others = runs.reduce((sum, { least }) => sum + least, -varying.least)
  const [least, most] = [Math.max(varying.least, shortest - others), Math.min(varying.most, longest - others)]
  if (least > most || most === 0) return undefined
  if (least === varying.least && most === varying.most) return pattern
  varying.text = `${varying.character}{${least},${Number.isFinite(most) ? most : ''}}`
  return `^${runs.map(({ text }) => text).join('')}$`
}
