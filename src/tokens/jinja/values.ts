import { spend, spendOnText } from './budget.ts'

/**
 * A Python value. `undefined` is Jinja's undefined, `null` is None and a `Map` is a dict. A `number` is always an
 * integer, and one that a double cannot hold is a `bigint`.
 */
export type Value =
  undefined | null | boolean | number | bigint | string | Float | Markup | Value[] | Dict | Lazy | Instance | Callable
export type Dict = Map<Value, Value>
export type Callable = (args: Value[], named: Named) => Value
export type Named = ReadonlyMap<Value, Value>

/** A number that Python would hold as a float, even if it is whole. */
export class Float {
  constructor(readonly value: number) {}
}

/** A string marked `safe`. What is added to one gets HTML escapes, and real prompts have those. */
export class Markup {
  constructor(readonly text: string) {}
}

/** A kind of list whose copies are plain lists. */
class Sequence extends Array<Value> {
  static override get [Symbol.species]() {
    return Array
  }
}

export class Tuple extends Sequence {}

/** A pair from `groupby`, whose halves are also its `grouper` and its `list`. */
export class Group extends Tuple {}

/** A dict's keys, values or items. */
export class View extends Sequence {
  kind = ''
}

/** What filters such as `select` give: it is true even when it is empty, and each item can be read only once. */
export class Lazy {
  readonly iterator: IterableIterator<Value>

  constructor(items: Value[]) {
    this.iterator = items.values()
  }
}

/** An object with attributes, such as `loop`. */
export abstract class Instance {
  abstract attribute(name: string): Value
}

/** The one object whose attributes a template can set. */
export class Namespace extends Instance {
  constructor(readonly attributes: Dict) {
    super()
  }

  attribute(name: string): Value {
    return this.attributes.get(name)
  }
}

export function tuple(items: Value[]): Tuple {
  const made = new Tuple()
  for (const item of items) made.push(item)
  return made
}

export const integer = (whole: bigint): number | bigint => (Number.isSafeInteger(Number(whole)) ? Number(whole) : whole)

/** Copies data as a value. A `Map` is a dict that keeps the order of its keys. */
export function lift(data: unknown): Value {
  spend(1)
  if (typeof data === 'string') return spendOnText(data)
  // From 1e21 on, JSON spells a whole number with an exponent, which Python reads as a float.
  if (typeof data === 'number') return Number.isInteger(data) && Math.abs(data) < 1e21 ? data : new Float(data)
  if (typeof data === 'function') return undefined
  if (typeof data !== 'object' || data === null || data instanceof Float) return data as Value
  if (Array.isArray(data)) return data.map(lift)
  const dict: Dict = new Map()
  const add = (item: unknown, key: Value) => item !== undefined && dict.set(key, lift(item))
  if (data instanceof Map) data.forEach(add)
  else for (const key of Object.keys(data)) add(data[key as never], key)
  return dict
}

/** Pays for one pass over a value's characters or members, and gives it back. */
export function passOver<Given extends Value>(value: Given): Given {
  const text = asText(value)
  if (text !== undefined) spendOnText(text)
  else spend(Array.isArray(value) ? value.length : value instanceof Map ? value.size : 0)
  return value
}

export function asText(value: Value): string | undefined {
  return typeof value === 'string' ? value : value instanceof Markup ? value.text : undefined
}

export const isInteger = (value: Value): value is number | bigint | boolean =>
  typeof value === 'number' || typeof value === 'boolean' || typeof value === 'bigint'
export const isNumber = (value: Value): boolean => isInteger(value) || value instanceof Float

export function isTrue(value: Value): boolean {
  if (typeof value === 'boolean') return value
  if (typeof value !== 'object' || value === null) return Boolean(value)
  if (Array.isArray(value)) return value.length > 0
  if (value instanceof Map) return value.size > 0
  return value instanceof Float ? value.value !== 0 : asText(value) !== ''
}

/** What an error calls a value. */
export function kindOf(value: Value): string {
  if (value === undefined) return 'an undefined value'
  if (value === null) return 'None'
  if (typeof value === 'boolean') return 'a boolean'
  if (isNumber(value)) return 'a number'
  if (asText(value) !== undefined) return 'a string'
  return Array.isArray(value) ? 'a list' : value instanceof Map ? 'a mapping' : 'an object'
}

export function refuse(value: Value, wanted: string): never {
  throw new TypeError(`expected ${wanted}, but got ${kindOf(value)}`)
}

export const needText = (value: Value): string => asText(value) ?? refuse(value, 'a string')
export const needInteger = (value: Value): number => (isInteger(value) ? Number(value) : refuse(value, 'an integer'))
export const needDict = (value: Value): Dict => (value instanceof Map ? value : refuse(value, 'a mapping'))
export const needNumber = (value: Value): number =>
  value instanceof Float ? value.value : isInteger(value) ? Number(value) : refuse(value, 'a number')

/** Reads an argument for which None means the same as leaving it out. */
export const optional = <Read>(value: Value, read: (value: Value) => Read): Read | undefined =>
  value === undefined || value === null ? undefined : read(value)

/** What a `for` loop over the value visits. A list is given as it is. */
export function itemsOf(value: Value): Value[] {
  if (Array.isArray(value)) return value
  if (value === undefined) return []
  if (value instanceof Lazy) return passOver([...value.iterator])
  return passOver([...(value instanceof Map ? value.keys() : (asText(value) ?? refuse(value, 'something iterable')))])
}

export const pairsOf = (dict: Dict): Tuple[] => [...dict].map(tuple)

/** A filter, test or method. */
export type Builtin<Self = Value> = (self: Self, args: Value[], named: Named) => Value

/** Gives a builtin's parameters their Python names, so that a template can also pass them by name. */
export function taking<Self = Value>(parameters: string, run: (self: Self, ...args: Value[]) => Value): Builtin<Self> {
  const names = parameters.split(' ')
  return (self, args, named) =>
    run(self, ...(named.size === 0 ? args : names.map((name, at) => (at < args.length ? args[at] : named.get(name)))))
}

export const table = <Entry>(entries: Record<string, Entry>): ReadonlyMap<string, Entry> =>
  new Map(Object.entries(entries))
