import type { ParserOptions } from '../catalog/options.ts'
import { InputError } from '../files/errors.ts'
import { inputName } from '../files/read.ts'
import type { Detokenizer } from '../stream/hooks.ts'
import { readRawText } from './raw-text.ts'

const SEPARATORS = /[\s,[\]]+/

/** The events of a turn that comes as token ids. */
export async function* idEvents(path: string, model: Detokenizer, options: ParserOptions, reason?: string) {
  const parser = model.createParser(options)
  const toIds = (words: string[]) => words.filter((word) => word !== '').map((word) => toId(word, path))
  let unfinished = ''
  for await (const text of readRawText(path)) {
    const words = (unfinished + text).split(SEPARATORS)
    unfinished = words.pop() ?? ''
    yield parser.push(toIds(words))
  }
  yield parser.push(toIds([unfinished]))
  yield parser.end(reason)
}

function toId(word: string, path: string): number {
  if (/^\d+$/.test(word)) return Number(word)
  throw new InputError(inputName(path), `${JSON.stringify(word.slice(0, 40))} is not a token id`)
}
