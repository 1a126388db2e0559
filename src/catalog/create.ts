import type { Message, Trace } from '../common/index.ts'
import type { Format } from '../format/index.ts'
import { type Parser, tailOf } from '../parser/index.ts'
import { PARSE_OPTIONS, PARSER_OPTIONS, type ParseOptions, type ParserOptions, readOptions } from './options.ts'
import { resolveModel } from './resolve.ts'
import { parserFor, readWhole } from './start.ts'

/**
 * Makes the parser for one turn. A mistake in the options throws an `OptionsError`; model output never throws.
 * `trace` is told what became of every character.
 *
 * @example
 * const parser = createParser({ format: 'qwen3' })
 * parser.push('<think>Easy.</think>4') // → a reasoning event and a content event
 * parser.end('stop')                   // → [{ type: 'finish', reason: 'stop' }]
 */
export function createParser(options: ParserOptions, trace?: Trace): Parser {
  const settings = readOptions(options, PARSER_OPTIONS)
  return parserFor(resolveModel(settings), settings, trace)
}

/** Reads a whole output: exactly one `push`, then `end`, then `collect`. */
export function parse(text: string, options: ParseOptions): Message {
  const settings = readOptions(options, PARSE_OPTIONS)
  return readWhole(resolveModel(settings), settings, text)
}

/** The least of a prompt that gives the same start state. It holds nothing of the conversation before the turn. */
export function promptTail(format: Format, prompt: string): string {
  const { marker, text } = tailOf(format, prompt)
  return marker + text
}
