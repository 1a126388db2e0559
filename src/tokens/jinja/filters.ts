import { LIST_FILTERS, reading } from './list-filters.ts'
import { attributeOf } from './members.ts'
import { NUMBER_FILTERS } from './number-filters.ts'
import { str } from './print.ts'
import { VALUE_TESTS } from './tests.ts'
import { TEXT_FILTERS } from './text-filters.ts'
import { type Builtin, isTrue, itemsOf, Lazy, passOver, table, taking, type Value } from './values.ts'

/** The filters that pay for what they look at, which may be much less than their operand. */
const QUICK = new Set(['count', 'd', 'default', 'first', 'last', 'length'])

/** One that does not exist fails only when it is applied. */
const missing = (kind: string, name: string) => (): never => {
  throw new TypeError(`there is no ${kind} "${name}"`)
}

export function filterNamed(name: string): Builtin {
  const filter = FILTERS.get(name) ?? missing('filter', name)
  return QUICK.has(name) ? filter : (value, args, named) => passOver(filter(passOver(value), args, named))
}

export const testNamed = (name: string): Builtin => TESTS.get(name) ?? missing('test', name)

/** The filters below take anything false, such as None, for an empty list. */
const itemsIfAny = (value: Value) => (isTrue(value) ? itemsOf(value) : [])

const map: Builtin = (value, [name, ...args], named) => {
  const byFilter = (item: Value) => filterNamed(str(name))(item, args, named)
  const change = name === undefined ? reading(named.get('attribute'), named.get('default')) : byFilter
  return new Lazy(itemsIfAny(value).map(change))
}

function selecting(wanted: boolean, byAttribute: boolean): Builtin {
  return (value, given, named) => {
    const [path, name, ...args] = byAttribute ? given : [undefined, ...given]
    const read = reading(path)
    const passes = (item: Value) => isTrue(name === undefined ? item : testNamed(str(name))(item, args, named))
    return new Lazy(itemsIfAny(value).filter((item) => passes(read(item)) === wanted))
  }
}

const orDefault = taking('default_value boolean', (value, ...args) => {
  const isMissing = value === undefined || (isTrue(args[1]) && !isTrue(value))
  return !isMissing ? value : args.length > 0 ? args[0] : ''
})

const FILTERS = table<Builtin>({
  ...TEXT_FILTERS,
  ...NUMBER_FILTERS,
  ...LIST_FILTERS,
  // It reads attributes only, and a dict's keys are none.
  attr: (value, [name]) => attributeOf(value instanceof Map && value.has(name) ? undefined : value, str(name)),
  d: orDefault,
  default: orDefault,
  map,
  reject: selecting(false, false),
  rejectattr: selecting(false, true),
  select: selecting(true, false),
  selectattr: selecting(true, true),
})

const TESTS: ReadonlyMap<string, Builtin> = new Map(VALUE_TESTS)
  .set('filter', (name) => FILTERS.has(str(name)))
  .set('test', (name) => TESTS.has(str(name)))
