/** Writes a request whose reply we parse, once its route and prompt are settled. */

import { type Diagnostic, type Json, merged, without } from '../common/index.ts'
import { CONSTRAINT_FIELDS } from '../grammar/constraints.ts'
import { isBanLate } from '../grammar/index.ts'
import { type Adjusted, writeRequest } from '../request/adjust.ts'
import { factsOf, type RequestFacts } from '../request/decide.ts'
import type { RequestOptions } from '../request/options.ts'
import type { StreamOptions } from '../stream/options.ts'
import { effortIn, type Plan, type PlannedRequest, type PreparedJob } from './job.ts'
import { mediaIn } from './prompt.ts'
import { EFFORT, has, type Part } from './refusals.ts'
import { thoughtsIn, withoutRefused } from './standard.ts'
import type { ExpectedStart, TurnKind } from './start-history.ts'
import type { Target } from './target.ts'
import { engineParses, toolsHidden } from './warnings.ts'

/** These ask for something that engines put only in a whole response, and leave out of a stream without a word. */
const WHOLE_ONLY = ['kv_transfer_params', 'use_beam_search']

/** Without these, a request would mean something else. */
const ESSENTIAL = [...'model messages prompt tools tool_choice max_tokens stream stop'.split(' '), ...CONSTRAINT_FIELDS]

/** What has been found out of the prompt and the route. */
interface Found extends RequestOptions, Pick<PlannedRequest, 'countPrompt'> {
  /** The engine need not echo the prompt. */
  needsNoEcho?: boolean
}

/** We parse what text the engine gives. */
export function parsePlan(job: PreparedJob, found: Found, turnKind?: TurnKind, expected?: ExpectedStart): Plan {
  const { request, prepared, target } = job
  const { engine, tokenizer, limits, engineParsesReasoning: parsesReasoning = false } = target
  const options = merged(target, found)
  const facts = asGrammarStarts(factsOf(prepared, options), target)
  const { isChat, leavesCalls, leavesGrammar, settings, constraint } = facts
  const api = isChat ? undefined : engine.completionsApi
  const wouldRepeat = isChat && engine.repeatsPrompt && prepared.prefill !== undefined
  const engineTakesReasoning = parsesReasoning && isChat && request.separate_reasoning !== false
  const tokenIds = tokenizer && !leavesCalls && engine.tokenIds?.({ isChat, parsesReasoning })
  // Half an opener would reach the client, whereas a whole call is dropped.
  const leaksUnderBan = prepared.toolRules.mode === 'none' && !constraint && isBanLate(prepared.format)
  const includeReasoning = prepared.request.include_reasoning !== false
  // We leave the reasoning out ourselves, and need to see it to find where it ends.
  const unsent = ['include_reasoning']
  if (found.needsNoEcho && !request.return_prompt_text) unsent.push('return_prompt_text')
  const mayStream = !request.stream && !WHOLE_ONLY.some((field) => request[field])
  const isIgnored = ({ code }: Diagnostic) => code === 'format-not-enforced' && constraint?.field === 'response_format'
  return (omitted) => {
    const budget = has(omitted, 'budget') ? undefined : facts.budget
    const untagged = (has(omitted, 'tag') || leaksUnderBan) && { settings: merged(settings, { isRefused: true }) }
    const raw = writeRequest(merged(facts, { budget }, untagged), options)
    const { request: adjusted, parserOptions } = engineTakesReasoning ? afterEngineReasoning(raw, request) : raw
    const stream = (parserOptions.stop || wouldRepeat) && mayStream && !has(omitted, 'stream')
    const asked: Json = merged(adjusted, stream && { stream: true, stream_options: { include_usage: true } })
    // A stop string cancels the engine before it has reported usage, so it is asked to count as it goes.
    const { include_usage, continuous_usage_stats } = (asked.stream_options ?? {}) as Json
    const needsUsage = parserOptions.stop && asked.stream && include_usage && !continuous_usage_stats
    const usage = needsUsage ? engine.runningUsage?.(asked) : undefined
    const body = withoutRefused(without(merged(asked, usage, tokenIds), unsent), omitted)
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
      warnings: [...raw.warnings.filter((warning) => !isIgnored(warning)), ...routeWarnings(job, facts, body)],
      optional: [...parts, ...partsOf(body, job).filter(({ kind, name }) => !has(omitted, kind, name))],
      ignoresResponseFormat: raw.warnings.some(isIgnored),
      sizes: { prompt: found.promptIds?.length ?? found.promptLength, limit: found.contextLength },
      countPrompt: found.countPrompt,
      turnKind,
      leavesGrammar,
    }
  }
}

/** Sets where the engine lets a grammar start on this route. If that is not known, a tag must allow for both places. */
function asGrammarStarts(facts: RequestFacts, { engine, grammarWaitsOn, engineParsesReasoning }: Target): RequestFacts {
  const { isChat, settings, start, format, constraint, request } = facts
  // An engine may take the end of an earlier thought for the end of this turn's. A tag that lets one begin suits both.
  const mayBeMisled =
    start.state === 'fresh' && !format.messages && !constraint && (request.messages as Json[]).some(hasThought)
  const grammarWaits = grammarWaitsOn && mayBeMisled ? false : grammarWaitsOn?.[isChat ? 'chat' : 'completions']
  if (grammarWaits !== undefined && engineParsesReasoning)
    return merged(facts, { settings: merged(settings, { grammarWaits }) })
  const isUnknown = engine.examine && engineParsesReasoning === undefined && start.state === 'open'
  return isUnknown ? merged(facts, { start: merged(start, { state: 'unknown' as const }) }) : facts
}

const hasThought = (message: Json) => Boolean(message.reasoning_content ?? message.reasoning)

/** The parts of a body that are ours, and not the client's. */
function partsOf(body: Json, job: PreparedJob): Part[] {
  const { request, target } = job
  const parts = [...effortIn(job), ...thoughtsIn(body)]
  const tag = body.response_format as Json | undefined
  if (tag?.type === 'structural_tag' && (request.response_format as Json | undefined)?.type !== tag.type)
    parts.push({ kind: 'tag', value: tag })
  if (body.tools && target.engine.rawToolChoice)
    parts.push({ kind: body.tool_choice === target.engine.rawToolChoice ? 'chat' : 'choice' })
  for (const name in body)
    if (!(name in request) && !ESSENTIAL.includes(name) && name !== EFFORT) parts.push({ kind: 'field', name })
  return parts
}

/** Says what it costs that a request with tools could not have completions. */
function routeWarnings({ request, model, target }: PreparedJob, facts: RequestFacts, body: Json): Diagnostic[] {
  const { engine, mode, hidesTools } = target
  const why =
    mode === 'chat'
      ? 'the mode is set to chat'
      : mediaIn(request)
        ? 'images need chat'
        : "completions need the model's tokenizer (--tokenizer)"
  if (facts.leavesCalls) return engine.rawToolChoice && !facts.leavesGrammar ? [engineParses(engine, model, why)] : []
  const isHidden =
    hidesTools && body.tools && body.tool_choice === engine.rawToolChoice && facts.toolRules.mode !== 'none'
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
