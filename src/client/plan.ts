/** Decides how one chat request goes to its engine, and how the answer is to be read. */
import { type Diagnostic, isObject, type Json, merged, RequestError, without } from '../common/index.ts'
import { givesRawChat, type RenderedPrompt } from '../engines/index.ts'
import { CONSTRAINT_FIELDS } from '../grammar/constraints.ts'
import { type Adjusted, forTemplate, writeRequest } from '../request/adjust.ts'
import { type Requirements, requirementsOf } from '../request/decide.ts'
import { needsOf } from '../request/needs.ts'
import type { RequestOptions } from '../request/options.ts'
import { asItCame, type PreparedRequest, prepareRequest } from '../request/prepare.ts'
import { guess } from '../request/start.ts'
import { StreamError } from '../stream/errors.ts'
import type { StreamOptions } from '../stream/options.ts'
import { mediaIn, type Render } from './prompt.ts'
import { blame, EFFORT, type Part, type Refusals, withoutEffort } from './refusals.ts'
import { thoughtsIn, withoutRefused } from './standard.ts'
import { type ExpectedStart, type StartHistory, type TurnKind, turnKindOf } from './start-history.ts'
import { lacksGrammars, type Target } from './target.ts'
import { engineParses, historyTruncated, toolsHidden } from './warnings.ts'

/** A request for the engine, and how to read its answer. */
export interface PlannedRequest {
  path: string
  body: Json
  options: StreamOptions
  warnings: readonly Diagnostic[]
  /** The optional parts that it has, in the order in which a refusal is blamed on them. */
  optional: Part[]
  /** Nothing will enforce its `response_format`. */
  ignoresFormat: boolean
  /** Set if the turn's start is a guess, which the turn may show to be wrong. */
  turnKind?: TurnKind
  /** The engine's parsers are on only because this request left them so. */
  leavesGrammar?: boolean
  /** The answer is to reach a chat client exactly as the engine gave it. */
  verbatim?: boolean
}

/** Writes the request, without the parts that the engine has refused so far. */
type Plan = (omitted: readonly Part[]) => PlannedRequest

/** A chat request, and what is at hand to plan it. It is `prepared` unless it goes to the engine untouched. */
export interface ChatJob {
  request: Json
  /** The request's model, as a key. */
  model: string
  prepared: PreparedRequest | undefined
  target: Target
  render: Render
  starts: StartHistory
  refusals: Refusals
}

type PreparedJob = ChatJob & { prepared: PreparedRequest }

/** These ask for something that engines put only in a whole response, and leave out of a stream without a word. */
const WHOLE_ONLY = ['kv_transfer_params', 'use_beam_search']

/** Without these, a request would mean something else. */
const ESSENTIAL = [...'model messages prompt tools tool_choice max_tokens stream stop'.split(' '), ...CONSTRAINT_FIELDS]

const has = (parts: readonly Part[], kind: Part['kind'], name?: string): boolean =>
  parts.some((part) => part.kind === kind && part.name === name)

/** The effort that the engine is to get, which is the one optional part that the prompt depends on. */
export function effortIn({ prepared }: ChatJob): Part[] {
  const value = prepared?.request[EFFORT] ?? (prepared?.request.chat_template_kwargs as Json | undefined)?.[EFFORT]
  return value === undefined ? [] : [{ kind: 'field', name: EFFORT, value }]
}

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
  return target.engineParsesCalls ?? Boolean(target.engine.discardsCalls && prepared?.choice.tools.length)
}

/** Where the effort was the switch, the model is now free to think. */
function lackingEffort(prepared: PreparedRequest): PreparedRequest {
  const request = withoutEffort(prepared.request)
  if (!prepared.guessed.isSwitchedOff || !prepared.format.thinking?.toggles?.[EFFORT]) return { ...prepared, request }
  const message = 'The engine refuses the switch for thinking, so the model may think all the same.'
  const warnings = [...prepared.warnings, { code: 'thinking-not-switchable' as const, message }]
  return { ...prepared, request, warnings, guessed: guess('content', 'fresh') }
}

/** Chat where that gives raw text; else completions, if the prompt can be had as ids; else the engine's own parser. */
async function planFor(job: ChatJob): Promise<Plan> {
  const { request, prepared, target, render } = job
  const { mode = 'auto', engine, tokenizer } = target
  if (!prepared || mode === 'passthrough') return passThrough(job)
  const { format } = prepared
  const ready = merged(job, { prepared })
  const route = mode === 'auto' ? engine.routeFor?.(needsOf(prepared), target.details) : mode
  if (route ? route === 'chat' : suitsChat(ready) && !(await closesPrefill(ready))) return onChat(ready)

  const media = mediaIn(request)
  const own = forTokenizer(ready)
  const {
    text: prompt,
    ids: promptIds,
    error,
    ...told
  } = media ? {} : await render(forTemplate(own.prepared), true, own.prepared)
  if (prompt && (promptIds || mode === 'completions' || engine.completionsApi)) {
    const stopTokenIds = format.stops
      .map((stop) => tokenizer?.encode(stop))
      .flatMap((ids) => (ids?.length === 1 ? ids : []))
    const contextLength = target.contextLength ?? told.contextLength
    return parsed(noting(told, own), { route: 'completions', prompt, promptIds, stopTokenIds, contextLength })
  }
  if (error instanceof StreamError && blame(error.message, effortIn(job), engine)) throw error
  if (mode === 'auto') {
    const parses = !givesRawChat(engine, format) && { engineParsesCalls: true }
    return onChat(merged(ready, { target: merged(target, parses) }))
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

/** Whether chat shows the model this request's tools and gives its text raw, or has what completions would lose. */
function suitsChat({ prepared, target }: PreparedJob): boolean {
  const { engine, format, choice, budget, request } = prepared
  if (!givesRawChat(engine, format)) return false
  if (target.hidesTools && choice.tools.length > 0 && !prepared.describesTools) return false
  if (!target.engineParsesCalls || (choice.tools.length === 0 && !hasOutputFormat(request))) return true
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
  const { request, model, prepared, target, render, starts } = job
  const { startsIn } = target
  const seen = forTemplate(prepared)
  const rendered = (target.prompt ?? startsIn) === undefined ? await render(seen, false, prepared) : {}
  const prompt = target.prompt ?? rendered.text
  if (prompt !== undefined || startsIn || target.engineParsesReasoning) return parsed(noting(rendered, job), { prompt })
  // With no prompt, the start is guessed from what such turns have done before.
  const switched = merged(request, { chat_template_kwargs: seen.chat_template_kwargs })
  const turnKind = turnKindOf(model, switched, prepared.format)
  const expected = turnKind && starts.of(turnKind)
  const assume = expected ? (expected.mayReason ? 'reasoning' : 'content') : target.assume
  return parsed(job, { assume }, turnKind, expected)
}

/** The job, with a warning of what its prompt has lost. */
function noting({ isTruncated }: RenderedPrompt, job: PreparedJob): PreparedJob {
  if (!isTruncated) return job
  const { prepared, model, target } = job
  const warnings = [...prepared.warnings, historyTruncated(target.engine, model, target.contextLength)]
  return merged(job, { prepared: merged(prepared, { warnings }) })
}

/** We parse what text the engine gives. `found` is what has been found out of the prompt and the route. */
function parsed(job: PreparedJob, found: RequestOptions, turnKind?: TurnKind, expected?: ExpectedStart): Plan {
  const { request, prepared, target } = job
  const { engine, tokenizer, limits, engineParsesReasoning: parsesReasoning = false } = target
  const options = merged(target, found)
  const required = asGrammarStarts(requirementsOf(prepared, options), target)
  const { isChat, leavesCalls, leavesGrammar, settings, constraint } = required
  const api = isChat ? undefined : engine.completionsApi
  const wouldRepeat = isChat && engine.repeatsPrompt && prepared.prefill !== undefined
  const engineTakesReasoning = parsesReasoning && isChat && request.separate_reasoning !== false
  const tokenIds = tokenizer && !leavesCalls && engine.tokenIds?.({ isChat, parsesReasoning })
  const includeReasoning = request.include_reasoning !== false
  const mayStream = !request.stream && !WHOLE_ONLY.some((field) => request[field])
  const isOfFormat = ({ code }: Diagnostic) => code === 'format-not-enforced' && constraint?.field === 'response_format'
  return (omitted) => {
    const budget = has(omitted, 'budget') ? undefined : required.budget
    const untagged = has(omitted, 'tag') && { settings: merged(settings, { isRefused: true }) }
    const raw = writeRequest(merged(required, { budget }, untagged), options)
    const { request: adjusted, parserOptions } = engineTakesReasoning ? afterEngineReasoning(raw, request) : raw
    const stream = (parserOptions.stop || wouldRepeat) && mayStream && !has(omitted, 'stream')
    const asked: Json = merged(adjusted, stream && { stream: true, stream_options: { include_usage: true } })
    // A stop string cancels the engine before it has reported usage, so it is asked to count as it goes.
    const { include_usage, continuous_usage_stats } = (asked.stream_options ?? {}) as Json
    const needsUsage = parserOptions.stop && asked.stream && include_usage && !continuous_usage_stats
    const usage = needsUsage ? engine.runningUsage?.(asked) : undefined
    // We leave the reasoning out ourselves, and need to see it to find where it ends.
    const body = withoutRefused(without(merged(asked, usage, tokenIds), ['include_reasoning']), omitted)
    // A grammar may have settled the start.
    const guess = expected && parserOptions.assume && guessBy(expected)
    const parts = [budget !== undefined && { kind: 'budget' }, stream && { kind: 'stream' }].filter(Boolean) as Part[]
    return {
      path: api?.path ?? (isChat ? '/v1/chat/completions' : '/v1/completions'),
      body: api ? api.request(body) : body,
      options: merged(parserOptions, guess, {
        limits,
        detokenizer: tokenizer,
        usageOnce: Boolean(usage),
        includeReasoning,
        readLine: api?.reader(body),
      }),
      warnings: [...raw.warnings.filter((warning) => !isOfFormat(warning)), ...routeWarnings(job, required, body)],
      optional: [...parts, ...partsOf(body, job).filter(({ kind, name }) => !has(omitted, kind, name))],
      ignoresFormat: raw.warnings.some(isOfFormat),
      turnKind,
      leavesGrammar,
    }
  }
}

/** Sets where the engine lets a grammar start on this route. If that is not known, a tag must allow for both places. */
function asGrammarStarts(
  required: Requirements,
  { engine, holdsGrammar, engineParsesReasoning }: Target,
): Requirements {
  const { isChat, settings, start, format, constraint, request } = required
  // An engine may take the end of an earlier thought for the end of this turn's. A tag that lets one begin suits both.
  const mayBeMisled =
    start.state === 'fresh' && !format.messages && !constraint && (request.messages as Json[]).some(hasThought)
  const isHeld = holdsGrammar && mayBeMisled ? false : holdsGrammar?.[isChat ? 'chat' : 'completions']
  if (isHeld !== undefined && engineParsesReasoning) return merged(required, { settings: merged(settings, { isHeld }) })
  const isUnknown = engine.examine && engineParsesReasoning === undefined && start.state === 'open'
  return isUnknown ? merged(required, { start: merged(start, { state: 'unknown' as const }) }) : required
}

const hasThought = (message: Json) => Boolean(message.reasoning_content ?? message.reasoning)

/** The parts of a body that are ours, and not the client's. */
function partsOf(body: Json, job: PreparedJob): Part[] {
  const { request, target } = job
  const parts = [...effortIn(job), ...thoughtsIn(body)]
  const tag = body.response_format as Json | undefined
  if (tag?.type === 'structural_tag' && (request.response_format as Json | undefined)?.type !== tag.type)
    parts.push({ kind: 'tag', value: tag })
  if (body.tools && target.engine.rawChoice)
    parts.push({ kind: body.tool_choice === target.engine.rawChoice ? 'chat' : 'choice' })
  for (const name in body)
    if (!(name in request) && !ESSENTIAL.includes(name) && name !== EFFORT) parts.push({ kind: 'field', name })
  return parts
}

/** Says what it costs that a request with tools could not have completions. */
function routeWarnings({ request, model, target }: PreparedJob, required: Requirements, body: Json): Diagnostic[] {
  const { engine, mode, hidesTools } = target
  const why =
    mode === 'chat'
      ? 'the mode is set to chat'
      : mediaIn(request)
        ? 'images need chat'
        : "completions need the model's tokenizer (--tokenizer)"
  if (required.leavesCalls) return engine.rawChoice && !required.leavesGrammar ? [engineParses(engine, model, why)] : []
  const isHidden = hidesTools && body.tools && body.tool_choice === engine.rawChoice && required.choice.mode !== 'none'
  return isHidden ? [toolsHidden(engine, model, why)] : []
}

/** Calls are held where the model may reason, whatever its switch says, and stream once it is firmly known not to. */
function guessBy({ strand, isFirm, mayReason }: ExpectedStart): StreamOptions {
  return mayReason || isFirm ? { assume: strand, holdDrafts: mayReason } : { assume: strand }
}

/**
 * An engine that parses reasoning sends the answer as content, even after a prompt that opened reasoning, since the
 * reasoning may have been empty. That stays a guess, so that text which is raw after all is still put right.
 */
function afterEngineReasoning(adjusted: Adjusted, { return_prompt_text }: Json): Omit<Adjusted, 'warnings'> {
  const { prompt, startsIn, ...options } = adjusted.parserOptions
  if (startsIn === 'content') return adjusted
  const request = { ...adjusted.request, return_prompt_text }
  return { ...adjusted, request, parserOptions: { ...options, assume: 'content' } }
}

/** The request goes as it came, but for a thinking switch that it could not spell itself. */
function passThrough({ request, prepared, target }: ChatJob): Plan {
  const switched = prepared && target.thinking !== undefined && forTemplate(prepared)
  const rules = target.mode === 'passthrough' ? undefined : limitsOnCalls(request)
  const { engine, thinking } = target
  const byEffort = engine.isStandard || engine.switchesByEffort
  const body = byEffort
    ? asItCame(request, thinking)
    : switched
      ? { ...request, chat_template_kwargs: switched.chat_template_kwargs }
      : request
  const effort: Part[] = body[EFFORT] === request[EFFORT] ? [] : [{ kind: 'field', name: EFFORT, value: body[EFFORT] }]
  const parts = target.mode === 'passthrough' ? effort : [...effort, ...thoughtsIn(body)]
  return (omitted) => ({
    path: '/v1/chat/completions',
    body: omitted.length > 0 ? withoutRefused(body, omitted) : body,
    options: { parse: false, ...rules },
    warnings: passThroughWarnings(request, target),
    optional: parts.filter(({ kind, name }) => !has(omitted, kind, name)),
    ignoresFormat: lacksGrammars(target) && hasOutputFormat(request),
    verbatim: !rules,
  })
}

/** What a request rules out of the calls that an engine parses, which needs no format to enforce. */
function limitsOnCalls({ tools, tool_choice: choice, parallel_tool_calls }: Json): StreamOptions | undefined {
  if (!Array.isArray(tools) || tools.length === 0) return undefined
  const name = isObject(choice) && isObject(choice.function) ? choice.function.name : undefined
  if (typeof name === 'string') return { toolChoice: { type: 'function', function: { name } }, maxCalls: 1 }
  if (choice === 'none') return { toolChoice: choice }
  return parallel_tool_calls === false ? { maxCalls: 1 } : undefined
}

export function hasOutputFormat({ response_format }: Json): boolean {
  return ((response_format as Json | null | undefined)?.type || 'text') !== 'text'
}

function passThroughWarnings(request: Json, { format, mode, engine, thinking, thinkingBudget }: Target): Diagnostic[] {
  const model = JSON.stringify(String(request.model ?? '').slice(0, 200))
  const warnings: Diagnostic[] = []
  const add = (code: string, message: string) => warnings.push({ code, message })
  if (mode !== 'passthrough' && !format) {
    const fix = 'Name it with --format, or the format option; `unbraid formats` lists them.'
    add('unknown-format', `The format of the model ${model} is not known, so it is passed through untouched. ${fix}`)
  }
  if (thinking === false && !format && !engine.switchesByEffort)
    add('thinking-not-switchable', 'Thinking cannot be switched off for an unknown format.')
  if (thinkingBudget !== undefined)
    add('thinking-budget-ignored', 'A request that is passed through has no thinking budget.')
  return warnings
}
