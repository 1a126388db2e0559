/** The one check of options, declarations and config files. Each is a table, with a `Check` for every key. */
import { isObject, OptionsError } from '../common/index.ts'
import { adviceOn } from './unknown-key.ts'

/** What a value must be. */
export interface Check<Value = never> {
  /** Ends the sentence "It must be…". */
  readonly expected: string
  test(value: unknown): boolean
  /** Looks inside a value that passed the test, and gives it as it is to be used. */
  read?(value: never, path: string, terms: Terms): unknown
  /** The keys, if the value is an object that has a table. */
  readonly table?: AnyTable
  readonly isRequired?: boolean
  /** Never set. It lets the compiler see that the check passes all that an interface allows. */
  readonly accepts?: (value: Value) => void
}

/** A check for each key of `Options`. The compiler refuses a key too many or too few, and a check of another type. */
export type Table<Options> = {
  readonly [Key in keyof Required<Options>]: Check<NonNullable<Options[Key]>> &
    (undefined extends Options[Key] ? unknown : { isRequired: true })
}

export type AnyTable = Readonly<Record<string, Check>>

/** How messages speak of what is checked. */
export interface Terms {
  /** What a key is called. Default `option`. */
  noun?: string
  /** Begins each message: a file's path, or a format's id. */
  source?: string
  /** The outermost table, which is filled in by `checkOptions`. */
  top?: AnyTable
}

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
