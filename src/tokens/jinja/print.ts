import { compare } from './compare.ts'
import { join, repeat } from './text.ts'
import { asText, Float, isInteger, kindOf, Markup, Namespace, passOver, Tuple, type Value, View } from './values.ts'

/** Python's `str`. */
export function str(value: Value): string {
  return asText(value) ?? (value === undefined ? '' : repr(value))
}

export function repr(value: Value): string {
  passOver(value)
  if (typeof value === 'string') return quote(value)
  if (typeof value === 'boolean') return value ? 'True' : 'False'
  if (value === null) return 'None'
  if (value === undefined) return 'Undefined'
  if (isInteger(value)) return String(value)
  if (value instanceof Float) return floatText(value.value)
  if (value instanceof Markup) return `Markup(${quote(value.text)})`
  if (value instanceof Namespace) return `<Namespace ${repr(value.attributes)}>`
  if (value instanceof Map) {
    const members = Array.from(value, ([key, item]) => `${repr(key)}: ${repr(item)}`)
    return `{${join(members, ', ')}}`
  }
  // Python prints an address here, which no model can have learned.
  if (!Array.isArray(value)) throw new TypeError(`${kindOf(value)} cannot be printed`)
  const items = join(value.map(repr), ', ')
  if (value instanceof Tuple) return value.length === 1 ? `(${items},)` : `(${items})`
  return value instanceof View ? `dict_${value.kind}([${items}])` : `[${items}]`
}

/** Python's `pprint`: keys are sorted, and a list or dict that passes 80 columns gets a line for each member. */
export function pretty(value: Value, column = 0, closers = 0): string {
  const flat = repr(sortedDeep(value))
  if (column + flat.length + closers <= 80 || !(Array.isArray(value) || value instanceof Map)) return flat
  const sorted = sortedDeep(value)
  const members = sorted instanceof Map ? [...sorted] : (sorted as Value[]).map((item) => [undefined, item])
  const lines = members.map(([key, item], at) => {
    const label = sorted instanceof Map ? `${repr(key)}: ` : ''
    return label + pretty(item, column + 1 + label.length, at === members.length - 1 ? closers + 1 : 1)
  })
  return flat.charAt(0) + join(lines, `,\n${repeat(' ', column + 1)}`) + flat.slice(-1)
}

function sortedDeep(value: Value): Value {
  passOver(value)
  if (Array.isArray(value) && !(value instanceof Tuple)) return value.map(sortedDeep)
  if (!(value instanceof Map)) return value
  return new Map([...value].sort(([a], [b]) => compare(a, b)).map(([key, item]) => [key, sortedDeep(item)]))
}

const SHORT_ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t', '\\': '\\\\' }
export const hex = (code: number, digits: number): string => code.toString(16).padStart(digits, '0')

export function escapeCharacter(char: string): string {
  const code = char.codePointAt(0) as number
  if (code < 0x100) return SHORT_ESCAPES[char] ?? `\\x${hex(code, 2)}`
  return code < 0x10000 ? `\\u${hex(code, 4)}` : `\\U${hex(code, 8)}`
}

function quote(text: string): string {
  const escaped = text.replace(/(?! )[\\\p{C}\p{Z}]/gu, escapeCharacter)
  return text.includes("'") && !text.includes('"') ? `"${escaped}"` : `'${escaped.replaceAll("'", "\\'")}'`
}

/** Python writes an exponent with two digits at least. */
export const exponential = (number: number, digits?: number): string =>
  number.toExponential(digits).replace(/(?<=e[+-])\d$/, '0$&')

function floatText(number: number): string {
  if (!Number.isFinite(number)) return Number.isNaN(number) ? 'nan' : number < 0 ? '-inf' : 'inf'
  if (number === 0) return Object.is(number, -0) ? '-0.0' : '0.0'
  const size = Math.abs(number)
  if (size < 1e-4 || size >= 1e16) return exponential(number)
  return Number.isInteger(number) ? `${number}.0` : String(number)
}

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', "'": '&#39;', '"': '&#34;' }

/** A value as HTML text, unless it is marked as that already. */
export function escapeHtml(value: Value): string {
  if (value instanceof Markup) return value.text
  return passOver(str(value).replace(/[&<>'"]/g, (char) => ENTITIES[char] as string))
}
