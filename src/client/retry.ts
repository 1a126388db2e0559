/** Sends a request again without the part that the engine refused, if it can do without. */
import { isObject, parseJson, writeJson } from '../common/index.ts'
import { jsonOrText } from '../common/wire.ts'
import { engineError, StreamError } from '../stream/errors.ts'
import { type ChatJob, effortIn, type PlannedRequest } from './job.ts'
import { planner } from './plan.ts'
import { blame, has, isRefusal, type Part, warningOf } from './refusals.ts'
import { accepted, type Reply, type Send, within } from './transport.ts'

/** A refusal comes with the headers. Waiting longer would only keep the client from its keep-alives. */
const PEEK_MS = 250

/** Gives the last reply, with the request that got it. Each part is left out once at most. */
export async function sendWithRetries<Received extends Reply>(job: ChatJob, send: Send<Received>) {
  const { model, refusals, target } = job
  const plan = planner(job)
  const isKnown = (part: Part) => refusals.has(model, part)
  const omitted = effortIn(job).filter(isKnown)
  let refused: { reply: Received; sent: PlannedRequest } | undefined
  for (;;) {
    const sent = await plan(omitted).catch((error) => {
      // The route that renders the prompt may refuse the effort, as chat would.
      const parts = effortIn(job).filter(({ kind, name }) => !has(omitted, kind, name))
      const blamed = error instanceof StreamError && blame(error.message, parts, target.engine)
      if (!blamed) throw error
      omitted.push(blamed)
    })
    if (!sent) continue
    const known = sent.optional.find(isKnown)
    if (known) {
      omitted.push(known)
      continue
    }
    // There turned out to be no other way.
    if (refused && writeJson(sent.body) === writeJson(refused.sent.body)) return { ...refused, warnings: [] }
    refused?.reply.cancel()
    const reply = await send({ path: sent.path, body: sent.body })
    const refusal = await refusalIn(reply, sent)
    const blamed = refusal !== undefined && blame(refusal, sent.optional, target.engine)
    if (!blamed) {
      // Only a request that is taken without them shows that these parts were at fault.
      if (accepted(reply) && refusal === undefined) for (const part of omitted) refusals.add(model, part)
      return { reply, sent, warnings: [...sent.warnings, ...omitted.flatMap((part) => warningOf(part) ?? [])] }
    }
    refused = { reply, sent }
    omitted.push(blamed)
  }
}

/** The engine's words, if it refused the request. SGLang reports a bad grammar in the first frame, under a 200. */
async function refusalIn(reply: Reply, { optional, body }: PlannedRequest): Promise<string | undefined> {
  if (isRefusal(reply.status)) return wordsOf(jsonOrText(await reply.text()))
  if (!accepted(reply) || !body.stream || !optional.some(mayFailLate)) return undefined
  const first = await within(PEEK_MS, reply.peek(), '')
  const frame = parseJson(/^data:(.*)/m.exec(first)?.[1] ?? '')
  const isError = isObject(frame) && (frame.error || frame.object === 'error')
  return isError && isRefusal(engineError(frame).status) ? wordsOf(frame) : undefined
}

/** Unknown fields are refused before a stream begins, so most requests need not wait for a first frame. */
const mayFailLate = ({ kind, value }: Part): boolean => kind === 'budget' || value !== undefined

function wordsOf(body: unknown): string {
  const { message, detail } = engineError(body)
  return typeof detail?.param === 'string' ? `${detail.param}: ${message}` : message
}
