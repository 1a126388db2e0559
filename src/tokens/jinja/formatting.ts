import { checkLength } from './budget.ts'
import { escapeCharacter, exponential, repr, str } from './print.ts'
import { pad, sliceText } from './text.ts'
import {
  Float,
  isInteger,
  isNumber,
  type Named,
  needDict,
  needInteger,
  needNumber,
  passOver,
  Tuple,
  type Value,
} from './values.ts'

/** How one value is to be written: the fields of Python's format specification. */
type Layout = Partial<Record<'fill' | 'align' | 'sign' | 'prefix' | 'width' | 'group' | 'precision' | 'type', string>>

const CONVERSIONS: Record<string, (value: Value) => string> = {
  s: str,
  r: repr,
  a: (value) => repr(value).replace(/\P{ASCII}/gu, escapeCharacter),
}

/** Python's `template % values`. */
export function interpolate(template: string, values: Value): string {
  const queue = values instanceof Tuple ? [...values] : [values]
  const next = () => (queue.length > 0 ? queue.shift() : fail('a format has more fields than values'))
  const fields = /%(?:\(([^)]*)\))?([-+ #0]*)(\d*)(?:\.(\d*))?(.?)/gs
  return passOver(template).replace(fields, (_, key, flags: string, width, precision, type) => {
    if (type === '%') return '%'
    const given = key === undefined ? next() : needDict(values).get(key)
    const align = flags.includes('-') ? '<' : '>'
    const convert = CONVERSIONS[type]
    if (convert) return layOut(convert(given), { align, width, precision })
    const zeros = flags.includes('0') && align === '>' ? { fill: '0', align: '=' } : { align }
    const layout = { ...zeros, width, precision, sign: /[+ ]/.exec(flags)?.[0], prefix: /#/.exec(flags)?.[0] }
    if (!/[diu]/.test(type)) return layOut(given, { ...layout, type: type || fail('a format ends in "%"') })
    return layOut(given instanceof Float ? BigInt(Math.trunc(given.value)) : given, { ...layout, type: 'd' })
  })
}

const SPECIFICATION =
  /^(?:(?<fill>.)?(?<align>[<>=^]))?(?<sign>[-+ ])?(?<prefix>#)?(?<zeros>0)?(?<width>\d*)(?<group>[,_])?(?:\.(?<precision>\d+))?(?<type>.)?$/su

/** Python's `template.format(...)`. `follow` reads an attribute or item, as in `{0.name}`. */
export function format(template: string, args: Value[], named: Named, follow: (owner: Value, key: Value) => Value) {
  let automatic = 0
  const keyOf = (name: string) => (/^\d+$/.test(name) ? Number(name) : name)
  const fields = /\{\{|\}\}|\{([^{}!:]*)(?:!([sra]))?(?::((?:[^{}]|\{[^{}]*\})*))?\}/g
  const fill = (text: string): string =>
    text.replace(fields, (whole, path?: string, conversion = '', specification = '') => {
      if (path === undefined) return whole.charAt(0)
      const [first = '', ...steps] = path.replaceAll(']', '').split(/[.[]/)
      const key = first === '' ? automatic++ : keyOf(first)
      if (typeof key === 'number' ? key >= args.length : !named.has(key)) fail(`a format has no value for ${whole}`)
      const value = steps.map(keyOf).reduce<Value>(follow, typeof key === 'number' ? args[key] : named.get(key))
      const layout = SPECIFICATION.exec(fill(specification))?.groups ?? fail(`${whole} is not a format`)
      const zeros = layout.zeros && { fill: layout.fill ?? '0', align: layout.align ?? (isNumber(value) ? '=' : '<') }
      return layOut(CONVERSIONS[conversion]?.(value) ?? value, { ...layout, ...zeros })
    })
  return fill(template)
}

function layOut(value: Value, layout: Layout): string {
  const numeric = layout.type ? layout.type !== 's' : isNumber(value) && typeof value !== 'boolean'
  const { fill, align = numeric ? '>' : '<', precision } = layout
  const width = Number(layout.width)
  const share = (missing: number) => (align === '<' ? 0 : align === '^' ? missing >> 1 : missing)
  if (!numeric) return passOver(pad(sliceText(str(value), 0, precision ? +precision : undefined), width, share, fill))
  const sign = needNumber(value) < 0 ? '-' : (layout.sign?.replace('-', '') ?? '')
  const lead = sign + (layout.prefix && /[boxX]/.test(layout.type ?? '') ? `0${layout.type}` : '')
  const digits = digitsOf(value, layout).replace(/^\d+/, (whole) =>
    whole.replace(/\B(?=(\d{3})+$)/g, layout.group ?? ''),
  )
  return passOver(
    align === '=' ? lead + pad(digits, width - lead.length, share, fill) : pad(lead + digits, width, share, fill),
  )
}

const RADIXES: Record<string, number> = { b: 2, o: 8, d: 10, n: 10, x: 16 }

function digitsOf(value: Value, { type = '', precision }: Layout): string {
  if (/[XEFG]/.test(type)) return digitsOf(value, { type: type.toLowerCase(), precision }).toUpperCase()
  if (type === 'c') return String.fromCodePoint(needInteger(value))
  const radix = RADIXES[type]
  if (radix) return (isInteger(value) ? BigInt(value) : needInteger(value)).toString(radix).replace('-', '')
  const [size, places] = [Math.abs(needNumber(value)), Number(precision ?? 6)]
  if (!Number.isFinite(size) || (!type && precision === undefined)) return str(value).replace(/^-/, '')
  if (type === 'f') return fixed(size, places)
  if (type === '%') return `${fixed(size * 100, places)}%`
  if (type === 'e') return exponential(size, places)
  if (type && type !== 'g') fail(`"${type}" is not a format`)
  const scientific = exponential(size, Math.max(places, 1) - 1)
  const power = Number(scientific.split('e')[1])
  const text = power < -4 || power >= Math.max(places, 1) ? scientific : fixed(size, Math.max(places, 1) - 1 - power)
  return text.replace(/(?:\.0*|(\.\d*?[1-9])0*)(?=e|$)/, '$1')
}

/** `toFixed`, except that an exact half goes to the even digit. */
export function fixed(number: number, places: number): string {
  checkLength(places)
  if (Math.abs(number) >= 1e21) return BigInt(number) + (0).toFixed(places).slice(1)
  const longer = number.toFixed(Math.min(100, places + 40))
  const down = /^(.*[02468])\.?50{39}$/.exec(longer)?.[1]
  return down ?? number.toFixed(places)
}

function fail(fault: string): never {
  throw new TypeError(fault)
}
