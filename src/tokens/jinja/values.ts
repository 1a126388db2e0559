import { Environment } from '@huggingface/jinja'
import { type Node, parseTree } from 'jsonc-parser'
import { checkLength, spend, spendOnText } from './budget.ts'

/** A value inside the interpreter. An integer that a double cannot hold has a bigint for its `value`. */
export interface Value {
  type: string
  value: unknown
  builtins: ReadonlyMap<string, Value>
  __bool__(): { value: boolean }
}

/** A number that Python would hold as a float, even if it is whole. */
export class Float {
  constructor(readonly value: number) {}
}

// The library exports none of its value classes, so each is taken from an instance.
const classOf = (sample: unknown) => new Environment().set('sample', sample).constructor as new (of?: unknown) => Value
const [Str, Int, Real, Bool, List, Dict, Callable, None, Undefined] = [
  classOf(''),
  classOf(0),
  classOf(0.5),
  classOf(true),
  classOf([]),
  classOf({}),
  classOf(() => {}),
  classOf(null),
  classOf(undefined),
]
const AnyValue = Object.getPrototypeOf(Str)

/** Turns data into an interpreter value. A `Map` is a dict that keeps the order of its keys. */
export function lift(data: unknown): Value {
  spend(1)
  if (typeof data === 'string') return new Str(spendOnText(data))
  if (typeof data === 'boolean') return new Bool(data)
  // From 1e21 on, JSON spells a whole number with an exponent, which Python reads as a float.
  if (typeof data === 'number') return Number.isInteger(data) && Math.abs(data) < 1e21 ? new Int(data) : new Real(data)
  if (typeof data === 'bigint') return new Int(data)
  if (typeof data === 'function') return new Callable((args: Value[]) => lift(data(...args.map((arg) => arg.value))))
  if (data === undefined) return new Undefined()
  if (data === null) return new None(null)
  if (data instanceof AnyValue) return data as Value
  if (data instanceof Float) return new Real(data.value)
  if (Array.isArray(data)) return new List(data.map(lift))
  const dict = new Map<unknown, Value>()
  if (data instanceof Map) for (const [key, item] of data) dict.set(key, lift(item))
  else for (const [key, item] of Object.entries(data)) if (item !== undefined) dict.set(key, lift(item))
  return new Dict(dict)
}

/** Pays for one pass over a value's characters or members, and gives it back. */
export function passOver(value: Value): Value {
  const data = value.value
  if (typeof data === 'string') spendOnText(data)
  else spend(Array.isArray(data) ? data.length : data instanceof Map ? data.size : 0)
  return value
}

/** Joins two values as text. JavaScript does not copy them for that, so it costs nothing by their length. */
export function concatenate(left: Value, right: Value): Value {
  const text = str(left) + str(right)
  checkLength(text.length)
  return new Str(text)
}

/** `texts.join(separator)`, unless that would be too long. */
export function join(texts: string[], separator: string): string {
  checkLength(texts.reduce((length, text) => length + text.length + separator.length, 0))
  return texts.join(separator)
}

/** Python's `text * times`. */
export function repeat(text: string, times: number): string {
  checkLength(text.length * times)
  return text.repeat(Math.max(0, times))
}

export const isTrue = (value?: Value): boolean => value?.__bool__().value ?? false
export const isUndefined = (value: Value): boolean => value.type === 'UndefinedValue'
export const asList = (value: Value) => (Array.isArray(value.value) ? (value.value as Value[]) : undefined)
export const asDict = (value: Value) =>
  value.type === 'ObjectValue' ? (value.value as Map<unknown, Value>) : undefined
export const isNumber = (value: Value): boolean => ['number', 'bigint', 'boolean'].includes(typeof value.value)

/** What a `for` loop over the value visits. */
export function itemsOf(value: Value): Value[] {
  if (isUndefined(value)) return []
  const items = asList(value) ?? asDict(value)?.keys() ?? (typeof value.value === 'string' ? value.value : undefined)
  if (items === undefined) throw new TypeError(`${repr(value)} is not iterable`)
  return Array.from<unknown, Value>(items, lift)
}

/** Python's `==`. */
export function equals(a: Value, b: Value): boolean {
  spend(1)
  if (typeof a.value === 'string' && typeof b.value === 'string' && a.value.length === b.value.length) passOver(a)
  if (isNumber(a) && isNumber(b) && typeof a.value !== typeof b.value) return Number(a.value) === Number(b.value)
  const [list, otherList, dict, otherDict] = [asList(a), asList(b), asDict(a), asDict(b)]
  const same = (item: Value, other?: Value) => other !== undefined && equals(item, other)
  if (list && otherList) return list.length === otherList.length && list.every((item, i) => same(item, otherList[i]))
  if (dict && otherDict) return dict.size === otherDict.size && [...dict].every(([k, v]) => same(v, otherDict.get(k)))
  return a.value === b.value
}

/** Python's order: numbers by size, and strings by code point, which is the order of their UTF-8. */
export function compare(a: unknown, b: unknown): number {
  if (typeof a !== 'string' || typeof b !== 'string') return Number(a) - Number(b)
  return Buffer.compare(Buffer.from(spendOnText(a)), Buffer.from(spendOnText(b)))
}

/** Python's `str`. */
export function str(value: Value): string {
  if (typeof value.value === 'string') return value.value
  return isUndefined(value) ? '' : repr(value)
}

function repr(value: Value): string {
  const data = passOver(value).value
  if (typeof data === 'string') return quote(data)
  if (typeof data === 'boolean') return data ? 'True' : 'False'
  if (value.type === 'NullValue') return 'None'
  if (value.type === 'IntegerValue') return String(data)
  if (value.type === 'FloatValue') return floatText(data as number)
  const items = asList(value)?.map(repr)
  if (items) return value.type === 'TupleValue' ? `(${join(items, ', ')})` : `[${join(items, ', ')}]`
  const dict = asDict(value)
  const members = dict && [...dict].map(([key, item]) => `${repr(lift(key))}: ${repr(item)}`)
  if (members) return `{${join(members, ', ')}}`
  throw new TypeError(`a ${value.type} cannot be printed`)
}

const SHORT_ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t', '\\': '\\\\', ' ': ' ' }
const hex = (code: number, digits: number) => code.toString(16).padStart(digits, '0')

function quote(text: string): string {
  const escaped = text.replace(/[\\\p{C}\p{Z}]/gu, (char) => {
    const code = char.codePointAt(0) as number
    if (code < 0x100) return SHORT_ESCAPES[char] ?? `\\x${hex(code, 2)}`
    return code < 0x10000 ? `\\u${hex(code, 4)}` : `\\U${hex(code, 8)}`
  })
  return text.includes("'") && !text.includes('"') ? `"${escaped}"` : `'${escaped.replaceAll("'", "\\'")}'`
}

function floatText(number: number): string {
  if (!Number.isFinite(number))
    return String(number)
      .slice(0, number < 0 ? 4 : 3)
      .toLowerCase()
  if (number === 0) return Object.is(number, -0) ? '-0.0' : '0.0'
  const size = Math.abs(number)
  if (size < 1e-4 || size >= 1e16) return number.toExponential().replace(/(?<=e[+-])\d$/, '0$&')
  return Number.isInteger(number) ? `${number}.0` : String(number)
}

/** The options of Python's `json.dumps`. */
export interface JsonStyle {
  ensureAscii?: boolean
  indent?: string
  separators?: string[]
  sortKeys?: boolean
}

/** Python's `json.dumps`. */
export function dumps(value: Value, style: JsonStyle = {}, newline = '\n'): string {
  const data = passOver(value).value
  if (typeof data === 'string') {
    const json = JSON.stringify(data)
    return style.ensureAscii ? json.replace(/[\x7f-\uffff]/g, (unit) => `\\u${hex(unit.charCodeAt(0), 4)}`) : json
  }
  if (value.type === 'NullValue') return 'null'
  if (value.type === 'FloatValue' && Number.isFinite(data)) return repr(value)
  if (isNumber(value)) return String(data)

  const [list, dict] = [asList(value), asDict(value)]
  if (!list && !dict) throw new TypeError(`a ${value.type} cannot be written as JSON`)
  const indented = style.indent !== undefined
  const [comma, colon] = style.separators ?? [indented ? ',' : ', ', ': ']
  const [outer, inner] = indented ? [newline, newline + style.indent] : ['', '']
  const entries = [...(dict ?? [])]
  if (style.sortKeys) entries.sort(([a], [b]) => compare(a, b))
  const members =
    list?.map((item) => dumps(item, style, inner)) ??
    entries.map(([key, item]) => dumps(lift(String(key)), style) + colon + dumps(item, style, inner))
  const body = members.length > 0 ? inner + spendOnText(join(members, comma + inner)) + outer : ''
  return list ? `[${body}]` : `{${body}}`
}

/** Python's `json.loads`. Unlike `JSON.parse` it keeps `1.0` a float, big integers whole, and keys in order. */
export function loads(json: string): unknown {
  JSON.parse(json) // The tree's parser forgives bad syntax.
  const read = ({ type, value, children = [], offset, length }: Node): unknown => {
    if (type === 'object') return new Map(children.map(read) as [string, unknown][])
    if (type === 'array' || type === 'property') return children.map(read)
    if (type !== 'number') return value
    const text = json.slice(offset, offset + length)
    if (/[.e]/i.test(text)) return new Float(value)
    return Number.isSafeInteger(value) ? value : BigInt(text)
  }
  return read(parseTree(json) as Node)
}
