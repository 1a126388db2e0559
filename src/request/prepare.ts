import { detectFormat } from '../catalog/index.ts'
import { plainFormat } from '../catalog/plain.ts'
import { resolveModel } from '../catalog/resolve.ts'
import { type ChatTool, isObject, type Json, merged, OptionsError, RequestError } from '../common/index.ts'
import { type Warning, warnInto } from '../common/warnings.ts'
import type { Engine } from '../engines/index.ts'
import type { Format, RequestHook, Thinking } from '../format/index.ts'
import { keptTools } from '../grammar/kept-tools.ts'
import { type TagSettings, tagSettings } from '../grammar/settings.ts'
import { readToolRules, type ToolRules } from '../grammar/tools.ts'
import { fitShapes, gapsIn, presumedGaps } from '../history/index.ts'
import { inEngineTerms } from './dialects.ts'
import { mendHistory } from './history.ts'
import type { RequestOptions } from './options.ts'
import { asWritten, beforePrefill, isAnswerOnly, prefillOf } from './prefill.ts'
import { certainStart, guessedStart, type TurnStart } from './start.ts'
import { isSwitchedOn, knownModel, needsEngineBudget, readSwitch, switchThinking } from './thinking.ts'
import { fitRequest, type Worded } from './tools-in-words.ts'

/** All that can be known of a request before its prompt is rendered. It is worked out once, however often it is sent. */
export interface PreparedRequest extends Worded {
  /** With thinking switched, the history mended and the hooks run, but not yet in the engine's terms. */
  request: Json
  tools: ChatTool[]
  engine: Engine
  settings: TagSettings
  /** The start by the request alone. */
  startGuess: TurnStart
  /** The message to be continued, as it would follow the prompt of a new turn. */
  prefill: string | undefined
  /** Where earlier reasoning must be put, if the engine would not bring it to the template from its field. */
  reasoningPlace: Thinking['earlierIn']
  toolRules: ToolRules
  /** A cap on reasoning that is left for the engine to keep. */
  budget: number | undefined
  warnings: readonly Warning[]
}

export function prepareRequest(given: unknown, engine: Engine, options: RequestOptions): PreparedRequest {
  if (!isObject(given)) throw new RequestError(undefined, 'expected an object')
  const { chatTemplate } = options
  const { thinking, thinkingBudget } = engine.isStandard ? options : readSwitch(given, options)
  const { model: name = typeof given.model === 'string' ? given.model : undefined } = options
  const found = options.format ?? detectFormat({ chatTemplate, model: name })
  const lacksTools = !engine.isStandard && (options.templateLacks ?? gapsIn(chatTemplate))?.includes('tools')
  const fallback = lacksTools ? plainFormat(chatTemplate) : undefined
  const { format, model } = resolveModel({ format: found ?? fallback, model: name })
  const known = knownModel(format, model, chatTemplate, options.hasThinkingSwitch)
  const warnings: Warning[] = []
  const warn = warnInto(warnings)
  const { request: plain, customTools } = engine.isStandard ? { request: given } : inEngineTerms(given, warn)
  const prefill = prefillOf(plain)
  const startsInReasoning = () => {
    const start = prefill ? undefined : certainStart(format, options)
    return start && start.strand === 'reasoning'
  }
  // With no thought to finish, the surest way out of the reasoning that a prompt opens is to have it open none.
  const skipsThought =
    engine.prefill === 'appended' && known.thinking?.opensAfter && known.isSwitchable && isAnswerOnly(prefill, format)
  const forFormat = () => {
    const wishes = { thinking: skipsThought ? false : thinking, thinkingBudget, startsInReasoning }
    const switched = switchThinking(plain, known, engine, wishes, warn)
    const mended = { ...switched, messages: mendHistory(plain.messages, format, engine, warn) }
    if (options.hasThinkingSwitch === false && mended.messages.some(({ reasoning_content }) => reasoning_content))
      warn('field-dropped', "The model's template has no place for earlier reasoning, so the model does not see it.")
    return runHook(withDescriptions(withVariables(mended, format), format), format.request?.hook)
  }
  const forStandard = () => {
    const wishes = { thinking, startsInReasoning }
    const { chat_template_kwargs } = engine.isLikelyRaw ? switchThinking(given, known, engine, wishes, warn) : given
    return asItCame(chat_template_kwargs ? { ...given, chat_template_kwargs } : given, thinking)
  }
  const hooked = runHook(engine.isStandard ? forStandard() : forFormat(), options.hook)
  const request =
    options.keepsTools && Array.isArray(hooked.tools) ? { ...hooked, tools: keptTools(hooked.tools) } : hooked
  // A hook may have switched thinking too.
  const isOn = isSwitchedOn(request, known)
  const settings = tagSettings(options)
  const toolRules = readToolRules(request, settings.schema === 'strict')
  const budget = needsEngineBudget(known, isOn) ? thinkingBudget : undefined
  const listed = (request.tools ?? []) as ChatTool[]
  const tools = customTools?.size
    ? listed.map((tool) => (customTools.has(tool.function.name) ? { ...tool, isCustom: true } : tool))
    : listed
  const lacks = options.templateLacks ?? presumedGaps({ format, model: name, chatTemplate })
  const worded = engine.isStandard
    ? { request: fitShapes(request, lacks, warn), format, describesTools: false }
    : fitRequest(request, format, lacks, warn)
  const startGuess = guessedStart(known, isOn, worded.request, engine)
  const continued = prefillOf(worded.request)
  const written =
    continued && asWritten(continued, format, guessedStart(known, isOn, beforePrefill(worded.request), engine))
  const reasoningPlace = engine.keepsReasoningInField ? known.thinking?.earlierIn : undefined
  return merged(worded, {
    tools,
    engine,
    settings,
    startGuess,
    prefill: written,
    reasoningPlace,
    toolRules,
    budget,
    warnings,
  })
}

/** OpenAI's only switch for thinking is the effort. */
export function asItCame(request: Json, thinking: boolean | undefined): Json {
  if (!Array.isArray(request.messages)) throw new RequestError('messages', 'expected a list of messages')
  return thinking === false && request.reasoning_effort == null ? { ...request, reasoning_effort: 'none' } : request
}

/** We rewrite `tool_choice` and `response_format`, so a template that reads them gets the client's as variables. */
function withVariables(request: Json, format: Format): Json {
  const variables = (format.request?.variables ?? [])
    .map((field) => [field, isObject(request[field]) && 'function' in request[field] ? 'required' : request[field]])
    .filter(([, value]) => value && value !== 'auto')
  if (variables.length === 0) return request
  return {
    ...request,
    chat_template_kwargs: { ...Object.fromEntries(variables), ...(request.chat_template_kwargs as Json) },
  }
}

function withDescriptions(request: Json, format: Format): Json {
  if (!format.request?.needsDescriptions || !Array.isArray(request.tools)) return request
  const described = (tool: unknown) =>
    isObject(tool) && isObject(tool.function) && tool.function.description == null
      ? { ...tool, function: { ...tool.function, description: '' } }
      : tool
  return { ...request, tools: request.tools.map(described) }
}

function runHook(request: Json, hook: RequestHook | undefined): Json {
  const result = hook?.(request) ?? request
  if (isObject(result) && Array.isArray(result.messages)) return result
  throw new OptionsError('A "hook" must return the whole request or nothing, and cannot be async.')
}
