import { MAX_RANGE } from './budget.ts'
import {
  asDict,
  asList,
  compare,
  dumps,
  equals,
  isNumber,
  isTrue,
  isUndefined,
  itemsOf,
  join,
  lift,
  repeat,
  str,
  type Value,
} from './values.ts'

// Only what @huggingface/jinja lacks, or does differently from Jinja2, is defined here.

/** The arguments of a filter or method. */
export interface Arguments {
  positional: Value[]
  named: Map<string, Value>
}
type Builtin = (self: Value, args: Arguments) => unknown

/** An argument by its position or name. `None` counts as not given. */
function argument(args: Arguments, position: number, name = ''): Value | undefined {
  const value = args.positional[position] ?? args.named.get(name)
  return value?.type === 'NullValue' ? undefined : value
}

const PYTHON_SPACE = '\t\n\v\f\r\x1c\x1d\x1e\x1f \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000'.concat(
  String.fromCharCode(...Array.from({ length: 11 }, (_, i) => 0x2000 + i)),
)

function stripping(left: boolean, right: boolean): Builtin {
  return (self, args) => {
    const text = str(self)
    const chars = str(argument(args, 0, 'chars') ?? lift(PYTHON_SPACE))
    let [start, end] = [0, text.length]
    while (left && start < end && chars.includes(text.charAt(start))) start++
    while (right && start < end && chars.includes(text.charAt(end - 1))) end--
    return text.slice(start, end)
  }
}

function capitalize(self: Value): string {
  const [first = '', ...rest] = str(self)
  return first.toUpperCase() + rest.join('').toLowerCase()
}

function pairsOf(self: Value): [unknown, Value][] {
  const dict = isUndefined(self) ? [] : asDict(self)
  if (!dict) throw new TypeError('only a mapping has items')
  return [...dict]
}

function dictsort(self: Value, args: Arguments): unknown {
  const byValue = argument(args, 1, 'by')?.value === 'value'
  const keepsCase = isTrue(argument(args, 0, 'case_sensitive'))
  const direction = isTrue(argument(args, 2, 'reverse')) ? -1 : 1
  const rank = ([key, item]: [unknown, Value]) => {
    const data = byValue ? item.value : key
    return typeof data === 'string' && !keepsCase ? data.toLowerCase() : data
  }
  return pairsOf(self).sort((a, b) => direction * compare(rank(a), rank(b)))
}

/** As transformers defines it, in place of Jinja2's own. */
function tojson(self: Value, args: Arguments): string {
  const indent = argument(args, 1, 'indent')
  const separators = argument(args, 2, 'separators')
  return dumps(self, {
    ensureAscii: isTrue(argument(args, 0, 'ensure_ascii')),
    indent: indent && (isNumber(indent) ? repeat(' ', Number(indent.value)) : str(indent)),
    separators: separators && itemsOf(separators).map(str),
    sortKeys: isTrue(argument(args, 3, 'sort_keys')),
  })
}

/** Here so that the result's length is known before it is made, as for `indent`. */
function replace(self: Value, args: Arguments): string {
  const [old, replacement] = [argument(args, 0, 'old'), argument(args, 1, 'new')]
  if (!old || !replacement) throw new TypeError('replace needs the old text and the new')
  const [from, to] = [str(old), str(replacement)]
  const pieces = from === '' ? ['', ...str(self), ''] : str(self).split(from)
  const count = Number(argument(args, 2, 'count')?.value ?? -1)
  if (count >= 0 && count < pieces.length) pieces.push(pieces.splice(count).join(from))
  return join(pieces, to)
}

function indent(self: Value, args: Arguments): string {
  const width = argument(args, 0, 'width') ?? lift(4)
  const margin = isNumber(width) ? repeat(' ', Number(width.value)) : str(width)
  const [first, blank] = [isTrue(argument(args, 1, 'first')), isTrue(argument(args, 2, 'blank'))]
  const lines = str(self).split('\n')
  const indented = lines.map((line, at) => ((at === 0 ? first : blank || line !== '') ? margin + line : line))
  return join(indented, '\n')
}

function selecting(wanted: boolean): Builtin {
  return (self, { positional: [name, other] }) => {
    const test = name ? TESTS.get(str(name)) : isTrue
    if (!test) throw new TypeError(`the test "${name?.value}" cannot select items`)
    return itemsOf(self).filter((item) => test(item, other) === wanted)
  }
}

const isCollection = (self: Value) =>
  isUndefined(self) || typeof self.value === 'string' || (asList(self) ?? asDict(self)) !== undefined
const isEqual = (self: Value, other?: Value) => other !== undefined && equals(self, other)

export const TESTS = new Map<string, (self: Value, other?: Value) => boolean>([
  ['eq', isEqual],
  ['equalto', isEqual],
  ['float', (self) => self.type === 'FloatValue'],
  ['iterable', isCollection],
  ['number', isNumber],
  ['sequence', isCollection],
])

export const FILTERS = new Map<string, Builtin>([
  ['capitalize', capitalize],
  ['dictsort', dictsort],
  ['first', (self) => itemsOf(self)[0]],
  ['indent', indent],
  ['items', pairsOf],
  ['join', (self, args) => join(itemsOf(self).map(str), str(argument(args, 0, 'd') ?? lift('')))],
  ['last', (self) => itemsOf(self).at(-1)],
  ['length', (self) => (typeof self.value === 'string' ? [...self.value] : (asList(self) ?? itemsOf(self))).length],
  ['list', itemsOf],
  ['lower', (self) => str(self).toLowerCase()],
  ['reject', selecting(false)],
  ['replace', replace],
  ['select', selecting(true)],
  ['string', str],
  ['tojson', tojson],
  ['trim', stripping(true, true)],
  ['upper', (self) => str(self).toUpperCase()],
])

/** Methods, by the type of their owner and their name. */
export const METHODS = new Map<string, Builtin>([
  ['StringValue.capitalize', capitalize],
  ['StringValue.lstrip', stripping(true, false)],
  ['StringValue.replace', replace],
  ['StringValue.rstrip', stripping(false, true)],
  ['StringValue.strip', stripping(true, true)],
  ['ArrayValue.append', (self, { positional }) => asList(self)?.push(...positional) && null],
  ['ArrayValue.pop', (self, args) => asList(self)?.splice(Number(argument(args, 0)?.value ?? -1), 1)[0]],
  ['ObjectValue.get', (self, { positional: [key, otherwise] }) => asDict(self)?.get(key?.value) ?? otherwise ?? null],
  ['ObjectValue.items', pairsOf],
])

function strftimeNow(pattern: string): string {
  const now = new Date()
  const pad = (number: number) => String(number).padStart(2, '0')
  const name = (part: Intl.DateTimeFormatOptions) => now.toLocaleString('en-US', part)
  const fields: Record<string, () => string> = {
    Y: () => String(now.getFullYear()),
    m: () => pad(now.getMonth() + 1),
    d: () => pad(now.getDate()),
    H: () => pad(now.getHours()),
    M: () => pad(now.getMinutes()),
    S: () => pad(now.getSeconds()),
    A: () => name({ weekday: 'long' }),
    B: () => name({ month: 'long' }),
    b: () => name({ month: 'short' }),
    '%': () => '%',
  }
  return pattern.replace(/%(.)/g, (code, field) => fields[field]?.() ?? raise(`strftime_now cannot write ${code}`))
}

function range(...bounds: number[]): number[] {
  const [start = 0, stop = 0, step = 1] = bounds.length === 1 ? [0, ...bounds] : bounds
  const length = Math.ceil((stop - start) / step)
  if (step === 0) raise('the step of a range cannot be 0')
  if (length > MAX_RANGE) raise(`a range may have ${MAX_RANGE} items at most`)
  return Array.from({ length }, (_, i) => start + i * step)
}

function raise(message: unknown): never {
  throw new Error(str(lift(message)))
}

/** The names that every template can use. */
export const GLOBALS = {
  ...{ true: true, false: false, none: null, True: true, False: false, None: null },
  ...{ raise_exception: raise, range, strftime_now: strftimeNow },
}
