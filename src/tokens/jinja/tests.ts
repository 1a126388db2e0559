import { calculate } from './arithmetic.ts'
import { COMPARISONS, equals } from './compare.ts'
import { str } from './print.ts'
import { isLower, isUpper } from './text.ts'
import {
  asText,
  type Builtin,
  Float,
  isInteger,
  isNumber,
  Lazy,
  Markup,
  passOver,
  table,
  type Value,
  View,
} from './values.ts'

const leaves = (value: Value, divisor: Value, remainder: number) => equals(calculate('%', value, divisor), remainder)
const isCollection = (value: Value) =>
  value === undefined || asText(value) !== undefined || Array.isArray(value) || value instanceof Map

const COMPARISON_NAMES = {
  '==': ['eq', 'equalto'],
  '!=': ['ne'],
  '<': ['lt', 'lessthan'],
  '<=': ['le'],
  '>': ['gt', 'greaterthan'],
  '>=': ['ge'],
  in: [],
}
const comparisons = Object.entries(COMPARISON_NAMES).flatMap(([operator, names]) =>
  [operator, ...names].map((name): [string, Builtin] => [name, (a, [b]) => COMPARISONS[operator]?.(a, b)]),
)

/** Jinja2's tests, but for `filter` and `test`, which ask about the tables. */
export const VALUE_TESTS = table<Builtin>({
  ...Object.fromEntries(comparisons),
  boolean: (value) => typeof value === 'boolean',
  callable: (value) => typeof value === 'function' || value === undefined,
  defined: (value) => value !== undefined,
  divisibleby: (value, [divisor]) => leaves(value, divisor, 0),
  escaped: (value) => value instanceof Markup,
  even: (value) => leaves(value, 2, 0),
  false: (value) => value === false,
  float: (value) => value instanceof Float,
  integer: (value) => isInteger(value) && typeof value !== 'boolean',
  iterable: (value) => isCollection(value) || value instanceof Lazy,
  lower: (value) => isLower(passOver(str(value))),
  mapping: (value) => value instanceof Map,
  none: (value) => value === null,
  number: isNumber,
  odd: (value) => leaves(value, 2, 1),
  sameas: (value, [other]) => value !== undefined && passOver(value) === other,
  sequence: (value) => isCollection(value) && !(value instanceof View),
  string: (value) => asText(value) !== undefined,
  true: (value) => value === true,
  undefined: (value) => value === undefined,
  upper: (value) => isUpper(passOver(str(value))),
})
