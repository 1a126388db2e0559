/** A format and a parser's options as plain data, for a recording or a page. */
import { catalog } from '../../parsers/index.ts'
import { type Format, type FormatDeclaration, nameOf } from '../format/index.ts'
import { promptTail } from './create.ts'
import type { ParserOptions } from './options.ts'
import { resolveFormat } from './resolve.ts'

export const isBuiltIn = (format: Format): boolean => catalog.some((entry) => entry.format === format)

/** What JSON can hold of a format, and the keys of the functions that it cannot. */
export function declarationOf({ markers, ...format }: Format): { data: FormatDeclaration; functions: string[] } {
  const functions: string[] = []
  const json = JSON.stringify(format, (key, value) => (typeof value === 'function' ? void functions.push(key) : value))
  return { data: JSON.parse(json), functions }
}

/** A user's format as its declaration. One that is built in, or that holds a function, as its name. */
export function storedFormat(format: Format): string | FormatDeclaration {
  const declaration = isBuiltIn(format) ? undefined : declarationOf(format)
  return declaration?.functions.length === 0 ? declaration.data : nameOf(format)
}

/** A prompt's tail, to stand in for it. An empty one would turn a certain start into a guess. */
export const shortPrompt = (format: Format, prompt: string): string => promptTail(format, prompt) || '\n'

/** Keeps only the prompt's tail, so that nothing of the conversation is stored. */
export function storedOptions(options: ParserOptions): ParserOptions {
  const format = resolveFormat(options)
  const prompt = options.prompt && { prompt: shortPrompt(format, options.prompt) }
  return { ...options, format: storedFormat(format), ...prompt }
}
