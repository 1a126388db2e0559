/** Tries an engine and its template out, before the first request that depends on them. */
import { plainFormat } from '../catalog/plain.ts'
import { type Json, merged, type TemplateGap, without, writeJson } from '../common/index.ts'
import { jsonOrText } from '../common/wire.ts'
import type { Conduct, Trial } from '../engines/index.ts'
import { presumedGaps, SampleChats } from '../history/index.ts'
import { forTemplate } from '../request/adjust.ts'
import { prepareRequest } from '../request/prepare.ts'
import { poster } from './learning.ts'
import type { Render } from './prompt.ts'
import { isRefusal, withoutEffort } from './refusals.ts'
import type { AskRoute } from './routes.ts'
import type { Target } from './target.ts'
import { jsonIn, refusalOf, type Send } from './transport.ts'

const TRIAL_TIMEOUT_MS = 120_000

const parameters = { type: 'object', properties: { key: { type: 'string' } }, required: ['key'] }
const TOOLS = [{ type: 'function', function: { name: 'look_up', description: 'Looks a key up', parameters } }]
const QUESTION = { role: 'user', content: 'Hello' }

function historyWith(key: string, content = 'Found'): Json[] {
  const id = 'abcdefgh1'
  const call = { id, type: 'function', function: { name: 'look_up', arguments: writeJson({ key }) } }
  const result = { role: 'tool', tool_call_id: id, content }
  return [QUESTION, { role: 'assistant', content: '', tool_calls: [call] }, result]
}

/** A request of our own, as its template must see it. It holds nothing that an engine is likely to refuse. */
function sample(model: unknown, { engine, format, chatTemplate }: Target, messages: Json[], tools?: Json[]): Json {
  const options = { format: format ?? plainFormat(), chatTemplate, templateLacks: [], thinking: true }
  const prepared = prepareRequest({ model, messages, tools }, engine, options)
  return forTemplate(merged(prepared, { request: withoutEffort(prepared.request) }))
}

/** What the engine does with the model's turns. It rejects if the engine failed, so that nothing is kept. */
export async function examineEngine(model: unknown, target: Target, send: Send, render: Render): Promise<Conduct> {
  const signal = AbortSignal.timeout(TRIAL_TIMEOUT_MS)
  const post: Trial['post'] = async (path, body) => {
    const reply = await send({ path, body, signal })
    if (!isRefusal(reply.status)) return { json: await jsonIn(reply) }
    return { refusal: refusalOf(jsonOrText(await reply.text()), reply.status).message }
  }
  const request = without(sample(model, target, [QUESTION], TOOLS), ['return_prompt_text'])
  const idsOf = async (request: Json) => (await render(request, true).catch(() => undefined))?.ids
  const answers = async (path: string) => Boolean(await jsonIn(await send({ path, signal })).catch(() => undefined))
  return (await target.engine.examine?.({ request, post, idsOf, answers })) ?? {}
}

/** What a chat template cannot write, from prompts that should differ. Gives nothing if no prompt could be had. */
export async function examineTemplate(model: unknown, target: Target, render: Render) {
  const promptOf = async (messages: Json[], tools?: Json[]) => {
    const { ids, text } = await render(sample(model, target, messages, tools), true)
    return ids?.join() ?? text
  }
  const asked = await promptOf([QUESTION], TOOLS)
  if (asked === undefined) return undefined
  const [bare, one, other] = await Promise.all([
    promptOf([QUESTION]),
    promptOf(historyWith('one'), TOOLS),
    promptOf(historyWith('another'), TOOLS),
  ])
  const [tools, calls] = [asked === bare, one === other]
  // Prompts that are all the same say nothing of a template. Nor does a refusal alone, which may be the engine's.
  if (one === asked || (!tools && (!calls || one === undefined))) return []
  const [otherResult, ...withSystem] = await Promise.all([
    promptOf(historyWith('one', 'Not found'), TOOLS),
    ...['one', 'another'].map((content) => promptOf([{ role: 'system', content }, QUESTION])),
  ])
  const lacks = { tools, calls, results: one === otherResult, system: withSystem[0] === withSystem[1] }
  return (Object.keys(lacks) as (keyof typeof lacks)[]).filter((gap) => lacks[gap])
}

/** The shapes of history that the engine refuses or garbles. It has no `gaps` if the prompts do not show them. */
export async function examineShapes(
  model: unknown,
  target: Target,
  lacks: readonly TemplateGap[],
  render: Render,
  ask: AskRoute,
) {
  const { renderChat } = target.engine
  async function promptOf({ messages: given, tools: declared }: SampleChats['chats'][number]) {
    const request = sample(model, target, given, lacks.includes('tools') ? undefined : declared)
    if (!renderChat) return (await render(request, false)).text
    const { messages, tools, chat_template_kwargs } = request
    return renderChat(poster(ask), { model, messages, tools, chat_template_kwargs })
  }
  const samples = new SampleChats({ lacks, hasDeveloper: !presumedGaps(target).includes('developer') })
  const [plain, ...others] = samples.chats
  const first = plain && (await promptOf(plain))
  if (first === undefined) return undefined
  if (!samples.isEchoedIn(first)) return {}
  return { gaps: samples.gapsShownBy([first, ...(await Promise.all(others.map(promptOf)))]) }
}
