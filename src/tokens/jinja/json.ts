import { type Node, parseTree } from 'jsonc-parser'
import { checkLength, spend, spendOnText } from './budget.ts'
import { compare } from './compare.ts'
import { hex, repr } from './print.ts'
import { asText, Float, isInteger, itemsOf, kindOf, Lazy, lift, type Value } from './values.ts'

/** The options of Python's `json.dumps`. */
export interface JsonStyle {
  ensureAscii?: boolean
  indent?: string
  separators?: string[]
  sortKeys?: boolean
}

/** Python's `json.dumps`. */
export function dumps(whole: Value, { ensureAscii, indent, separators, sortKeys }: JsonStyle = {}): string {
  const [comma, colon] = separators ?? [indent === undefined ? ', ' : ',', ': ']
  let json = ''

  function write(text: string): void {
    json += spendOnText(text)
    checkLength(json.length)
  }

  /** `newline` is empty unless there is an indent. */
  function writeValue(value: Value, newline: string): void {
    spend(1)
    // Python refuses a `Lazy`, but templates that were written for llama.cpp give one.
    if (value instanceof Map || Array.isArray(value) || value instanceof Lazy) writeMembers(value, newline)
    else write(scalar(value, ensureAscii))
  }

  function writeMembers(value: Value, newline: string): void {
    const isDict = value instanceof Map
    const inner = newline && newline + indent
    const members = isDict && sortKeys ? itemsOf(value).sort(compare) : isDict ? value.keys() : itemsOf(value)
    write(isDict ? '{' : '[')
    let isEmpty = true
    for (const member of members) {
      const before = isEmpty ? inner : comma + inner
      write(isDict ? before + scalar(asText(member) ?? dumps(member), ensureAscii) + colon : before)
      writeValue(isDict ? value.get(member) : member, inner)
      isEmpty = false
    }
    write((isEmpty ? '' : newline) + (isDict ? '}' : ']'))
  }

  writeValue(whole, indent === undefined ? '' : '\n')
  return json
}

/** Most texts are keys and other words, for which to call `JSON.stringify` costs more than to look. */
const PLAIN = /^[ !#-[\]-~]*$/

function scalar(value: Value, ensureAscii: boolean | undefined): string {
  const text = asText(value)
  if (text !== undefined) {
    if (PLAIN.test(text)) return `"${text}"`
    const json = JSON.stringify(text)
    return ensureAscii ? json.replace(/[\x7f-\uffff]/g, (unit) => `\\u${hex(unit.charCodeAt(0), 4)}`) : json
  }
  if (value === null || isInteger(value)) return String(value)
  if (value instanceof Float) return Number.isFinite(value.value) ? repr(value) : String(value.value)
  throw new TypeError(`${kindOf(value)} cannot be written as JSON`)
}

/** A float, a long integer, or a key that ends in a digit, however it is spelled. */
const MAY_BE_MISREAD = /\d(?:[.eE]|\d{15}|"\s*:)/

/** Python's `json.loads`. Unlike `JSON.parse` it keeps `1.0` a float, big integers whole, and keys in order. */
export function loads(json: string): Value {
  // This comes first in any case, since the tree's parser forgives bad syntax.
  const data = JSON.parse(json)
  if (!MAY_BE_MISREAD.test(json)) return lift(data)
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
