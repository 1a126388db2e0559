import { like } from './arithmetic.ts'
import { equals, keyIn } from './compare.ts'
import { format } from './formatting.ts'
import { escapeHtml, repr } from './print.ts'
import { STRING_METHODS } from './string-methods.ts'
import { characters, sliceText } from './text.ts'
import {
  asText,
  type Builtin,
  type Callable,
  type Dict,
  Group,
  Instance,
  isInteger,
  itemsOf,
  Markup,
  type Named,
  needDict,
  needInteger,
  optional,
  pairsOf,
  passOver,
  refuse,
  table,
  type Value,
  View,
} from './values.ts'

export const isDictMethod = (name: string): boolean => DICT_METHODS.has(name)

/** `owner.name`. Where a dict has both, this is the method and `owner['name']` is the key. */
export function attributeOf(owner: Value, name: string): Value {
  if (owner instanceof Instance) return owner.attribute(name)
  if (owner instanceof Map && !isDictMethod(name)) return owner.get(name)
  return owner instanceof Group ? owner[['grouper', 'list'].indexOf(name)] : methodOf(owner, name)
}

/** `owner[key]`. */
export function itemOf(owner: Value, key: Value): Value {
  if (owner instanceof Map) {
    const item = owner.get(keyIn(owner, key))
    if (item !== undefined) return item
  } else if (isInteger(key)) {
    if (Array.isArray(owner)) return owner.at(Number(key))
    return characters(passOver(asText(owner) ?? '')).at(Number(key))
  }
  return typeof key === 'string' ? attributeOf(owner, key) : undefined
}

/** `owner[start:stop:step]`. */
export function sliceOf(owner: Value, bounds: Value[]): Value {
  const [start, stop, step = 1] = bounds.map((bound) => optional(bound, needInteger))
  const text = asText(passOver(owner))
  if (text === undefined && !Array.isArray(owner)) refuse(owner, 'a string or a list to slice')
  if (step === 0) throw new RangeError('the step of a slice cannot be 0')
  if (text !== undefined && step === 1) return markedLike(owner, sliceText(text, start, stop))
  // Going backwards is going forwards in the reversed items, where the place n is -1 - n.
  const mirrored = (at?: number) => (at === undefined ? at : -1 - at)
  const all = itemsOf(owner)
  const span = step > 0 ? all.slice(start, stop) : all.toReversed().slice(mirrored(start), mirrored(stop))
  const items = step === 1 ? span : span.filter((_, at) => at % step === 0)
  return text === undefined ? like(all, items) : markedLike(owner, items.join(''))
}

/** What is made from a string that is marked safe is marked too. */
export function markedLike(source: Value, made: Value): Value {
  if (!(source instanceof Markup)) return made
  if (Array.isArray(made))
    return like(
      made,
      made.map((item) => markedLike(source, item)),
    )
  return typeof made === 'string' ? new Markup(made) : made
}

/** The method that `owner.name(...)` calls. Those that change their owner can be called, but not read. */
export function calleeOf(owner: Value, name: string): Value {
  const changing = owner instanceof Map ? bind(DICT_CHANGES, owner, name) : undefined
  return changing ?? (Array.isArray(owner) ? bind(LIST_CHANGES, owner, name) : undefined) ?? attributeOf(owner, name)
}

function methodOf(owner: Value, name: string): Callable | undefined {
  if (owner instanceof Map) return bind(DICT_METHODS, owner, name)
  if (Array.isArray(owner)) return bind(LIST_METHODS, owner, name)
  if (typeof owner === 'string') return bind(TEXT_METHODS, owner, name)
  const method = owner instanceof Markup ? methodOf(owner.text, name) : undefined
  const escaped = (arg: Value, at: number) => (name === 'replace' && at === 1 ? escapeHtml(arg) : arg)
  return method && ((args, named) => markedLike(owner, method(args.map(escaped), named)))
}

/** The methods whose cost does not grow with their owner. */
const QUICK = new Set(['append', 'endswith', 'get', 'pop', 'setdefault', 'startswith', 'update'])

function bind<Self extends Value>(methods: ReadonlyMap<string, Builtin<Self>>, owner: Self, name: string) {
  const method = methods.get(name)
  if (!method) return undefined
  return (args: Value[], named: Named) =>
    QUICK.has(name) ? method(owner, args, named) : passOver(method(passOver(owner), args, named))
}

const TEXT_METHODS = new Map(STRING_METHODS)
  .set('format', (text, args, named) => format(text, args, named, itemOf))
  .set('format_map', (text, [named]) => format(text, [], needDict(named), itemOf))

function view(kind: string, items: Iterable<Value>): View {
  const made = new View()
  made.kind = kind
  for (const item of items) made.push(item)
  return made
}

function get(dict: Dict, [key, ...fallback]: Value[]): Value {
  const held = keyIn(dict, key)
  return dict.has(held) ? dict.get(held) : fallback.length > 0 ? fallback[0] : null
}

const DICT_METHODS = table<Builtin<Dict>>({
  copy: (dict) => new Map(dict),
  fromkeys: (_, [keys, value = null]) => new Map(itemsOf(keys).map((key) => [key, value])),
  get,
  items: (dict) => view('items', pairsOf(dict)),
  keys: (dict) => view('keys', dict.keys()),
  values: (dict) => view('values', dict.values()),
})

function indexIn(list: Value[], [item, start = 0]: Value[]): number {
  const at = list.findIndex((each, at) => at >= needInteger(start) && equals(each, item))
  if (at < 0) throw new RangeError(`the list does not hold ${repr(item)}`)
  return at
}

const LIST_METHODS = table<Builtin<Value[]>>({
  copy: (list) => [...list],
  count: (list, [item]) => list.filter((each) => equals(each, item)).length,
  index: indexIn,
})

/** Python's `dict(...)`. */
export function makeDict([from]: Value[], named: Named): Dict {
  const pairs = from instanceof Map ? from : itemsOf(from).map((pair) => itemsOf(pair) as [Value, Value])
  return passOver(new Map([...pairs, ...named]))
}

// transformers forbids what follows, but templates that were written for llama.cpp use it. Each gives None but `pop`.

function changing<Self>(change: (self: Self, args: Value[], named: Named) => unknown): Builtin<Self> {
  return (self, args, named) => {
    change(self, args, named)
    return null
  }
}

const LIST_CHANGES = table<Builtin<Value[]>>({
  append: changing((list, [item]) => list.push(item)),
  extend: changing((list, [items]) => [...passOver(itemsOf(items))].map((item) => list.push(item))),
  insert: changing((list, [at, item]) => list.splice(needInteger(at), 0, item)),
  pop: (list, [at = -1]) => list.splice(needInteger(at), 1)[0],
  remove: changing((list, args) => list.splice(indexIn(list, args), 1)),
})

const DICT_CHANGES = table<Builtin<Dict>>({
  pop(dict, args) {
    const value = get(dict, args)
    dict.delete(keyIn(dict, args[0]))
    return value
  },
  setdefault: (dict, args) => get(dict.set(keyIn(dict, args[0]), get(dict, args)), args),
  update: changing((dict, args, named) => [...makeDict(args, named)].map(([key, item]) => dict.set(key, item))),
})
