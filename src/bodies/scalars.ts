import { codeAt, lengthOf } from '../common/index.ts'
import { JSON_NUMBER } from './json-grammar.ts'

export const IS_NUMBER = new RegExp(`^${JSON_NUMBER.source}$`)

const CONSTANTS = new Map(
  Object.entries({ true: 'true', false: 'false', null: 'null', True: 'true', False: 'false', None: 'null' }),
)

/** The words for JSON's constants, Python's included. */
export const CONSTANT_WORDS = [...CONSTANTS.keys()]

/** The JSON for a word that spells a constant. */
export const constant = (word: string): string | undefined => CONSTANTS.get(word)

/** The JSON for a word that is a number or a constant. */
export function scalar(word: string): string | undefined {
  if (lengthOf(word) === 0) return undefined
  return codeAt(word, 0) > 0x39 ? constant(word) : IS_NUMBER.test(word) ? word : undefined
}

/** As `scalar`, and also for Python's spellings of a number (`+1`, `.5`, `2.`, `1_000`), with the same digits. */
export function literalScalar(word: string): string | undefined {
  return scalar(word) ?? respelledNumber(word)
}

function respelledNumber(word: string): string | undefined {
  const json = word
    .replace(/^\+/, '')
    .replace(/(?<=\d)_(?=\d)/g, '')
    .replace(/^(-?)\.(?=\d)/, '$10.')
    .replace(/(?<=\d)\.(?!\d)/, '.0')
  return IS_NUMBER.test(json) ? json : undefined
}
