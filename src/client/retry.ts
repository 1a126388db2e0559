/** Sends a request again without the part that the engine refused, if it can do without. */
import { isObject, parseJson } from '../common/index.ts'
import { engineError } from '../stream/errors.ts'
import type { OptionalPart, Plan, PlannedRequest } from './plan.ts'
import { accepted, type Reply, type Send, within } from './transport.ts'

/** A refusal comes with the headers. Waiting longer would only keep the client from its keep-alives. */
const PEEK_MS = 250

/** The refusals that each part is blamed for, and the warning once it has been left out. */
const PARTS: Record<OptionalPart, { blamedFor: RegExp; code: string; message: string }> = {
  budget: {
    blamedFor: /budget/i,
    code: 'thinking-budget-ignored',
    message: 'The engine refused the thinking budget, so the request was sent again without it.',
  },
  stream: {
    blamedFor: /stream/i,
    code: 'stop-applied-late',
    message:
      'The engine refused to stream a request, so it writes on past a stop string, and the answer is cut afterwards. Set max_tokens, or leave out the field that cannot be streamed.',
  },
  tag: {
    blamedFor: /^/,
    code: 'tag-refused',
    message:
      'The engine refused the structural tag, so the request was sent again without it. If it always does, set the grammar backend or the xgrammar version that it has, or turn tags off.',
  },
}

/** Gives the last reply, with the request that got it. Each part is left out once at most. */
export async function sendWithRetries<Answer extends Reply>(plan: Plan, send: Send<Answer>) {
  const omitted: OptionalPart[] = []
  for (;;) {
    const sent = plan(omitted)
    const reply = await send({ path: sent.path, body: sent.body })
    const refusal = await refusalIn(reply, sent)
    const blamed = sent.optional.find((part) => refusal !== undefined && PARTS[part].blamedFor.test(refusal))
    if (!blamed) {
      const retried = omitted.map((part) => ({ code: PARTS[part].code, message: PARTS[part].message }))
      return { reply, sent, warnings: [...sent.warnings, ...retried] }
    }
    reply.cancel()
    omitted.push(blamed)
  }
}

const isRefusal = (status: number) => status === 400 || status === 422

/** The engine's words, if it refused the request. SGLang reports a bad grammar in the first frame, under a 200. */
async function refusalIn(reply: Reply, { optional, body }: PlannedRequest): Promise<string | undefined> {
  if (isRefusal(reply.status)) return reply.text()
  if (!accepted(reply) || !optional.includes('tag') || !body.stream) return undefined
  const first = await within(PEEK_MS, reply.peek(), '')
  const frame = parseJson(/^data:(.*)/.exec(first)?.[1] ?? '')
  return isObject(frame) && frame.error && isRefusal(engineError(frame).status) ? first : undefined
}
