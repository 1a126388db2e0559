import { type Node, parseTree } from 'jsonc-parser'
import { spendOnText } from './budget.ts'
import { compare } from './compare.ts'
import { hex, repr } from './print.ts'
import { join } from './text.ts'
import { asText, Float, isInteger, itemsOf, kindOf, Lazy, passOver, type Value } from './values.ts'

/** The options of Python's `json.dumps`. */
export interface JsonStyle {
  ensureAscii?: boolean
  indent?: string
  separators?: string[]
  sortKeys?: boolean
}

/** Python's `json.dumps`. */
export function dumps(value: Value, style: JsonStyle = {}, newline = '\n'): string {
  const text = asText(passOver(value))
  if (text !== undefined) {
    const json = JSON.stringify(text)
    return style.ensureAscii ? json.replace(/[\x7f-\uffff]/g, (unit) => `\\u${hex(unit.charCodeAt(0), 4)}`) : json
  }
  if (value === null || isInteger(value)) return String(value)
  // Python refuses, but templates that were written for llama.cpp do this.
  if (value instanceof Lazy) return dumps(itemsOf(value), style, newline)
  if (value instanceof Float) return Number.isFinite(value.value) ? repr(value) : String(value.value)
  if (!Array.isArray(value) && !(value instanceof Map))
    throw new TypeError(`${kindOf(value)} cannot be written as JSON`)

  const indented = style.indent !== undefined
  const [comma, colon] = style.separators ?? [indented ? ',' : ', ', ': ']
  const [outer, inner] = indented ? [newline, newline + style.indent] : ['', '']
  const enclose = (members: string[]) =>
    members.length > 0 ? inner + spendOnText(join(members, comma + inner)) + outer : ''
  if (Array.isArray(value)) return `[${enclose(value.map((item) => dumps(item, style, inner)))}]`
  const entries = style.sortKeys ? [...value].sort(([a], [b]) => compare(a, b)) : [...value]
  const member = ([key, item]: Value[]) => dumps(asText(key) ?? dumps(key), style) + colon + dumps(item, style, inner)
  return `{${enclose(entries.map(member))}}`
}

/** Python's `json.loads`. Unlike `JSON.parse` it keeps `1.0` a float, big integers whole, and keys in order. */
export function loads(json: string): Value {
  JSON.parse(json) // The tree's parser forgives bad syntax.
  const read = ({ type, value, children = [], offset, length }: Node): Value => {
    if (type === 'object') return new Map(children.map(read) as [string, Value][])
    if (type === 'array' || type === 'property') return children.map(read)
    if (type !== 'number') return value
    const text = json.slice(offset, offset + length)
    if (/[.e]/i.test(text)) return new Float(value)
    return Number.isSafeInteger(value) ? value : BigInt(text)
  }
  return read(parseTree(json) as Node)
}
