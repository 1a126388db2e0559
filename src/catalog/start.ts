import type { ModelLine } from '../../parsers/index.ts'
import type { Message, Trace } from '../common/index.ts'
import type { Format } from '../format/index.ts'
import { collect, HoldingParser, type Parser, TurnParser } from '../parser/index.ts'
import { withJsonCalls } from './json-calls.ts'
import type { ParseOptions, ParserOptions } from './options.ts'

interface Found {
  format: Format
  model?: ModelLine
}

/** Starts a turn once its format is found and its options are checked. `whole` is all of the output, if that is known. */
export function parserFor({ format, model }: Found, options: ParserOptions, trace?: Trace, whole?: string): Parser {
  const read = options.jsonCalls ? withJsonCalls(format, typeof options.toolChoice === 'object') : format
  if (model?.thinking === false) options.holdDrafts = false
  const usualStart = model?.startsIn ?? format.startsIn ?? 'content'
  const parser = new TurnParser(read, options, usualStart, typeof trace === 'function' ? trace : undefined, whole)
  return options.holdCalls ? new HoldingParser(parser) : parser
}

export function readWhole(found: Found, options: ParseOptions, text: string): Message {
  const parser = parserFor(found, options, undefined, text)
  return collect([...parser.push(text), ...parser.end(options.finishReason)])
}
