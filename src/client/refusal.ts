/** What to give up when an engine refuses a request. */

import type { Diagnostic, Json } from '../common/index.ts'
import { engineError } from '../stream/errors.ts'
import { parseOr } from '../stream/wire.ts'
import type { Attempt, Concessions } from './plan.ts'
import { accepted, type Reply, within } from './transport.ts'

/** Something that a request can do without. */
export interface Concession {
  options: Concessions
  warning: Diagnostic
}

/** A refusal comes with the headers. Waiting longer would only keep the client from its keep-alives. */
const PEEK_MS = 250

const NO_BUDGET: Concession = {
  options: { thinkingBudget: undefined },
  warning: {
    code: 'thinking-budget-ignored',
    message: 'The engine refused the thinking budget, so the request was sent again without it.',
  },
}
const NO_TAG: Concession = {
  options: { structuralTag: false },
  warning: {
    code: 'tag-refused',
    message:
      'The engine refused the structural tag, so the request was sent again without it. If it always does, set the grammar backend or the xgrammar version that it has, or turn tags off.',
  },
}
const NO_STREAM: Concession = {
  options: { whole: true },
  warning: {
    code: 'stop-applied-late',
    message:
      'The engine refused to stream a request, so it writes on past a stop string, and the answer is cut afterwards. Set max_tokens, or leave out the field that cannot be streamed.',
  },
}

const isRefusal = (status: number) => status === 400 || status === 422

/** The engine's words, if it refused the request. SGLang reports a bad grammar in the first frame, under a 200. */
export async function refusalIn(reply: Reply, { tagIsOptional, body }: Attempt): Promise<string | undefined> {
  if (isRefusal(reply.status)) return reply.text()
  if (!accepted(reply) || !tagIsOptional || !body.stream) return undefined
  const first = await within(PEEK_MS, reply.peek(), '')
  const frame = parseOr<Json | null>(/^data:(.*)/.exec(first)?.[1] ?? '', null)
  return frame?.error && isRefusal(engineError(frame).status) ? first : undefined
}

/** What may mend a refusal, unless it has been tried. */
export function concessionFor(
  refusal: string | undefined,
  attempt: Attempt,
  conceded: Concessions,
): Concession | undefined {
  if (refusal === undefined) return undefined
  if (attempt.hasBudget && /budget/i.test(refusal)) return NO_BUDGET
  if (attempt.gathers && /stream/i.test(refusal)) return NO_STREAM
  return attempt.tagIsOptional && conceded.structuralTag !== false ? NO_TAG : undefined
}
