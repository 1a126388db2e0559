import { negate } from './arithmetic.ts'
import { fixed } from './formatting.ts'
import { strip } from './text.ts'
import {
  asText,
  type Builtin,
  Float,
  integer,
  isInteger,
  isNumber,
  isTrue,
  needInteger,
  needNumber,
  taking,
  type Value,
} from './values.ts'

/** A number as Python reads it from text, which may have whitespace round it and underscores between its digits. */
const numeral = (value: Value) => strip(asText(value) ?? '').replace(/(?<=\w)_(?=\w)/g, '')

function toFloat(value: Value): number | undefined {
  if (isNumber(value)) return needNumber(value)
  const text = numeral(value)
  if (/^[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/i.test(text)) return Number(text)
  if (/^[-+]?inf(?:inity)?$/i.test(text)) return text.startsWith('-') ? -Infinity : Infinity
  return /^[-+]?nan$/i.test(text) ? Number.NaN : undefined
}

function toInteger(value: Value, otherwise: Value = 0, base: Value = 10): Value {
  if (isInteger(value)) return integer(BigInt(value))
  const [text, radix] = [numeral(value), needInteger(base)]
  if (radix === 10 && /^[-+]?\d{1,4300}$/.test(text)) return integer(BigInt(text))
  const number = (radix === 10 ? undefined : Number.parseInt(text.replace(/^0[bo]/i, ''), radix)) ?? toFloat(value)
  return number !== undefined && Number.isFinite(number) ? integer(BigInt(Math.trunc(number))) : otherwise
}

function round(value: Value, precision: Value = 0, method: Value = 'common'): Value {
  const [number, places] = [needNumber(value), needInteger(precision)]
  if (method === 'ceil' || method === 'floor') return new Float(Math[method](number * 10 ** places) / 10 ** places)
  const rounded = places < 0 ? Number(fixed(number / 10 ** -places, 0)) * 10 ** -places : Number(fixed(number, places))
  return isInteger(value) ? rounded : new Float(rounded)
}

function filesizeformat(value: Value, binary?: Value): string {
  const [bytes, base] = [toFloat(value) ?? needNumber(value), isTrue(binary) ? 1024 : 1000]
  if (bytes < base) return bytes === 1 ? '1 Byte' : `${Math.trunc(bytes)} Bytes`
  let power = 1
  while (power < 8 && bytes >= base ** (power + 1)) power++
  const unit = isTrue(binary) ? `${' KMGTPEZY'[power]}iB` : `${' kMGTPEZY'[power]}B`
  return `${fixed(bytes / base ** power, 1)} ${unit}`
}

export const NUMBER_FILTERS: Record<string, Builtin> = {
  abs: (value) => (needNumber(value) < 0 ? negate(value) : value),
  filesizeformat: taking('binary', filesizeformat),
  float: taking('default', (value, otherwise = new Float(0)) => {
    const number = toFloat(value)
    return number === undefined ? otherwise : new Float(number)
  }),
  int: taking('default base', toInteger),
  round: taking('precision method', round),
}
