import { PARSER_OPTIONS } from '../catalog/options.ts'
import { type Diagnostic, isObject, type Json } from '../common/index.ts'
import { type Warning, warnInto } from '../common/warnings.ts'
import { forTemplate } from '../request/adjust.ts'
import { inEngineTerms } from '../request/dialects.ts'
import { asItCame } from '../request/prepare.ts'
import type { StreamOptions } from '../stream/options.ts'
import { type ChatJob, hasResponseFormat, type Plan } from './job.ts'
import { EFFORT, has, type Part } from './refusals.ts'
import { thoughtsIn, withoutRefused } from './standard.ts'
import { lacksGrammars, type Target } from './target.ts'

/** The request goes as it came, but for a thinking switch that it could not spell itself. */
export function passThrough({ request: given, prepared, target, isTranslated, hasOurThoughts }: ChatJob): Plan {
  const omissions: Warning[] = []
  // A translation may hold a file, which only a host would take.
  const { request } =
    isTranslated && !target.engine.isStandard ? inEngineTerms(given, warnInto(omissions)) : { request: given }
  const switched = prepared && target.thinking !== undefined && forTemplate(prepared)
  const { engine, thinking } = target
  // A host's calls may have kinds and fields of its own, which would be lost if they were written anew.
  const limits = target.mode === 'passthrough' || engine.isStandard ? undefined : limitsOnCalls(request)
  const rules = target.holdCalls && offersOnlyFunctions(request) ? forHeldCalls(request, target, limits) : limits
  const byEffort = engine.isStandard || engine.switchesByEffort
  const body = byEffort
    ? asItCame(request, thinking)
    : switched
      ? { ...request, chat_template_kwargs: switched.chat_template_kwargs }
      : request
  const isOurs = body[EFFORT] !== (isTranslated ? undefined : request[EFFORT])
  const effort: Part[] = isOurs ? [{ kind: 'field', name: EFFORT, value: body[EFFORT] }] : []
  const parts = target.mode === 'passthrough' && !hasOurThoughts ? effort : [...effort, ...thoughtsIn(body)]
  return (omitted) => ({
    path: '/v1/chat/completions',
    body: omitted.length > 0 ? withoutRefused(body, omitted) : body,
    options: { parse: false, ...rules },
    warnings: [...omissions, ...passThroughWarnings(request, target)],
    optional: parts.filter(({ kind, name }) => !has(omitted, kind, name)),
    ignoresResponseFormat: lacksGrammars(target) && hasResponseFormat(request),
    verbatim: !rules,
  })
}

function offersOnlyFunctions({ tools }: Json): boolean {
  return (
    PARSER_OPTIONS.tools.test(tools) && (tools as Json[]).length > 0 && (tools as Json[]).every((tool) => tool.function)
  )
}

/** To be checked, calls need the request's tools and its choice. */
function forHeldCalls(request: Json, { checkCalls }: Target, limits: StreamOptions | undefined): StreamOptions {
  const { tools, tool_choice: choice } = request
  const toolChoice = choice && PARSER_OPTIONS.toolChoice.test(choice) ? choice : undefined
  return { ...(checkCalls && ({ tools, toolChoice } as StreamOptions)), ...limits, holdCalls: true }
}

/** What a request rules out of the calls that an engine parses, which needs no format to enforce. */
function limitsOnCalls({ tools, tool_choice: choice, parallel_tool_calls }: Json): StreamOptions | undefined {
  if (!Array.isArray(tools) || tools.length === 0) return undefined
  const name = isObject(choice) && isObject(choice.function) ? choice.function.name : undefined
  if (typeof name === 'string') return { toolChoice: { type: 'function', function: { name } }, maxCalls: 1 }
  if (choice === 'none') return { toolChoice: choice }
  return parallel_tool_calls === false ? { maxCalls: 1 } : undefined
}

function passThroughWarnings(request: Json, target: Target): Diagnostic[] {
  const { format, mode, engine, thinking, thinkingBudget, holdCalls } = target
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
  if (holdCalls && (request.tools as Json[] | undefined)?.length && !offersOnlyFunctions(request))
    add(
      'calls-not-held',
      'A request that is passed through with tools other than functions has no call held or checked.',
    )
  return warnings
}
