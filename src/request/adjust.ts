import type { ParserOptions } from '../catalog/index.ts'
import { withAnyThought } from '../catalog/plain.ts'
import { formatNamed } from '../catalog/resolve.ts'
import { type ChatTool, type Json, merged, RequestError, without } from '../common/index.ts'
import { type Warn, type Warning, warnInto } from '../common/warnings.ts'
import { type Engine, engineNamed, givesRawChat } from '../engines/index.ts'
import { nameOf } from '../format/index.ts'
import { CONSTRAINT_FIELDS } from '../grammar/constraints.ts'
import { checkOptions } from '../options/index.ts'
import { asCompletions } from './completions.ts'
import { decide, factsOf, type RequestFacts } from './decide.ts'
import { placeReasoning } from './history.ts'
import { ADJUST_OPTIONS, type AdjustOptions, checkTogether, type RequestOptions } from './options.ts'
import { continuing } from './prefill.ts'
import { type PreparedRequest, prepareRequest } from './prepare.ts'
import { withinContext } from './room.ts'

/** A request for the engine, and the options for the parser that reads its reply. */
export interface Adjusted {
  request: Record<string, unknown>
  parserOptions: ParserOptions
  warnings: Warning[]
  /** The tag only guards an `auto` or `none` choice. If the engine refuses it, try again with `structuralTag: false`. */
  tagIsOptional: boolean
}

const CALL_FIELDS = ['tool_choice', 'parallel_tool_calls']

/** What we enforce ourselves, or spell anew for the engine. */
const TAKEN_OVER = [...CALL_FIELDS, 'stop', 'separate_reasoning', ...CONSTRAINT_FIELDS]

/**
 * Prepares an OpenAI chat request so that the engine returns raw text and the model keeps to the request, and gives
 * the options for parsing that text. The caller's objects are never changed.
 * A bad request throws a `RequestError`, and a bad option an `OptionsError`.
 *
 * @example
 * const { request, parserOptions } = adjustRequest({ model: 'Qwen/Qwen3-8B', messages, tools }, { engine: 'vllm' })
 * const response = await fetch(url, { method: 'POST', headers, body: writeJson(request) })
 * const message = wrapResponse(await response.json(), parserOptions)
 */
export function adjustRequest(request: object, given: AdjustOptions): Adjusted {
  const options = checkTogether(checkOptions(given, ADJUST_OPTIONS))
  const facts = factsOf(prepareRequest(request, engineNamed(options.engine), options), options)
  const adjusted = writeRequest(facts, options)
  const api = facts.isChat ? undefined : facts.engine.completionsApi
  return api ? { ...adjusted, request: api.request(adjusted.request) } : adjusted
}

/** The last step of `adjustRequest`, and the only one that a retry takes again. */
export function writeRequest(facts: RequestFacts, options: RequestOptions): Adjusted {
  const { request: asked, format, engine, toolRules, isChat } = facts
  const warnings = [...facts.warnings]
  const warn = warnInto(warnings)
  const decision = decide(facts, warn)
  const chat = merged(asChat(facts), stopTokens(facts, options), budgetFields(facts, options, warn))
  const isAsItCame = isChat && engine.isStandard && !engine.chatFields
  const asStandard = () => (isAsItCame ? asked : merged(without(asked, ['stop']), engine.chatFields))
  const onChat = () => (engine.isStandard ? asStandard() : forChatRoute(forEngine(chat, facts), facts, options, warn))
  const body = withinContext(isChat ? onChat() : asCompletions(chat, format, engine, options, warn), options, warn)

  const stop = isAsItCame ? [] : readStop(asked.stop)
  const read = withAnyThought(format)
  const parserOptions: ParserOptions = {
    format: typeof options.format !== 'object' && formatNamed(nameOf(read)) === read ? nameOf(read) : read,
    tools: facts.tools.every(hasSchemaOrNone) ? facts.tools : facts.tools.map(withoutFalseSchema),
    toolChoice: toolRules.toolChoice,
    ...(toolRules.isSingle && { maxCalls: 1 }),
    ...(stop.length > 0 && { stop }),
    ...(asked.separate_reasoning === false && { separateReasoning: false }),
    ...(options.holdCalls && { holdCalls: true }),
    // A model that was shown markers as text may spell them in ordinary tokens.
    ...(facts.describesTools && { constrained: true }),
    ...decision.parserOptions,
    // A template with no reasoning opens none, so a lone closer is prose.
    ...(read !== format && decision.parserOptions.assume === 'content' && { startsIn: 'content' as const }),
  }
  return {
    request: merged(withoutRefused(body, engine, warn), decision.fields),
    parserOptions,
    warnings,
    tagIsOptional: decision.tagIsOptional ?? false,
  }
}

/**
 * The request as its chat template must see it: with thinking switched, the history mended and the hooks run.
 * Render this, then give the prompt to `adjustRequest` with the original request.
 */
export function promptRequest(
  request: object,
  given: AdjustOptions,
): Record<string, unknown> & { messages: { role: string }[] } {
  const options = checkTogether(checkOptions(given, ADJUST_OPTIONS))
  return forTemplate(prepareRequest(request, engineNamed(options.engine), options)) as never
}

export function forTemplate(prepared: PreparedRequest): Json {
  return without(asChat(prepared), prepared.engine.refuses ?? [])
}

/** Makes up for what the engine does to a conversation before its template sees it. */
export function forEngine(chat: Json, { prefill, reasoningPlace, format, engine }: PreparedRequest): Json {
  const body = prefill === undefined ? chat : continuing(chat, prefill, engine)
  if (!reasoningPlace) return body
  return {
    ...body,
    messages: (body.messages as Json[]).map((message) => placeReasoning(message, reasoningPlace, format)),
  }
}

function asChat({ request: asked, engine }: PreparedRequest): Json {
  const hasTools = Array.isArray(asked.tools) && asked.tools.length > 0
  const chat: Json = merged(without(asked, hasTools ? TAKEN_OVER : [...TAKEN_OVER, 'tools']), engine.chatFields)
  if (hasTools && engine.rawToolChoice) chat.tool_choice = engine.rawToolChoice
  if (engine.kwargs) chat.chat_template_kwargs = merged(asked.chat_template_kwargs as Json, engine.kwargs)
  return chat
}

function forChatRoute(
  chat: Json,
  { request, format, engine, toolRules, start, leavesCalls, leavesGrammar }: RequestFacts,
  options: RequestOptions,
  warn: Warn,
): Json {
  if (!leavesCalls && !givesRawChat(engine, format))
    warn(
      'chat-not-raw',
      `The chat route of ${engine.name} may not give ${format.id} as raw text. Use route: "completions".`,
    )
  const body = { ...chat }
  if (leavesCalls && chat.tools) {
    delete body.tool_choice
    for (const field of CALL_FIELDS) if (request[field] != null) body[field] = request[field]
    const callable = toolRules.tools.map(({ name }) => name)
    Object.assign(body, engine.choiceFields?.(request, callable, toolRules.isSingle))
  }
  const wantsRaw = request.separate_reasoning === false || !(options.engineParsesReasoning || leavesCalls)
  if (engine.repeatsPrompt && start.state === 'closed') Object.assign(body, engine.parsedReasoning)
  else if (wantsRaw && !leavesGrammar) Object.assign(body, engine.rawReasoning)
  if ((request.response_format as Json | undefined)?.type === 'text') body.response_format = request.response_format
  // A model that the effort switches may be served with no template, and the engine then refuses any variable.
  const isEffortTheSwitch = engine.forwardsEffort && body.reasoning_effort && format.thinking?.toggles?.reasoning_effort
  const isSaidTwice = isEffortTheSwitch && Object.keys(body.chat_template_kwargs ?? {}).join() === 'reasoning_effort'
  return isSaidTwice ? without(body, ['chat_template_kwargs']) : body
}

function budgetFields({ request, engine, isChat, budget }: RequestFacts, options: RequestOptions, warn: Warn) {
  if (budget === undefined) return undefined
  const fields = engine.budget?.(budget, { isChat, parsesReasoning: options.engineParsesReasoning === true }, request)
  if (!fields) warn('thinking-budget-ignored', `The thinking budget is ignored: ${engine.name} cannot keep one here.`)
  return fields
}

const hasSchemaOrNone = ({ function: { parameters } }: ChatTool) => typeof (parameters ?? {}) === 'object'

/** It is for the engine to judge `parameters` that are no object, such as JSON in a string. The parser does without them. */
function withoutFalseSchema(tool: ChatTool): ChatTool {
  return hasSchemaOrNone(tool) ? tool : { ...tool, function: { ...tool.function, parameters: undefined } }
}

function readStop(stop: unknown): string[] {
  const strings = [stop ?? []].flat()
  if (strings.every((text) => typeof text === 'string')) return strings.filter((text) => text !== '')
  throw new RequestError('stop', 'expected a string or a list of strings')
}

/** Ids are better than text, which would also stop at a look-alike in an argument. */
function stopTokens({ request: asked, format, engine }: RequestFacts, { stopTokenIds }: RequestOptions): Json {
  const stops = (engine.takesStopIds && stopTokenIds?.length ? stopTokenIds : format.request?.stops) ?? []
  const texts = stops.filter((stop) => typeof stop === 'string')
  const ids = engine.takesStopIds ? stops.filter((stop) => typeof stop === 'number') : []
  return {
    ...(texts.length > 0 && { stop: texts }),
    ...(ids.length > 0 && { stop_token_ids: [...new Set([asked.stop_token_ids ?? [], ids].flat())] }),
  }
}

function withoutRefused(body: Json, engine: Engine, warn: Warn): Json {
  const refused = engine.refuses ?? []
  for (const field of refused)
    if (body[field] != null) warn('field-dropped', `${field} is not sent, since ${engine.name} would refuse it.`)
  return without(body, refused)
}
