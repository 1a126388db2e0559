import { calculate } from './arithmetic.ts'
import { spend } from './budget.ts'
import { compare, equals, keyIn } from './compare.ts'
import { itemOf } from './members.ts'
import { str } from './print.ts'
import { characters, join, reverse } from './text.ts'
import {
  asText,
  type Builtin,
  type Dict,
  Group,
  Instance,
  isTrue,
  itemsOf,
  Lazy,
  needDict,
  needInteger,
  pairsOf,
  passOver,
  taking,
  type Value,
} from './values.ts'

type Reader = (item: Value) => Value

/** Reads a path such as `function.name` from an item. With no path, it gives the item itself. */
export function reading(path: Value, fallback?: Value): Reader {
  const keys = asText(path)?.split('.') ?? (path === undefined || path === null ? [] : [path])
  const steps = keys.map((key) => (/^\d+$/.test(str(key)) ? Number(key) : key))
  return (item) => {
    const found = passOver(steps).reduce(itemOf, item)
    return found === undefined && fallback !== null ? fallback : found
  }
}

/** What items are ranked by, which ignores case unless told. */
function ranking(read: Reader, keepsCase: Value): Reader {
  return isTrue(keepsCase) ? read : (item) => asText(passOver(read(item)))?.toLowerCase() ?? read(item)
}

function sortedBy(items: Value[], rank: Reader, reversed?: Value): Value[] {
  const direction = isTrue(reversed) ? -1 : 1
  const ranked = items.map((item) => [rank(item), item])
  return ranked.sort(([a], [b]) => direction * compare(a, b)).map(([, item]) => item)
}

function sort(value: Value, reversed?: Value, keepsCase?: Value, paths?: Value): Value[] {
  const ranks = (asText(paths)?.split(',') ?? [paths]).map((path) => ranking(reading(path), keepsCase))
  return sortedBy(itemsOf(value), (item) => ranks.map((rank) => rank(item)), reversed)
}

const extreme = (direction: number): Builtin =>
  taking('case_sensitive attribute', (value, keepsCase, path) => {
    const rank = ranking(reading(path), keepsCase)
    const items = itemsOf(value)
    return items
      .slice(1)
      .reduce((best, item) => (direction * compare(rank(item), rank(best)) > 0 ? item : best), items[0])
  })

function unique(value: Value, keepsCase?: Value, path?: Value): Lazy {
  const rank = ranking(reading(path), keepsCase)
  const firsts: Dict = new Map()
  for (const item of itemsOf(value)) {
    const key = keyIn(firsts, rank(item))
    if (!firsts.has(key)) firsts.set(key, item)
  }
  return new Lazy([...firsts.values()])
}

function groupby(value: Value, path?: Value, fallback?: Value, keepsCase?: Value): Value[] {
  const read = reading(path, fallback)
  const rank = ranking(read, keepsCase)
  const groups: Value[][] = []
  for (const item of sortedBy(itemsOf(value), rank)) {
    const last = groups.at(-1)
    if (last && equals(rank(last[0]), rank(item))) last.push(item)
    else groups.push([item])
  }
  return groups.map((items) => Group.of<Value>(read(items[0]), items))
}

function filled(items: Value[], length: number, filler: Value): Value[] {
  if (filler === undefined || filler === null) return items
  spend(length)
  return Array.from({ length }, (_, at) => (at < items.length ? items[at] : filler))
}

function batch(value: Value, count?: Value, filler?: Value): Lazy {
  const [items, size] = [itemsOf(value), Math.max(1, needInteger(count))]
  const row = (_: unknown, at: number) => filled(items.slice(at * size, (at + 1) * size), size, filler)
  return new Lazy(Array.from({ length: Math.ceil(items.length / size) }, row))
}

function slice(value: Value, count?: Value, filler?: Value): Lazy {
  const [items, length] = [itemsOf(value), needInteger(count)]
  const [size, longer] = [Math.floor(items.length / length), items.length % length]
  const start = (at: number) => at * size + Math.min(at, longer)
  spend(Math.max(0, length))
  return new Lazy(Array.from({ length }, (_, at) => filled(items.slice(start(at), start(at + 1)), size + 1, filler)))
}

function length(value: Value): Value {
  if (value instanceof Map) return value.size
  if (value instanceof Instance) return value.attribute('length')
  const text = asText(value)
  return (text === undefined ? itemsOf(value) : characters(passOver(text))).length
}

export const LIST_FILTERS: Record<string, Builtin> = {
  batch: taking('linecount fill_with', batch),
  count: length,
  dictsort: taking('case_sensitive by reverse', (value, keepsCase, by, reversed) =>
    sortedBy(pairsOf(needDict(value)), ranking(reading(by === 'value' ? 1 : 0), keepsCase), reversed),
  ),
  first: (value) => (value instanceof Lazy ? value.iterator.next().value : itemsOf(value)[0]),
  groupby: taking('attribute default case_sensitive', groupby),
  items: (value) => new Lazy(value === undefined ? [] : pairsOf(needDict(value))),
  join: taking('d attribute', (value, separator, path) =>
    join(itemsOf(value).map(reading(path)).map(str), str(separator)),
  ),
  last: (value) => itemsOf(value).at(-1),
  length,
  list: (value) => [...itemsOf(value)],
  max: extreme(1),
  min: extreme(-1),
  random: (value) => itemOf(value, Math.floor(Math.random() * needInteger(length(value)))),
  reverse: (value) => (asText(value) === undefined ? new Lazy(itemsOf(value).toReversed()) : reverse(str(value))),
  slice: taking('slices fill_with', slice),
  sort: taking('reverse case_sensitive attribute', sort),
  sum: taking('attribute start', (value, path, start = 0) =>
    itemsOf(value)
      .map(reading(path))
      .reduce((sum, item) => calculate('+', sum, item), start),
  ),
  unique: taking('case_sensitive attribute', unique),
}
