import { checkLength, spend } from './budget.ts'
import { interpolate } from './formatting.ts'
import { escapeHtml, str } from './print.ts'
import { repeat } from './text.ts'
import {
  asText,
  Float,
  integer,
  isInteger,
  isNumber,
  kindOf,
  Markup,
  needInteger,
  needNumber,
  passOver,
  Tuple,
  tuple,
  type Value,
} from './values.ts'

/** About the 4,300 digits that Python will print. */
const MAX_BITS = 14_000
const TOO_LARGE = 1n << BigInt(MAX_BITS)

/** Python's remainder has the sign of the divisor. */
const modulo = (a: number, b: number) => (a % b !== 0 && a < 0 !== b < 0 ? (a % b) + b : a % b)
const exactModulo = (a: bigint, b: bigint) => ((a % b) + b) % b

/** Each operator on doubles and, if it keeps integers whole, on integers of any size. */
const ON_NUMBERS: Record<string, [(a: number, b: number) => number, ((a: bigint, b: bigint) => bigint)?]> = {
  '+': [(a, b) => a + b, (a, b) => a + b],
  '-': [(a, b) => a - b, (a, b) => a - b],
  '*': [(a, b) => a * b, (a, b) => a * b],
  '/': [(a, b) => a / b],
  '//': [(a, b) => Math.round((a - modulo(a, b)) / b), (a, b) => (a - exactModulo(a, b)) / b],
  '%': [modulo, exactModulo],
  '**': [(a, b) => a ** b, (a, b) => (Math.log2(Math.abs(Number(a))) * Number(b) > MAX_BITS ? TOO_LARGE : a ** b)],
}

/** Applies a binary operator as Python does. */
export function calculate(operator: string, left: Value, right: Value): Value {
  if (operator === '~') return concatenate(str(left), str(right))
  if (isNumber(left) && isNumber(right)) return onNumbers(operator, left, right)
  const text = asText(left)
  if (operator === '+' && typeof left === 'string' && typeof right === 'string') return concatenate(left, right)
  if (operator === '+' && text !== undefined && asText(right) !== undefined)
    return new Markup(concatenate(escapeHtml(left), escapeHtml(right)))
  if (operator === '+' && Array.isArray(left) && Array.isArray(right))
    return like(left, [...passOver(left), ...passOver(right)])
  if (operator === '%' && text !== undefined) return interpolate(text, right)
  if (operator === '*' && isInteger(left) && !isInteger(right)) return calculate(operator, right, left)
  if (operator === '*' && text !== undefined) return passOver(repeat(text, needInteger(right)))
  if (operator === '*' && Array.isArray(left)) {
    const length = left.length * Math.max(0, needInteger(right))
    spend(length)
    const items = Array.from({ length }, (_, at) => left[at % left.length])
    return like(left, items)
  }
  throw new TypeError(`"${operator}" cannot join ${kindOf(left)} and ${kindOf(right)}`)
}

export const negate = (value: Value): Value => onNumbers('*', -1, value)

/** The items as a tuple, if the model is one. */
export const like = (model: Value[], items: Value[]): Value[] => (model instanceof Tuple ? tuple(items) : items)

/** JavaScript does not copy the texts for this, so it costs nothing by their length. */
function concatenate(left: string, right: string): string {
  checkLength(left.length + right.length)
  return left + right
}

function onNumbers(operator: string, left: Value, right: Value): Value {
  const [roughly, exactly] = ON_NUMBERS[operator] as (typeof ON_NUMBERS)[string]
  const [a, b] = [needNumber(left), needNumber(right)]
  if (b === 0 && (operator === '/' || operator === '//' || operator === '%')) throw new RangeError('division by zero')
  const result = roughly(a, b)
  if (!exactly || !isInteger(left) || !isInteger(right) || (operator === '**' && b < 0)) return new Float(result)
  // Adding 0 turns -0, which no integer is, into 0.
  if (Number.isSafeInteger(result) && Number.isSafeInteger(a) && Number.isSafeInteger(b)) return result + 0
  const exact = exactly(BigInt(left), BigInt(right))
  if (exact >= TOO_LARGE || exact <= -TOO_LARGE) throw new RangeError(`an integer may have ${MAX_BITS} bits at most`)
  spend(exact.toString(16).length)
  return integer(exact)
}
