import type { Message, Trace } from '../common/index.ts'
import type { Format } from '../format/index.ts'
import { collect, type Parser, TurnParser, tailOf } from '../parser/index.ts'
import { withJsonCalls } from './json-calls.ts'
import { PARSE_OPTIONS, PARSER_OPTIONS, type ParseOptions, type ParserOptions, readOptions } from './options.ts'
import { resolveModel } from './resolve.ts'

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
  return parserFor(readOptions(options, PARSER_OPTIONS), typeof trace === 'function' ? trace : undefined)
}

/** Reads a whole output: exactly one `push`, then `end`, then `collect`. */
export function parse(text: string, options: ParseOptions): Message {
  const settings = readOptions(options, PARSE_OPTIONS)
  const parser = parserFor(settings, undefined)
  return collect([...parser.push(text), ...parser.end(settings.finishReason)])
}

function parserFor(options: ParserOptions, trace: Trace | undefined): Parser {
  const { format, model } = resolveModel(options)
  const read = options.jsonCalls ? withJsonCalls(format, typeof options.toolChoice === 'object') : format
  if (model?.thinking === false) options.holdDrafts = false
  return new TurnParser(read, options, model?.startsIn ?? format.startsIn ?? 'content', trace)
}

/** The least of a prompt that gives the same start state. It holds nothing of the conversation before the turn. */
export function promptTail(format: Format, prompt: string): string {
  const { marker, text } = tailOf(format, prompt)
  return marker + text
}
