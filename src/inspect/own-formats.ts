/** A user's format that holds a function is no JSON, so it reaches the page as a script. */
import { runInNewContext } from 'node:vm'
import { parse } from '../catalog/index.ts'
import type { Format, FormatDeclaration } from '../format/index.ts'
import type { Case } from '../transcripts/case.ts'

/** The format as an expression, if that reads the turns as the format does. It does not if it needs more of its module. */
export function portableSource(format: Format, turns: readonly Case[]): string | undefined {
  // The page sends no requests, and shows no minted ids.
  const { markers, request, callId, ...declaration } = format
  try {
    const source = sourceOf({ ...declaration, callId: typeof callId === 'string' ? callId : undefined })
    const copy: FormatDeclaration = runInNewContext(`(${source})`)
    return turns.every((turn) => readingOf(turn, copy) === readingOf(turn, format)) ? source : undefined
  } catch {
    return undefined
  }
}

function readingOf({ text, options, finishReason }: Case, format: FormatDeclaration): string {
  const message = parse(text, { ...options, format, finishReason })
  return JSON.stringify(message, (key, value) => (key === 'id' ? undefined : value))
}

function sourceOf(value: unknown): string {
  if (typeof value === 'function') return expressionOf(String(value))
  if (typeof value !== 'object' || value === null) return String(JSON.stringify(value))
  if (Array.isArray(value)) return `[${value.map(sourceOf)}]`
  return `{${Object.entries(value).map(([key, member]) => `${JSON.stringify(key)}:${sourceOf(member)}`)}}`
}

/** A method's text, `route(header) {…}`, is no expression by itself. */
function expressionOf(source: string): string {
  return /^(?!function\b)[\w$]+\s*\(/.test(source) ? `Object.values({${source}})[0]` : source
}
