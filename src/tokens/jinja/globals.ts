import { MAX_RANGE } from './budget.ts'
import { makeDict } from './members.ts'
import { str } from './print.ts'
import { strftime } from './strftime.ts'
import { type Callable, type Dict, Namespace, needInteger, needText, passOver, table, type Value } from './values.ts'

function range(args: Value[]): Value {
  const [start = 0, stop = 0, step = 1] = (args.length === 1 ? [0, ...args] : args).map(needInteger)
  const length = Math.max(0, Math.ceil((stop - start) / step))
  if (step === 0) throw new RangeError('the step of a range cannot be 0')
  if (length > MAX_RANGE) throw new RangeError(`a range may have ${MAX_RANGE} items at most`)
  const numbers = new Array<number>(length)
  for (let at = 0; at < length; at++) numbers[at] = start + at * step
  return passOver(numbers)
}

function cycler(items: Value[]): Value {
  const attributes: Dict = new Map()
  let position = 0
  const moveTo = (at: number): Value => {
    const left = items[position]
    position = at % items.length
    attributes.set('current', items[position])
    return left
  }
  moveTo(0)
  const reset = () => {
    moveTo(0)
    return null
  }
  return new Namespace(attributes.set('next', () => moveTo(position + 1)).set('reset', reset))
}

function joiner([separator = ', ']: Value[]): Callable {
  let calls = 0
  return () => (calls++ > 0 ? separator : '')
}

/** The functions that Jinja2 and transformers give every template. */
export const GLOBALS = table<Callable>({
  cycler,
  dict: makeDict,
  joiner: (args, named) => joiner([...args, ...named.values()]),
  namespace: (args, named) => new Namespace(makeDict(args, named)),
  raise_exception(args, named) {
    throw new Error(str(args[0] ?? named.get('message')))
  },
  range,
  strftime_now: (args, named) => passOver(strftime(needText(args[0] ?? named.get('format')), new Date())),
})
