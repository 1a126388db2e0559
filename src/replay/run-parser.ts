/** The parser under test: ours, or someone else's. */
import { z } from 'zod'
import { collect, createParser } from '../catalog/index.ts'
import type { Message, ParseEvent } from '../common/index.ts'
import { type Case, optional, validate } from '../transcripts/case.ts'
import type { Outcome } from './compare.ts'

/** What another project's parser made of a turn. A missing or `null` field counts as empty. */
export interface ForeignMessage {
  reasoning?: string | null
  content?: string | null
  /** Give `arguments` as JSON text where you can: a JavaScript value has already lost the digits of a long number. */
  toolCalls?: readonly { id?: string | null; name: string; arguments?: unknown }[] | null
  /** Checked only if it is given. */
  finishReason?: string | null
}

/** Any parser, as a function from deltas to a message. It returns `undefined` to skip a format that it does not read. */
export type ForeignParser = (
  deltas: string[],
  turn: Case,
) => ForeignMessage | undefined | Promise<ForeignMessage | undefined>

/** Feeds a parser its input piece by piece, and collects what it reports. */
export function feed<Piece>(
  parser: { push(piece: Piece): readonly ParseEvent[]; end(reason: string): readonly ParseEvent[] },
  pieces: readonly Piece[],
  finishReason: string,
): Message {
  const events: ParseEvent[] = []
  for (const piece of pieces) for (const event of parser.push(piece)) events.push(event)
  return collect(events.concat(parser.end(finishReason)))
}

/** What our own parser makes of a turn that arrives as `deltas`. */
export function parseDeltas(deltas: readonly string[], { options, finishReason }: Case): Message {
  return feed(createParser(options), deltas, finishReason)
}

const text = z.nullish(z.string()).transform((given) => given ?? '')
const asText = (given: unknown = {}) => (typeof given === 'string' ? given : JSON.stringify(given))
const foreignCall = z.object({ id: text, name: z.string(), arguments: z.unknown().optional().transform(asText) })

const foreignMessage = z.object({
  reasoning: text,
  content: text,
  toolCalls: z.nullish(z.array(foreignCall)).transform((calls) => calls ?? []),
  finishReason: optional(z.string()),
})

/** Checks the shape of a foreign parser's answer, and fills in what it left out. */
export const toOutcome = (answer: ForeignMessage): Outcome => validate(foreignMessage, answer)
