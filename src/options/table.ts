/** The one check of options, declarations and config files. Each is a table, with a `Check` for every key. */
import { isObject, OptionsError } from '../common/index.ts'
import type { AnyTable, Check, Table, Terms } from './types.ts'
import { adviceOn } from './unknown-key.ts'

const DEFAULT_TERMS: Terms = {}
const MAX_KEY_SHOWN = 80

/**
 * Gives a checked copy of the options, without the keys that are `null` or `undefined`. A mistake throws an
 * `OptionsError`, which names the key and the fix but never the value, since that may be a secret.
 */
export function checkOptions<Options extends object>(
  options: Options | null | undefined,
  table: Table<NoInfer<Options>>,
  terms: Terms = DEFAULT_TERMS,
): Options {
  return readTable(options ?? {}, table as AnyTable, '', { top: table as AnyTable, ...terms }) as Options
}

export function readTable(given: unknown, table: AnyTable, path: string, terms: Terms): object {
  checkKeys(given, table, path, terms)
  const copy: Record<string, unknown> = {}
  // By the table's keys, so that a class's getters are read too.
  for (const key in table) {
    const value = given[key]
    const check = table[key] as Check
    if (value != null || check.isRequired) copy[key] = checked(within(path, key), value, check, terms)
  }
  return copy
}

/** Half of `checkOptions`, for a hot path that makes its own copy: throws for a key that the table lacks. */
export function checkKeys(
  given: unknown,
  table: AnyTable,
  path = '',
  terms = DEFAULT_TERMS,
): asserts given is Record<string, unknown> {
  if (!isObject(given)) throw mistake(`The ${terms.noun ?? 'option'}s must be ${objectWith(table)}.`, terms)
  for (const key in given) {
    if (Object.hasOwn(table, key) || given[key] == null) continue
    const advice = adviceOn(key, table, path, terms)
    throw mistake(`Unknown ${terms.noun ?? 'option'} "${within(path, shown(key))}". ${advice}`, terms)
  }
}

/** The other half: one value, which may not be absent, as it is to be used. */
export function checked<Value>(path: string, value: Value, check: Check, terms = DEFAULT_TERMS): Value {
  if (value != null && check.test(value)) return check.read ? (check.read(value as never, path, terms) as Value) : value
  const problem = value == null ? 'is missing. It must be' : 'must be'
  throw mistake(`The ${terms.noun ?? 'option'} "${path}" ${problem} ${check.expected}.`, terms)
}

export function objectWith(table: AnyTable): string {
  const keys = Object.keys(table)
  const needed = keys.filter((key) => table[key]?.isRequired)
  return `an object, such as { ${(needed.length > 0 ? needed : keys.slice(0, 3)).join(', ')} }`
}

/** A key of the caller's, made short and fit for one line. */
export function shown(key: string): string {
  return JSON.stringify(key.slice(0, MAX_KEY_SHOWN)).slice(1, -1)
}

function within(path: string, key: string): string {
  return path ? `${path}.${key}` : key
}

function mistake(message: string, { source }: Terms): OptionsError {
  return new OptionsError(source ? `${source}: ${message}` : message)
}
