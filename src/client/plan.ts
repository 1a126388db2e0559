/** Decides by which route one chat request goes to its engine. */

import { merged, RequestError } from '../common/index.ts'
import { givesRawChat, type RenderedPrompt } from '../engines/index.ts'
import { forTemplate } from '../request/adjust.ts'
import { losesFormatOnChat, needsOf } from '../request/needs.ts'
import { type PreparedRequest, prepareRequest } from '../request/prepare.ts'
import { guess } from '../request/start.ts'
import { StreamError } from '../stream/errors.ts'
import { chatPromptOf } from './chat-prompt.ts'
import { type ChatJob, effortIn, hasResponseFormat, type Plan, type PlannedRequest, type PreparedJob } from './job.ts'
import { contextFull } from './overflow.ts'
import { parsePlan } from './parsed.ts'
import { passThrough } from './pass-through.ts'
import { mediaIn } from './prompt.ts'
import { blame, EFFORT, has, type Part, withoutEffort } from './refusals.ts'
import { turnKindOf } from './start-history.ts'

/** Gives the function that writes a request without some parts. It renders anew only if they change prompt or route. */
export function planner(job: ChatJob): (omitted: readonly Part[]) => Promise<PlannedRequest> {
  const plans = new Map<string, Promise<Plan>>()
  return async (omitted) => {
    const [noEffort, noParser, noChat] = [has(omitted, 'field', EFFORT), has(omitted, 'choice'), has(omitted, 'chat')]
    const key = [noEffort, noParser, noChat].join()
    const target = merged(
      job.target,
      { engineParsesCalls: !noParser && mayParseCalls(job) },
      noChat && { hidesTools: true },
    )
    const prepared = noEffort && job.prepared ? lackingEffort(job.prepared) : job.prepared
    const plan = plans.get(key) ?? planFor(merged(job, { target, prepared }))
    plans.set(key, plan)
    return (await plan)(omitted)
  }
}

/** Where that is not known, the guess is the one that the engine will refuse if it is wrong, and that loses no call. */
function mayParseCalls({ target, prepared }: ChatJob): boolean {
  return target.engineParsesCalls ?? Boolean(target.engine.discardsCalls && prepared?.toolRules.tools.length)
}

/** Where the effort was the switch, the model is now free to think. */
function lackingEffort(prepared: PreparedRequest): PreparedRequest {
  const request = withoutEffort(prepared.request)
  if (!prepared.startGuess.isSwitchedOff || !prepared.format.thinking?.toggles?.[EFFORT])
    return { ...prepared, request }
  const message = 'The engine refuses the switch for thinking, so the model may think all the same.'
  const warnings = [...prepared.warnings, { code: 'thinking-not-switchable' as const, message }]
  return { ...prepared, request, warnings, startGuess: guess('content', 'fresh') }
}

/** Chat where that gives raw text; else completions, if the prompt can be had as ids; else the engine's own parser. */
async function planFor(job: ChatJob): Promise<Plan> {
  const { request, prepared, target, render } = job
  const { mode = 'auto', engine, tokenizer } = target
  if (!prepared || mode === 'passthrough') return passThrough(job)
  const { format } = prepared
  const readyJob = merged(job, { prepared })
  const route = mode === 'auto' ? neededRoute(readyJob) : mode
  if (route ? route === 'chat' : suitsChat(readyJob) && !(await closesPrefill(readyJob))) return onChat(readyJob)

  const media = mediaIn(request)
  const own = forTokenizer(readyJob)
  const {
    text: prompt,
    ids: promptIds,
    error,
    ...rendered
  } = media ? {} : await render(forTemplate(own.prepared), true, own.prepared)
  if (prompt && (promptIds || mode === 'completions' || engine.completionsApi)) {
    const stopTokenIds = format.stops
      .map((stop) => tokenizer?.encode(stop))
      .flatMap((ids) => (ids?.length === 1 ? ids : []))
    const contextLength = target.contextLength ?? rendered.contextLength
    return parsePlan(unlessTruncated(rendered, own), {
      route: 'completions',
      prompt,
      promptIds,
      stopTokenIds,
      contextLength,
    })
  }
  if (error instanceof StreamError && blame(error.message, effortIn(job), engine)) throw error
  if (mode === 'auto') {
    const parses = !givesRawChat(engine, format) && { engineParsesCalls: true }
    return onChat(merged(readyJob, { target: merged(target, parses) }))
  }
  if (media)
    throw new RequestError(media, 'Only text can be sent in completions mode. Images and files need chat mode.')
  if (error) throw error
  const message = `Completions mode needs a rendered prompt, and ${engine.name} gave none. Give unbraid the model's tokenizer.`
  throw new StreamError('no-prompt', message)
}

/** On completions it is the tokenizer's template that renders, which may lack more than the engine's. */
function forTokenizer(job: PreparedJob): PreparedJob {
  const { request, target } = job
  const { templateLacks: known = [], tokenizer } = target
  const templateLacks = [...new Set([...known, ...(tokenizer?.templateLacks ?? [])])]
  if (templateLacks.length === known.length) return job
  return merged(job, { prepared: prepareRequest(request, target.engine, merged(target, { templateLacks })) })
}

/** A `response_format` that is enforced on completions would put the tools out of the model's reach. */
function neededRoute({ prepared, target }: PreparedJob): 'chat' | 'completions' | undefined {
  if (losesFormatOnChat(prepared) && prepared.toolRules.tools.length === 0) return 'completions'
  return target.engine.routeFor?.(needsOf(prepared), target.details)
}

/** Whether chat shows the model this request's tools and gives its text raw, or has what completions would lose. */
function suitsChat({ prepared, target }: PreparedJob): boolean {
  const { engine, format, toolRules, budget, request } = prepared
  if (!givesRawChat(engine, format)) return false
  if (target.hidesTools && toolRules.tools.length > 0 && !prepared.describesTools) return false
  if (!target.engineParsesCalls || (toolRules.tools.length === 0 && !hasResponseFormat(request))) return true
  const parsesReasoning = target.engineParsesReasoning === true
  const keeps = (isChat: boolean) =>
    budget !== undefined && engine.budget?.(budget, { isChat, parsesReasoning }, request)
  return Boolean(keeps(true)) && !keeps(false)
}

async function closesPrefill({ request, prepared, render }: PreparedJob): Promise<boolean | undefined> {
  if (prepared.prefill === undefined || !prepared.engine.encode || mediaIn(request)) return false
  return (await render(forTemplate(prepared), false, prepared)).isOurs
}

async function onChat(job: PreparedJob): Promise<Plan> {
  const { request, model, prepared, target, starts } = job
  const templateRequest = forTemplate(prepared)
  const { rendered, countPrompt, triesEcho } = await chatPromptOf(job, templateRequest)
  const prompt = target.prompt ?? rendered.text
  const sizes = { promptLength: rendered.ids?.length, contextLength: target.contextLength ?? rendered.contextLength }
  const isKnown = (prompt ?? target.startsIn) !== undefined
  if (isKnown || target.engineParsesReasoning)
    return parsePlan(unlessTruncated(rendered, job), {
      prompt,
      countPrompt,
      needsNoEcho: isKnown && !triesEcho,
      ...sizes,
    })
  // With no prompt, the start is guessed from what such turns have done before.
  const switched = merged(request, { chat_template_kwargs: templateRequest.chat_template_kwargs })
  const turnKind = turnKindOf(model, switched, prepared.format)
  const usual = turnKind && starts.of(turnKind)
  // Most hosts parse, so one turn that seems to have begun in reasoning more likely quoted its end.
  const expected = target.engine.isStandard && !usual?.isFirm ? undefined : usual
  const assume = expected ? (expected.mayReason ? 'reasoning' : 'content') : target.assume
  return parsePlan(job, { assume, countPrompt }, turnKind, expected)
}

/** An engine that drops the oldest messages would keep its client from ever shortening the history itself. */
function unlessTruncated({ isTruncated, contextLength }: RenderedPrompt, job: PreparedJob): PreparedJob {
  if (isTruncated) throw contextFull(job, { limit: contextLength })
  return job
}
