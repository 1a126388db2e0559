/** Decides how one chat request goes to its engine, and how the answer is to be read. */
import { type Diagnostic, type Json, merged, RequestError } from '../common/index.ts'
import { givesRawChat } from '../engines/index.ts'
import { type Adjusted, forTemplate, writeRequest } from '../request/adjust.ts'
import { requirementsOf } from '../request/decide.ts'
import type { RequestOptions } from '../request/options.ts'
import type { PreparedRequest } from '../request/prepare.ts'
import { StreamError } from '../stream/errors.ts'
import type { StreamOptions } from '../stream/options.ts'
import { mediaIn, type Render } from './prompt.ts'
import { type ExpectedStart, nameIn, type StartHistory, type TurnKind, turnKindOf } from './start-history.ts'
import { lacksGrammars, type Target } from './target.ts'

/** What a request can do without. `stream` is asked for though the client wants none, so that a stop string can cancel. */
export type OptionalPart = 'budget' | 'stream' | 'tag'

/** A request for the engine, and how to read its answer. */
export interface PlannedRequest {
  path: '/v1/chat/completions' | '/v1/completions'
  body: Json
  options: StreamOptions
  warnings: readonly Diagnostic[]
  /** The optional parts that it has, in the order in which a refusal is blamed on them. */
  optional: OptionalPart[]
  /** Nothing will enforce its `response_format`. */
  ignoresFormat: boolean
  /** Set if the turn's start is a guess, which the turn may show to be wrong. */
  turnKind?: TurnKind
  /** The answer is to reach a chat client exactly as the engine gave it. */
  verbatim?: boolean
}

/** Writes the request, without the parts that the engine has refused so far. */
export type Plan = (omitted: readonly OptionalPart[]) => PlannedRequest

/** A chat request, and what is at hand to plan it. It is `prepared` unless it goes to the engine untouched. */
export interface ChatJob {
  request: Json
  prepared: PreparedRequest | undefined
  target: Target
  render: Render
  starts: StartHistory
}

type PreparedJob = ChatJob & { prepared: PreparedRequest }

/** These ask for something that engines put only in a whole response, and leave out of a stream without a word. */
const WHOLE_ONLY = ['kv_transfer_params', 'use_beam_search']

/** Chat where that gives raw text; else completions, if the prompt can be had as ids; else the engine's own parser. */
export async function planFor(job: ChatJob): Promise<Plan> {
  const { request, prepared, target, render, starts } = job
  const { mode = 'auto', engine, tokenizer, startsIn } = target
  if (!prepared || mode === 'passthrough') return passThrough(job)
  const { format } = prepared
  const ready = merged(job, { prepared })
  const seen = forTemplate(prepared)
  if (mode === 'chat' || (mode === 'auto' && givesRawChat(engine, format))) {
    const prompt = target.prompt ?? (startsIn ? undefined : (await render(seen, false)).text)
    if (prompt !== undefined || startsIn || target.engineParsesReasoning) return parsed(ready, { prompt })
    // With no prompt, the start is guessed from what such turns have done before.
    const switched = merged(request, { chat_template_kwargs: seen.chat_template_kwargs })
    const turnKind = turnKindOf(nameIn(request.model), switched, format)
    const expected = turnKind && starts.of(turnKind)
    const assume = expected ? (expected.mayReason ? 'reasoning' : 'content') : target.assume
    return parsed(ready, { assume }, turnKind, expected)
  }

  const media = mediaIn(request)
  const { text: prompt, ids: promptIds, error, ...told } = media ? {} : await render(seen, true)
  if (prompt && (promptIds || mode === 'completions')) {
    const stopTokenIds = format.stops
      .map((stop) => tokenizer?.encode(stop))
      .flatMap((ids) => (ids?.length === 1 ? ids : []))
    const contextLength = target.contextLength ?? told.contextLength
    return parsed(ready, { route: 'completions', prompt, promptIds, stopTokenIds, contextLength })
  }
  if (mode === 'auto') return passThrough(job)
  if (media)
    throw new RequestError(media, 'Only text can be sent in completions mode. Images and files need chat mode.')
  if (error) throw error
  const message = `Completions mode needs a rendered prompt, and ${engine.name} gave none. Give unbraid the model's tokenizer.`
  throw new StreamError('no-prompt', message)
}

/** The engine is to give raw text, which we parse. `found` is what has been found out of the prompt and the route. */
function parsed(job: PreparedJob, found: RequestOptions, turnKind?: TurnKind, expected?: ExpectedStart): Plan {
  const { request, prepared, target } = job
  const { engine, tokenizer: detokenizer, limits, engineParsesReasoning: parsesReasoning = false } = target
  const options = merged(target, found)
  const required = requirementsOf(prepared, options)
  const { isChat, settings, constraint } = required
  const engineTakesReasoning = parsesReasoning && isChat && request.separate_reasoning !== false
  const tokenIds = detokenizer && engine.tokenIds?.({ isChat, parsesReasoning })
  const mayStream = !request.stream && !WHOLE_ONLY.some((field) => request[field])
  const isOfFormat = ({ code }: Diagnostic) => code === 'format-not-enforced' && constraint?.field === 'response_format'
  return (omitted) => {
    const budget = omitted.includes('budget') ? undefined : required.budget
    const untagged = omitted.includes('tag') && { settings: merged(settings, { isOn: false }) }
    const raw = writeRequest(merged(required, { budget }, untagged), options)
    const { request: adjusted, parserOptions } = engineTakesReasoning ? afterEngineReasoning(raw, request) : raw
    const stream = parserOptions.stop && mayStream && !omitted.includes('stream')
    const body: Json = merged(adjusted, stream && { stream: true, stream_options: { include_usage: true } })
    // A stop string cancels the engine before it has reported usage, so it is asked to count as it goes.
    const { include_usage, continuous_usage_stats } = (body.stream_options ?? {}) as Json
    const needsUsage = parserOptions.stop && body.stream && include_usage && !continuous_usage_stats
    const usage = needsUsage ? engine.runningUsage?.(body) : undefined
    // A grammar may have settled the start.
    const guess = expected && parserOptions.assume && guessBy(expected)
    const has = { budget: budget !== undefined, stream, tag: raw.tagIsOptional }
    return {
      path: isChat ? '/v1/chat/completions' : '/v1/completions',
      body: merged(body, usage, tokenIds),
      options: merged(parserOptions, guess, { limits, detokenizer, usageOnce: Boolean(usage) }),
      warnings: raw.warnings.filter((warning) => !isOfFormat(warning)),
      optional: (['budget', 'stream', 'tag'] as const).filter((part) => has[part]),
      ignoresFormat: raw.warnings.some(isOfFormat),
      turnKind,
    }
  }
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
  return () => ({
    path: '/v1/chat/completions',
    body: switched ? { ...request, chat_template_kwargs: switched.chat_template_kwargs } : request,
    options: { parse: false },
    warnings: passThroughWarnings(request, target),
    optional: [],
    ignoresFormat: lacksGrammars(target) && hasOutputFormat(request),
    verbatim: !target.format || target.mode === 'passthrough',
  })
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
  } else if (mode !== 'passthrough') {
    const why = mediaIn(request) ? 'images need chat' : "completions need the model's tokenizer (--tokenizer)"
    add(
      'engine-parses',
      `On ${engine.name}, chat cannot give the raw text of ${model}, and ${why}. The engine's own parser is left on.`,
    )
  }
  if (thinking === false && !format)
    add('thinking-not-switchable', 'Thinking cannot be switched off for an unknown format.')
  if (thinkingBudget !== undefined)
    add('thinking-budget-ignored', 'A request that is passed through has no thinking budget.')
  return warnings
}
