/** What tables of options are made of. */
import { isObject } from '../common/index.ts'
import { checked, objectWith, readTable, shown } from './table.ts'
import type { AnyTable, Check, Table } from './types.ts'

export function check<Value>(expected: string, test: (value: unknown) => boolean): Check<Value> {
  return { expected, test }
}

const isCount = (value: unknown): boolean => Number.isInteger(value) && (value as number) >= 0

export const ANYTHING = check<unknown>('anything', () => true)
export const FLAG = check<boolean>('true or false', (value) => typeof value === 'boolean')
export const STRING = check<string>('a string', (value) => typeof value === 'string')
export const TEXT = check<string>(
  'a string that is not empty',
  (value) => typeof value === 'string' && /\S/.test(value),
)
export const INTEGER = check<number>('an integer', Number.isInteger)
export const COUNT = check<number>('a whole number', isCount)
export const POSITIVE_COUNT = check<number>('a whole number above 0', (value) => isCount(value) && value !== 0)
/** `Infinity` lifts a limit. */
export const LIMIT = check<number>('a whole number', (value) => isCount(value) || value === Infinity)
export const POSITIVE = check<number>('a number above 0', (value) => typeof value === 'number' && value > 0)
export const FUNCTION = check<(...args: never[]) => unknown>('a function', (value) => typeof value === 'function')
export const OBJECT = check<object>('an object', isRecord)
export const TOKEN_IDS = check<readonly number[]>(
  'a list of token ids',
  (ids) => Array.isArray(ids) && ids.every(Number.isInteger),
)
export const STRAND = oneOf(['reasoning', 'content'])

export const TEXTS = listOf(TEXT)

export function required<Value>(optional: Check<Value>): Check<Value> & { isRequired: true } {
  return { ...optional, isRequired: true }
}

export function oneOf<const Name extends string>(names: readonly Name[]): Check<Name> {
  return check(`one of ${names.join(', ')}`, (value) => names.includes(value as Name))
}

/** Takes a name in any letter case and with space round it, and gives it as it is listed. */
export function inAnyCase<Name extends string>(names: Check<Name>): Check<Name> {
  const read = (name: string) => name.trim().toLowerCase()
  return { expected: names.expected, test: (value) => typeof value === 'string' && names.test(read(value)), read }
}

/** An object of the caller's own, known by its methods. */
export function withMethods<Value>(expected: string, ...methods: (keyof Value)[]): Check<Value> {
  return check(expected, (value) => methods.every((name) => typeof (value as Value)[name] === 'function'))
}

export function either<A, B>(a: Check<A>, b: Check<B>): Check<A | B> {
  return {
    expected: `${a.expected}, or ${b.expected}`,
    test: (value) => a.test(value) || b.test(value),
    read: (value, path, terms) => checked(path, value, a.test(value) ? a : b, terms),
    table: a.table ?? b.table,
  }
}

export function listOf<Item>(item: Check<Item>): Check<readonly Item[]> {
  return {
    expected: 'a list',
    test: Array.isArray,
    read: (list: unknown[], path, terms) => Array.from(list, (one, at) => checked(`${path}[${at}]`, one, item, terms)),
  }
}

/** An object whose keys the caller chooses. */
export function mapOf<Item>(item: Check<Item>): Check<Readonly<Record<string, Item>>> {
  return {
    ...OBJECT,
    read(map: object, path, terms) {
      const given = Object.entries(map).filter(([, one]) => one != null)
      return Object.fromEntries(given.map(([key, one]) => [key, checked(`${path}["${shown(key)}"]`, one, item, terms)]))
    },
  }
}

/** An object with a table of its own. */
export function shape<Value>(checks: Table<Value>): Check<Value> {
  const table = checks as AnyTable
  return {
    expected: objectWith(table),
    test: isRecord,
    read: (value, path, terms) => readTable(value, table, path, terms),
    table,
  }
}

/** A `Map` or a promise has no keys, and would pass for empty. */
function isRecord(value: unknown): boolean {
  return isObject(value) && !(Symbol.iterator in value) && typeof value.then !== 'function'
}
