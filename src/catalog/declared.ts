/** The parser for a format that the caller holds. It imports no catalog, so a bundle ships only that format. */
import { type Message, OptionsError, type Trace } from '../common/index.ts'
import { asFormat, type Format, type FormatDeclaration } from '../format/index.ts'
import type { Parser, TurnOptions } from '../parser/index.ts'
import { PARSE_OPTIONS, PARSER_OPTIONS, type ParserOptions, readOptions } from './options.ts'
import { parserFor, readWhole } from './start.ts'

/** A parser's options, with the format itself in place of any name. */
export interface CoreOptions extends TurnOptions {
  format: FormatDeclaration
}

/**
 * Makes the parser for one turn, as the root entry's `createParser` does.
 *
 * @example
 * import { qwen3 } from 'unbraid/formats/qwen3'
 * const parser = createParser({ format: qwen3 })
 */
export function createParser(options: CoreOptions, trace?: Trace): Parser {
  const settings = readOptions(options, PARSER_OPTIONS)
  return parserFor(declared(settings), settings, trace)
}

/** Reads a whole output: exactly one `push`, then `end`, then `collect`. */
export function parse(text: string, options: CoreOptions & { finishReason?: string | null }): Message {
  const settings = readOptions(options, PARSE_OPTIONS)
  return readWhole(declared(settings), settings, text)
}

function declared({ format, model }: ParserOptions): { format: Format } {
  if (typeof format === 'object' && model === undefined) return { format: asFormat(format) }
  throw new OptionsError(
    'unbraid/core knows no format or model by name. Pass as "format" one from unbraid/formats/NAME, or import from unbraid.',
  )
}
