import type { ModelLine } from '../../parsers/index.ts'
import type { Message, Trace } from '../common/index.ts'
import type { Format } from '../format/index.ts'
import { collect, HoldingParser, type Parser, TurnParser } from '../parser/index.ts'
import { withJsonCalls } from './json-calls.ts'
import type { ParserOptions } from './options.ts'

/** Starts a turn once its format is found and its options are checked. */
export function parserFor(
  { format, model }: { format: Format; model?: ModelLine },
  options: ParserOptions,
  trace?: Trace,
): Parser {
  const read = options.jsonCalls ? withJsonCalls(format, typeof options.toolChoice === 'object') : format
  if (model?.thinking === false) options.holdDrafts = false
  const usualStart = model?.startsIn ?? format.startsIn ?? 'content'
  const parser = new TurnParser(read, options, usualStart, typeof trace === 'function' ? trace : undefined)
  return options.holdCalls ? new HoldingParser(parser) : parser
}

export function readWhole(parser: Parser, text: string, finishReason: string | undefined): Message {
  return collect([...parser.push(text), ...parser.end(finishReason)])
}
