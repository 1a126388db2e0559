import type { ModelLine } from '../catalog/index.ts'
import { isObject, type Json, RequestError, without } from '../common/index.ts'
import type { Warn } from '../common/warnings.ts'
import type { Engine } from '../engines/index.ts'
import type { Format, Thinking } from '../format/index.ts'

const LEVELS = ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max']
/** Other clients' words for a level, or for the model's own. */
const OTHER_LEVELS = new Map<string, Effort>([
  ['off', 'none'],
  ['disable', 'none'],
  ['disabled', 'none'],
  ['ultra', 'max'],
  ['persistent', 'max'],
  ['auto', undefined],
  ['default', undefined],
])
/** Where hosted APIs take a switch, an effort or a budget. No template reads them there. */
const HOST_FIELDS = ['reasoning_effort', 'reasoning', 'thinking', 'enable_thinking', 'thinking_budget']
const VARIABLE_FIELDS = ['chat_template_args', 'chat_template_kwargs']

/** A level, or a fraction of the most. */
type Effort = string | number | undefined

/** What is known of the model that will answer. */
export interface KnownModel {
  format: Format
  model: ModelLine | undefined
  chatTemplate: string | undefined
  /** Nothing for a model that never thinks. */
  thinking: Thinking | undefined
  /** Its template has a switch for thinking. */
  isSwitchable: boolean
}

type Switch = { thinking?: boolean; thinkingBudget?: number }
type Wishes = Switch & { startsInReasoning(): boolean | undefined }

/** The switch and budget of a chat request, as OpenRouter, DeepSeek and Alibaba spell them, or else `otherwise`. */
export function readSwitch(request: Json, otherwise: Switch): Switch {
  const [reasoning, thinking] = [request.reasoning, request.thinking].map((field) => (isObject(field) ? field : {}))
  const byType = typeof thinking?.type === 'string' ? thinking.type !== 'disabled' : request.thinking
  const budget = [reasoning?.max_tokens, thinking?.budget_tokens, request.thinking_budget].find(
    (tokens) => Number.isSafeInteger(tokens) && (tokens as number) >= 0,
  ) as number | undefined
  const isOn = [reasoning?.enabled, byType, request.enable_thinking].find((flag) => typeof flag === 'boolean')
  const byBudget = budget === undefined ? undefined : budget > 0
  return { thinking: isOn ?? byBudget ?? otherwise.thinking, thinkingBudget: budget ?? otherwise.thinkingBudget }
}

/** `hasSwitch` is given where the switch is the engine's, so that the template does not tell. */
export function knownModel(
  format: Format,
  model: ModelLine | undefined,
  chatTemplate: string | undefined,
  hasSwitch?: boolean,
): KnownModel {
  const thinking = (format.reasoning && (model?.thinking ?? format.thinking ?? {})) || undefined
  const isSwitchable = Object.keys(thinking?.toggles ?? {}).some(
    (variable) => hasSwitch ?? chatTemplate?.includes(variable) ?? true,
  )
  return { format, model, chatTemplate, thinking, isSwitchable }
}

/** Whether the request tells the model to think. Undefined if it does not say, or the template would not hear. */
export function isSwitchedOn(request: Json, known: KnownModel): boolean | undefined {
  return known.isSwitchable ? readToggles(variablesOf(request), known.thinking) : undefined
}

/** Turns `reasoning_effort` into the template's own variables. A variable that the caller has set always wins. */
export function switchThinking(request: Json, known: KnownModel, engine: Engine, wishes: Wishes, warn: Warn): Json {
  const effort = readEffort(request.reasoning_effort ?? (request.reasoning as Json | null | undefined)?.effort)
  const given = variablesOf(request)
  const { thinking } = known
  const unsaid =
    thinking?.byDefault === 'varies' ? (wishes.startsInReasoning() ?? defaultToSay(known, engine)) : undefined
  const byEffort = effort === undefined ? unsaid : effort !== 'none' && effort !== 0
  const isOn = readToggles(given, thinking) ?? wishes.thinking ?? byEffort
  if (isOn === false && thinking && !known.isSwitchable && !thinking.effort?.levels.includes('none'))
    warn('thinking-not-switchable', 'This model has no switch for thinking, so it may think all the same.')

  const ours = variablesFor(thinking ?? {}, isOn, effort, wishes.thinkingBudget)
  const variables = { ...withoutUnread(ours, known, engine, warn), ...given }
  const switched = { ...without(request, [...HOST_FIELDS, ...VARIABLE_FIELDS]) }
  if ((request.reasoning as Json | null | undefined)?.exclude === true) switched.include_reasoning = false
  // Engines that render a family without its template read the effort only at the top level.
  const ofTemplate = known.format.thinking ? (given.reasoning_effort ?? ours.reasoning_effort) : effort
  const level = engine.switchesByEffort ? effortAsSwitch(thinking, isOn, variables) : ofTemplate
  if (engine.efforts?.includes(level as string)) switched.reasoning_effort = level
  if (Object.keys(variables).length > 0) switched.chat_template_kwargs = variables
  return switched
}

/** The engine's default is left to the engine, unless the prompt may be rendered from a template whose own is off. */
function defaultToSay({ thinking, chatTemplate }: KnownModel, engine: Engine): true | undefined {
  return (chatTemplate !== undefined && thinking?.onIn?.includes(engine.name)) || undefined
}

/** For an engine that refuses what a template does not read. Where a family has a toggle, only some of it reads an effort. */
function withoutUnread(variables: Json, { chatTemplate, thinking }: KnownModel, engine: Engine, warn: Warn): Json {
  const isRead = (name: string) =>
    chatTemplate?.includes(name) ?? !(name === 'reasoning_effort' && thinking?.toggles !== undefined)
  const unread = Object.keys(variables).filter(
    (name) => engine.unreadVariables?.includes(name) === false && !isRead(name),
  )
  if (unread.length > 0 && chatTemplate === undefined)
    warn(
      'field-dropped',
      `${unread} is not sent as a variable, which ${engine.name} refuses unless the template reads it. Give the model's tokenizer or template.`,
    )
  return without(variables, unread)
}

/** An engine that takes the effort for its switch refuses a level for a model that it does not know to think. */
function effortAsSwitch(thinking: Thinking | undefined, isOn: boolean | undefined, variables: Json): unknown {
  if (thinking?.effort && !thinking.toggles) return variables[thinking.effort.variable]
  return isOn === false ? 'none' : undefined
}

/** Whether a budget is the engine's to keep: the model may think, and its template keeps none. */
export function needsEngineBudget({ thinking }: KnownModel, isOn: boolean | undefined): boolean {
  return thinking !== undefined && isOn !== false && !Object.values(thinking.toggles ?? {}).some(isBudget)
}

function variablesFor(
  { toggles = {}, effort: scale }: Thinking,
  isOn: boolean | undefined,
  effort: Effort,
  budget: number | undefined,
): Json {
  const variables: Json = {}
  const [toggle, values] = Object.entries(toggles)[0] ?? []
  if (toggle && values && isOn !== undefined) variables[toggle] = values[Number(isOn)]
  if (toggle && values && isBudget(values) && isOn !== false && budget !== undefined) variables[toggle] = budget
  // With no toggle, the lowest level is the nearest thing to off.
  const level = isOn === false ? (toggle ? undefined : 'none') : effort
  if (scale && level !== undefined) variables[scale.variable] = nearestLevel(level, scale.levels)
  return variables
}

function readEffort(effort: unknown): Effort {
  if (effort == null) return undefined
  const level = typeof effort === 'string' ? effort.toLowerCase() : ''
  if (LEVELS.includes(level)) return level
  if (OTHER_LEVELS.has(level)) return OTHER_LEVELS.get(level)
  if (typeof effort === 'number' && effort >= 0 && effort < 1) return effort
  throw new RequestError('reasoning_effort', `expected one of ${LEVELS.join(', ')}, or a number from 0 to 0.99`)
}

function variablesOf(request: Json): Json {
  const wrong = VARIABLE_FIELDS.find((field) => !isObject(request[field] ?? {}))
  if (wrong) throw new RequestError(wrong, 'expected an object')
  return { ...(request.chat_template_args as Json), ...(request.chat_template_kwargs as Json) }
}

function readToggles(variables: Json, thinking: Thinking | undefined): boolean | undefined {
  for (const [variable, values] of Object.entries(thinking?.toggles ?? {})) {
    const value = variables[variable]
    if (value === values[0]) return false
    if (value === values[1] || (isBudget(values) && typeof value === 'number')) return true
  }
  return undefined
}

function isBudget([off]: readonly unknown[]): boolean {
  return off === 0
}

/** Templates raise on a level that they lack. A tie goes to the higher; levels that start at `none` take numbers too. */
function nearestLevel(effort: string | number, levels: readonly string[]): unknown {
  if (typeof effort === 'number' && levels.includes('none')) return effort
  const wanted = typeof effort === 'number' ? effort * (LEVELS.length - 1) : LEVELS.indexOf(effort)
  const distance = (level: string): number => Math.abs(LEVELS.indexOf(level) - wanted)
  return levels.reduce((best, level) => (distance(level) <= distance(best) ? level : best))
}
