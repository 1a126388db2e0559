/** Decides how one chat request goes to its engine, and how the answer is to be read. */

import { type Diagnostic, type Json, merged, RequestError, type Strand } from '../common/index.ts'
import type { Format } from '../format/index.ts'
import { runningUsageFields } from '../request/engines.ts'
import { type Adjusted, type AdjustOptions, adjustRequest, isChatRaw, promptRequest } from '../request/index.ts'
import { StreamError } from '../stream/errors.ts'
import type { StreamOptions } from '../stream/options.ts'
import { type Expectation, type Habits, type Occasion, occasionOf } from './habits.ts'
import { nameIn } from './knowledge.ts'
import type { Tokenizer } from './options.ts'
import { mediaIn, type Prompt } from './prompt.ts'
import type { Target } from './target.ts'

/** One way to ask the engine. */
export interface Attempt {
  path: '/v1/chat/completions' | '/v1/completions'
  body: Json
  options: StreamOptions
  warnings: readonly Diagnostic[]
  /** It has a structural tag that the request can do without. */
  tagIsOptional?: boolean
  hasBudget?: boolean
  /** The client wants a whole response, but the engine is asked for a stream, so that a stop string can cancel it. */
  gathers?: boolean
  /** Set if the turn's start is a guess, which the turn may show to be wrong. */
  occasion?: Occasion | undefined
  /** The answer is to reach a chat client exactly as the engine gave it. */
  verbatim?: boolean
}

/** What has been given up for an engine that refused it. `whole` gives up streaming. */
export type Concessions = Partial<AdjustOptions> & { whole?: boolean }

/** Makes an attempt, with whatever the engine has refused so far taken back. */
export type Plan = (concessions: Concessions) => Attempt

/** Gives as much of a request's prompt as can be had. */
export type Render = (request: Json, needsIds: boolean) => Promise<Prompt>

/** These ask for something that engines put only in a whole response, and leave out of a stream without a word. */
const WHOLE_ONLY = ['kv_transfer_params', 'use_beam_search']

/** Chat where that gives raw text; else completions, if the prompt can be had as ids; else the engine's own parser. */
export async function planFor(request: Json, target: Target, render: Render, habits: Habits): Promise<Plan> {
  const { mode = 'auto', format, engine } = target
  if (!format || mode === 'passthrough') return passThrough(request, target)
  const seen = promptRequest(request, adjustOptions(target))
  if (mode === 'chat' || (mode === 'auto' && isChatRaw(format, engine))) {
    const prompt = target.prompt ?? (target.startsIn ? undefined : (await render(seen, false)).text)
    const told = merged(target, { prompt })
    if (prompt !== undefined || target.startsIn || target.engineParsesReasoning) return parsed(request, told, {})
    const switched = merged(request, { chat_template_kwargs: seen.chat_template_kwargs })
    return byHabit(request, told, habits, occasionOf(nameIn(request.model), switched, format))
  }

  const media = mediaIn(request)
  const { text, ids, contextLength, error } = media ? ({} as Prompt) : await render(seen, true)
  if (text && (ids || mode === 'completions')) {
    const route = { route: 'completions', promptIds: ids, stopTokenIds: stopIds(format, target.tokenizer) } as const
    return parsed(
      request,
      merged(target, { prompt: text, contextLength: target.contextLength ?? contextLength }),
      route,
    )
  }
  if (mode === 'auto') return passThrough(request, target)
  if (media)
    throw new RequestError(media, 'Only text can be sent in completions mode. Images and files need chat mode.')
  if (error) throw error
  const message = `Completions mode needs a rendered prompt, and ${engine} gave none. Give unbraid the model's tokenizer.`
  throw new StreamError('no-prompt', message)
}

/** With no prompt, the start is guessed from what such turns have done before. */
function byHabit(request: Json, target: Target, habits: Habits, occasion: Occasion | undefined): Plan {
  const habit = occasion && habits.of(occasion)
  const assume: Strand = habit?.mayReason ? 'reasoning' : 'content'
  const plan = parsed(request, merged(target, habit && { assume }), {})
  return (concessions) => {
    const attempt = plan(concessions)
    // A grammar may have settled the start.
    const guess = habit && attempt.options.assume && guessBy(habit)
    return merged(attempt, { occasion, options: merged(attempt.options, guess) })
  }
}

/** Calls are held where the model may reason, whatever its switch says, and stream once it is firmly known not to. */
function guessBy({ strand, isFirm, mayReason }: Expectation): StreamOptions {
  return mayReason || isFirm ? { assume: strand, holdDrafts: mayReason } : { assume: strand }
}

/** The settings that are `adjustRequest`'s business. */
export function adjustOptions({ mode, tokenizer, limits, ...options }: Target): AdjustOptions {
  return options
}

function parsed(request: Json, target: Target, route: Partial<AdjustOptions>): Plan {
  const { engine, tokenizer, limits, engineParsesReasoning } = target
  // SGLang cannot stream ids on chat, and the others do not offer them.
  const offersIds = route.route ? engine === 'vllm' || engine === 'sglang' : engine === 'vllm' && !engineParsesReasoning
  const engineTakesReasoning = engineParsesReasoning && !route.route && request.separate_reasoning !== false
  return ({ whole, ...concessions }) => {
    const options = merged(adjustOptions(target), route, concessions)
    const raw = adjustRequest(request, options)
    const adjusted = engineTakesReasoning ? afterEngineReasoning(raw, request) : raw
    const { stop } = adjusted.parserOptions
    const gathers = Boolean(stop) && !request.stream && !whole && !WHOLE_ONLY.some((field) => request[field])
    const sent = merged(adjusted.request, gathers && { stream: true, stream_options: { include_usage: true } })
    const counting = stop && runningUsageFields(sent, engine)
    return {
      path: route.route ? '/v1/completions' : '/v1/chat/completions',
      body: merged(sent, counting, tokenizer && offersIds && { return_token_ids: true }),
      options: merged(adjusted.parserOptions, limits && { limits }, {
        detokenizer: tokenizer,
        usageOnce: Boolean(counting),
      }),
      warnings: adjusted.warnings,
      tagIsOptional: adjusted.tagIsOptional,
      hasBudget: options.thinkingBudget !== undefined,
      gathers,
    }
  }
}

/**
 * What such an engine sends as content is the answer, even after a prompt that opened reasoning: the thought may have
 * been empty. It stays a guess, so that text which is raw after all is still put right.
 */
function afterEngineReasoning(adjusted: Adjusted, { return_prompt_text }: Json): Adjusted {
  const { prompt, startsIn, ...options } = adjusted.parserOptions
  if (startsIn === 'content') return adjusted
  return {
    ...adjusted,
    request: { ...adjusted.request, return_prompt_text },
    parserOptions: { ...options, assume: 'content' },
  }
}

function stopIds(format: Format, tokenizer: Tokenizer | undefined): number[] | undefined {
  return tokenizer && format.stops.map((stop) => tokenizer.encode(stop)).flatMap((ids) => (ids.length === 1 ? ids : []))
}

/** The request goes as it came, but for a thinking switch that it could not spell itself. */
function passThrough(request: Json, target: Target): Plan {
  const { format, thinking } = target
  const switched = format && thinking !== undefined && promptRequest(request, adjustOptions(target))
  const body = switched ? { ...request, chat_template_kwargs: switched.chat_template_kwargs } : request
  const warnings = passThroughWarnings(request, target)
  const verbatim = !format || target.mode === 'passthrough'
  return () => ({ path: '/v1/chat/completions', body, options: { parse: false }, warnings, verbatim })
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
      `On ${engine}, chat cannot give the raw text of ${model}, and ${why}. The engine's own parser is left on.`,
    )
  }
  if (thinking === false && !format)
    add('thinking-not-switchable', 'Thinking cannot be switched off for an unknown format.')
  if (thinkingBudget !== undefined)
    add('thinking-budget-ignored', 'A request that is passed through has no thinking budget.')
  return warnings
}
