import { FORMAT_CHOICE } from '../catalog/options.ts'
import { check, FORMAT, FUNCTION, listOf } from '../format/checks.ts'
import { type Format, isObject } from '../format/index.ts'
import type { Table } from '../format/options.ts'
import type { Case, CaseDefaults } from './case.ts'
import { InputError } from './errors.ts'

/** How to read transcripts. */
export interface ReadOptions extends CaseDefaults {
  /** Picks the cases to keep. */
  filter?: (turn: Case) => boolean
  /** Is told of each broken line or unreadable file, after which reading goes on. Without it, the first one throws. */
  onError?: (error: InputError) => void
  /** Is told how many more bytes have been read. */
  onProgress?: (bytes: number) => void
}

export const READ_OPTIONS: Table<ReadOptions> = {
  ...FORMAT_CHOICE,
  formats: listOf(check<Format>('the result of defineFormat()', (format) => isObject(format) && FORMAT.test(format))),
  filter: FUNCTION,
  onError: FUNCTION,
  onProgress: FUNCTION,
}

/** Hands a fault of the input at `place` to `onError`, or throws it. */
export function complain(place: string, cause: unknown, { onError }: ReadOptions): void {
  const error = cause instanceof InputError ? cause : new InputError(place, cause)
  if (!onError) throw error
  onError(error)
}
