/** Sends a request again without the part that the engine refused, if it can do without, or with less asked of a full context. */
import { isObject, parseJson, writeJson } from '../common/index.ts'
import { jsonOrText } from '../common/wire.ts'
import { LIMIT_LOWERED, limitOf, withLimit } from '../request/room.ts'
import { engineError, StreamError } from '../stream/errors.ts'
import { answerCapIn, overflowIn } from '../stream/overflow.ts'
import { type ChatJob, effortIn, type PlannedRequest } from './job.ts'
import { contextFull, withLessAsked } from './overflow.ts'
import { planner } from './plan.ts'
import { blame, has, isRefusal, type Part, warningOf } from './refusals.ts'
import { accepted, type Reply, type Send, within } from './transport.ts'

/** A refusal comes with the headers. Waiting longer would only keep the client from its keep-alives. */
const PEEK_MS = 250
/** An engine may first name its context alone, and only then what the prompt leaves of it. */
const MAX_LOWERINGS = 3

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
    const { reply, refusal, isLowered } = await sendWithinContext(job, sent, send)
    const blamed = refusal && blame(wordsOf(refusal), sent.optional, target.engine)
    if (!blamed) {
      // Only a request that is taken without them shows that these parts were at fault.
      if (accepted(reply) && refusal === undefined) for (const part of omitted) refusals.add(model, part)
      const lowered = isLowered && !sent.warnings.some(({ code }) => code === LIMIT_LOWERED.code) ? [LIMIT_LOWERED] : []
      return {
        reply,
        sent,
        warnings: [...sent.warnings, ...lowered, ...omitted.flatMap((part) => warningOf(part) ?? [])],
      }
    }
    refused = { reply, sent }
    omitted.push(blamed)
  }
}

/** Sends a request, with less asked for its answer if the engine has no room. Throws if the prompt itself has none. */
async function sendWithinContext<Received extends Reply>(job: ChatJob, sent: PlannedRequest, send: Send<Received>) {
  for (let { body } = sent, lowerings = 0; ; lowerings++) {
    const reply = await send({ path: sent.path, body, readWith: sent.options })
    const refusal = await refusalIn(reply, sent)
    const cap = refusal && answerCapIn(refusal.message)
    if (cap && cap < (limitOf(body) ?? 0) && lowerings < MAX_LOWERINGS) {
      reply.cancel()
      body = withLimit(body, cap)
      continue
    }
    const said = refusal && overflowIn(refusal.message, refusal.detail)
    if (!said) return { reply, refusal, isLowered: lowerings > 0 }
    reply.cancel()
    const prompt = said.prompt ?? sent.sizes?.prompt ?? (await sent.countPrompt?.())
    const overflow = { ...said, prompt, limit: said.limit ?? sent.sizes?.limit }
    const lowered = lowerings < MAX_LOWERINGS && withLessAsked(body, overflow)
    if (!lowered) throw contextFull(job, overflow, refusal.detail)
    body = lowered
  }
}

/** The engine's error, if it refused the request. SGLang reports a bad grammar in the first frame, under a 200. */
async function refusalIn(reply: Reply, { optional, body }: PlannedRequest): Promise<StreamError | undefined> {
  // Some engines take a prompt that is too long for a failure of their own.
  const error = reply.status >= 400 ? engineError(jsonOrText(await reply.text()), reply.status) : undefined
  if (error) return isRefusal(error.status) ? error : undefined
  if (!accepted(reply) || !body.stream || !optional.some(mayFailLate)) return undefined
  const first = await within(PEEK_MS, reply.peek(), '')
  const frame = parseJson(/^data:(.*)/m.exec(first)?.[1] ?? '')
  const isError = isObject(frame) && (frame.error || frame.object === 'error')
  return isError && isRefusal(engineError(frame).status) ? engineError(frame) : undefined
}

/** Unknown fields are refused before a stream begins, so most requests need not wait for a first frame. */
const mayFailLate = ({ kind, value }: Part): boolean => kind === 'budget' || value !== undefined

function wordsOf({ message, detail }: StreamError): string {
  return typeof detail?.param === 'string' ? `${detail.param}: ${message}` : message
}
