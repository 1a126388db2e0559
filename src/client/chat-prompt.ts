/** On the chat route the engine renders the prompt itself. We ask for no more of it than the turn's start depends on. */
import type { Json } from '../common/index.ts'
import { CONSTRAINT_FIELDS } from '../grammar/constraints.ts'
import { sizeOf } from '../grammar/size-limit.ts'
import { abridged, canAbridge } from '../request/abridge.ts'
import { limitOf } from '../request/room.ts'
import type { PlannedRequest, PreparedJob } from './job.ts'
import { mediaIn, type Rendered } from './prompt.ts'

/** In characters of JSON. */
const LONG_REQUEST = 2 ** 15

interface ChatPrompt extends Pick<PlannedRequest, 'countPrompt'> {
  /** It has no `ids` if those would not be the whole prompt's. */
  rendered: Rendered
  /** The engine is to echo the prompt though it is known, to show whether it does that. */
  triesEcho?: boolean
}

/** `request` is the job's, as its template must see it. */
export async function chatPromptOf(job: PreparedJob, request: Json): Promise<ChatPrompt> {
  const { prepared, target, render } = job
  if ((target.prompt ?? target.startsIn) !== undefined) return { rendered: {} }
  const whole = () => render(request, false, prepared)
  const countPrompt = async () => (await whole()).ids?.length
  const size = sizeOf([request.messages, request.tools], LONG_REQUEST)
  if (size <= LONG_REQUEST) {
    const triesEcho = isEchoEnough(job, size)
    return triesEcho && job.isPromptEchoed ? { rendered: {}, countPrompt } : { rendered: await whole(), triesEcho }
  }
  // The messages for a standard server have not been checked.
  const { truncates, isStandard } = target.engine
  if (truncates || isStandard || !canAbridge(request)) return { rendered: await whole() }
  const { ids, ...rendered } = await render(abridged(request), false, prepared)
  return { rendered, countPrompt: ids && countPrompt }
}

/** Whether only the parser depends on the prompt, so that it is soon enough if the engine's reply shows it. */
function isEchoEnough({ prepared, target }: PreparedJob, size: number): boolean {
  const { request, engine, toolRules, prefill } = prepared
  if (!engine.chatFields?.return_prompt_text || target.engineParsesReasoning || mediaIn(request)) return false
  const hasGrammar = toolRules.tools.length > 0 || CONSTRAINT_FIELDS.some((field) => request[field] != null)
  const mayNotFit = (limitOf(request) ?? 0) + size > (target.contextLength ?? Number.POSITIVE_INFINITY)
  return !hasGrammar && !mayNotFit && prefill === undefined
}
