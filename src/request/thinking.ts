import type { Format, Model, Thinking } from '../format/index.ts'
import { RequestError } from '../format/index.ts'
import type { Engine } from './engines.ts'
import { isObject, type Json, without } from './json.ts'
import type { Warn } from './warnings.ts'

const LEVELS = ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max']

/** What is known of the model that will answer. */
export interface Subject {
  format: Format
  model: Model | undefined
  chatTemplate: string | undefined
}

/** What the caller wants of reasoning, besides what the request says. */
export interface Wishes {
  thinking: boolean | undefined
  budget: number | undefined
  /** What to send where engines disagree on the default. */
  ifUnsaid: boolean
}

export interface Switched {
  request: Json
  /** Whether the model has been told to think. Undefined if it has not been told, or cannot be. */
  isOn: boolean | undefined
  /** The budget, unless the template keeps it or there is no thinking to cap. */
  budget: number | undefined
}

/** Nothing for a model that never thinks. */
export function thinkingOf({ format, model }: Subject): Thinking | undefined {
  return (format.reasoning && (model?.thinking ?? format.thinking ?? {})) || undefined
}

/** Turns `reasoning_effort` into the template's own variables. A variable that the caller has set always wins. */
export function switchThinking(request: Json, subject: Subject, engine: Engine, wishes: Wishes, warn: Warn): Switched {
  const effort = readEffort(request.reasoning_effort)
  const given = { ...variablesIn(request, 'chat_template_args'), ...variablesIn(request, 'chat_template_kwargs') }
  const thinking = thinkingOf(subject) ?? {}
  const toggles = Object.entries(thinking.toggles ?? {})
  const [toggle, values] = toggles[0] ?? []
  const isBudget = values?.[0] === 0

  const set = toggles.map(([variable, pair]) => readToggle(given[variable], pair)).find((is) => is !== undefined)
  const unsaid = thinking.byDefault === 'varies' ? wishes.ifUnsaid : undefined
  const wish = set ?? wishes.thinking ?? (effort === undefined ? unsaid : effort !== 'none' && effort !== 0)
  const written: Json = {}
  if (toggle && values && wish !== undefined) written[toggle] = values[Number(wish)]
  if (toggle && isBudget && wish !== false && wishes.budget !== undefined) written[toggle] = wishes.budget
  if (thinking.effort && (wish === false ? !toggle : effort !== undefined))
    written[thinking.effort.variable] = nearestLevel(wish === false ? 'none' : effort, thinking.effort.levels)

  const isHeard = toggles.some(([variable]) => subject.chatTemplate?.includes(variable) ?? true)
  if (wish === false && !isHeard && thinkingOf(subject) && !thinking.effort?.levels.includes('none'))
    warn('thinking-not-switchable', 'This model has no switch for thinking, so it may think all the same.')
  const kwargs = { ...written, ...given }
  return {
    // Engines that render a family without its template read the effort only at the top level.
    request: withVariables(
      request,
      kwargs,
      engine.efforts.find((level) => level === (subject.format.thinking ? kwargs.reasoning_effort : effort)),
    ),
    isOn: isHeard && (set !== undefined || given[toggle as string] === undefined) ? wish : undefined,
    budget: isBudget || (isHeard && wish === false) || !thinkingOf(subject) ? undefined : wishes.budget,
  }
}

function readEffort(effort: unknown): string | number | undefined {
  if (effort == null) return undefined
  const level = typeof effort === 'string' ? effort.toLowerCase() : ''
  if (LEVELS.includes(level)) return level
  if (typeof effort === 'number' && effort >= 0 && effort < 1) return effort
  throw new RequestError('reasoning_effort', `expected one of ${LEVELS.join(', ')}, or a number from 0 to 0.99`)
}

function variablesIn(request: Json, field: string): Json | undefined {
  const variables = request[field] ?? undefined
  if (variables === undefined || isObject(variables)) return variables
  throw new RequestError(field, 'expected an object')
}

function readToggle(value: unknown, [off, on]: readonly [unknown, unknown]): boolean | undefined {
  if (value === off) return false
  return value === on || (off === 0 && typeof value === 'number') ? true : undefined
}

/** Templates raise on a level that they lack. A tie goes to the higher; a dial that starts at `none` takes numbers too. */
function nearestLevel(effort: string | number | undefined, levels: readonly string[]): unknown {
  if (typeof effort === 'number' && levels.includes('none')) return effort
  const wanted = typeof effort === 'number' ? effort * (LEVELS.length - 1) : LEVELS.indexOf(effort as string)
  const distance = (level: string): number => Math.abs(LEVELS.indexOf(level) - wanted)
  return levels.reduce((best, level) => (distance(level) <= distance(best) ? level : best))
}

function withVariables(request: Json, kwargs: Json, effort: unknown): Json {
  const changed = { ...without(request, ['reasoning_effort', 'chat_template_args', 'chat_template_kwargs']) }
  if (effort !== undefined) changed.reasoning_effort = effort
  if (Object.keys(kwargs).length > 0) changed.chat_template_kwargs = kwargs
  return changed
}
