import { FORMAT_CHOICE } from '../catalog/options.ts'
import { isObject } from '../common/index.ts'
import { InputError } from '../files/errors.ts'
import { asFormat, type Format } from '../format/index.ts'
import { check, FUNCTION, listOf, type Table } from '../options/index.ts'
import type { Case, CaseDefaults } from './case.ts'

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
  formats: listOf({ ...check<Format>('the result of defineFormat()', isObject), read: asFormat }),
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
