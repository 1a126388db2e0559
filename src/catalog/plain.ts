import { plain } from '../../parsers/plain.ts'
import { defineFormat, type Format } from '../format/index.ts'

export { plainResult } from '../../parsers/plain.ts'

const unreasoning = defineFormat({ ...plain, reasoning: undefined })

/** The format for a model of no known format, whose tools are described in its prompt. It reasons if its template does. */
export function plainFormat(chatTemplate?: string): Format {
  return chatTemplate?.includes(plain.reasoning?.close.trim() ?? '') === false ? unreasoning : plain
}

/** Kept, since each format object is compiled once. */
const extended = new WeakMap<Format, Format>()

/** A format that has no calls, with plain ones. It keeps its turns, stop tokens and reasoning. */
export function withPlainCalls(format: Format): Format {
  const newTurn = [...(format.newTurn ?? []), ...(plain.newTurn ?? [])]
  const made = extended.get(format) ?? defineFormat({ ...format, call: plain.call, newTurn })
  extended.set(format, made)
  return made
}

const thinking = new WeakMap<Format, Format>([[unreasoning, plain]])

/** The format to read a turn with. A template that knows no calls may be a stand-in, under which a model still thinks. */
export function withAnyThought(format: Format): Format {
  const isOfTemplate = isPlain(format) || format.call === plain.call || (format.id === 'learned' && !format.call)
  if (format.reasoning || format.messages || !isOfTemplate) return format
  const made = thinking.get(format) ?? defineFormat({ ...format, reasoning: plain.reasoning })
  thinking.set(format, made)
  return made
}

export const isPlain = (format: Format): boolean => format === plain || format === unreasoning
