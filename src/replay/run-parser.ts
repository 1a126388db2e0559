/** The parser under test: ours, or someone else's. */
import { z } from 'zod'
import { collect, createParser } from '../catalog/index.ts'
import type { Message, ParseEvent } from '../common/index.ts'
import { type Case, validate } from '../transcripts/case.ts'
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
  function* events() {
    for (const piece of pieces) yield* parser.push(piece)
    yield* parser.end(finishReason)
  }
  return collect(events())
}

/** What our own parser makes of a turn that arrives as `deltas`. */
export function parseDeltas(deltas: readonly string[], { options, finishReason }: Case): Message {
  return feed(createParser(options), deltas, finishReason)
}

const foreignMessage = z.object({
  reasoning: z.string().nullish(),
  content: z.string().nullish(),
  toolCalls: z
    .array(z.object({ id: z.string().nullish(), name: z.string(), arguments: z.unknown().optional() }))
    .nullish(),
  finishReason: z.string().nullish(),
})

/** Checks the shape of a foreign parser's answer, and fills in what it left out. */
export function toOutcome(answer: ForeignMessage): Outcome {
  const { reasoning, content, toolCalls, finishReason } = validate(foreignMessage, answer)
  return {
    reasoning: reasoning ?? '',
    content: content ?? '',
    toolCalls: (toolCalls ?? []).map(({ id, name, arguments: given = {} }) => ({
      id: id ?? '',
      name,
      arguments: typeof given === 'string' ? given : JSON.stringify(given),
    })),
    finishReason: finishReason ?? undefined,
  }
}
