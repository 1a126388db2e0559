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
