import type { ParserOptions } from '../catalog/index.ts'
import { type Json, merged, RequestError, writeJson } from '../common/index.ts'
import {
  type Constraint,
  conflict,
  readExplicit,
  readResponseFormat,
  spellGrammar,
  type Wrappable,
} from './constraints.ts'
import { jsonCalls } from './json-calls.ts'
import type { Reading } from './reading.ts'
import { withinLimit } from './room.ts'
import { reportUnenforced } from './schema/prepare.ts'
import { FIRST_XGRAMMAR } from './settings.ts'
import { buildTag, canSpellCalls, isForced } from './tag/index.ts'

/** A grammar and the start state under it. They are decided together, since each depends on the other. */
interface Decision {
  /** The request's constraint. */
  fields: Json
  parserOptions: ParserOptions
  /** The grammar holds calls to the choice and its limit. */
  governsCalls?: boolean
  tagIsOptional?: boolean
}

const CURE = 'Run the engine with xgrammar, which would enforce it, and set grammarBackend to "xgrammar".'

export function decide(reading: Reading): Decision {
  const { backend, choice, warn } = reading
  const constraint = chooseConstraint(reading)
  const decision = backend === 'none' ? unenforced(reading, constraint) : enforce(reading, constraint)
  const mayBeIgnored = backend === 'none' || backend === 'unset'
  const cause =
    backend === 'none' ? 'the engine has no grammar backend' : 'the engine has no grammar backend by default'
  if (constraint && mayBeIgnored)
    warn('format-not-enforced', `${constraint.field} is accepted but not enforced: ${cause}. ${CURE}`)
  if (isForced(choice) && mayBeIgnored)
    warn('choice-not-enforced', `tool_choice demands a call, but the model may make none: ${cause}. ${CURE}`)
  const isLimited = choice.isSingle && choice.tools.length > 0 && (choice.mode === 'auto' || choice.mode === 'required')
  if (isLimited && (mayBeIgnored || !(decision.governsCalls || constraint)))
    warn(
      'call-limit-not-enforced',
      'No grammar holds the model to parallel_tool_calls: false; the parser drops any further call.',
    )
  return decision
}

/** The one constraint of the caller's that still stands beside the tool choice. */
function chooseConstraint({ request, choice, settings, warn }: Reading): Constraint | undefined {
  const explicit = readExplicit(request)
  const format = readResponseFormat(request.response_format)
  const dropFormat = (winner: string): void =>
    warn('constraint-dropped', `response_format is dropped in favour of ${winner}.`)
  if (isForced(choice)) {
    const rival = explicit ?? (format?.kind === 'tag' ? format : undefined)
    if (rival) throw new RequestError(rival.field, 'conflicts with a tool_choice that forces a call')
    if (format) dropFormat('the call that tool_choice forces')
    return undefined
  }
  if (explicit && format) {
    if (settings.isOn && settings.allowToolCallsWithStructuredOutput) throw conflict(explicit.field, format.field)
    dropFormat(explicit.field)
  }
  return explicit ?? format
}

/** The caller's constraint goes on unchanged, unless the engine would refuse another engine's field. */
function unenforced({ request, engine, isChat, start }: Reading, constraint: Constraint | undefined): Decision {
  if (constraint === undefined) return { fields: {}, parserOptions: start.options }
  const { field } = constraint
  const isRefused = engine.refuses && field !== 'response_format' && !engine.constraintFields.includes(field)
  const fields = isRefused ? spellGrammar(constraint, engine, isChat) : { [field]: request[field] }
  return { fields: fields ?? {}, parserOptions: start.options }
}

function enforce(reading: Reading, constraint: Constraint | undefined): Decision {
  const { choice, settings, format, start } = reading
  const obstacle = obstacleToTags(reading)
  if (constraint) return constrain(reading, constraint, obstacle === undefined && settings.isOn)
  const callObstacle = obstacle ?? (canSpellCalls(format) ? undefined : `the calls of ${format.id} have no grammar`)
  if (isForced(choice)) {
    const isWanted = settings.isOn || format.request?.alwaysTagged?.some((mode) => mode === choice.mode)
    return isWanted && !callObstacle ? tagged(reading) : forcedAsJson(reading, callObstacle ?? 'structuralTag is off')
  }
  const isInScope =
    settings.scope === 'always' ||
    choice.mode === 'none' ||
    choice.isSingle ||
    choice.tools.some((tool) => tool.isStrict)
  if (!settings.isOn || callObstacle || choice.tools.length === 0 || !isInScope)
    return { fields: {}, parserOptions: start.options }
  return merged(tagged(reading), { tagIsOptional: true })
}

function obstacleToTags({ engine, backend, settings }: Reading): string | undefined {
  if (!engine.takesTags) return `${engine.name} takes no structural tags`
  if (backend === 'llguidance') return 'llguidance cannot run structural tags'
  return settings.isCompilable ? undefined : `structural tags need xgrammar ${FIRST_XGRAMMAR}`
}

function tagged(reading: Reading, answer?: Wrappable, choice = reading.choice): Decision {
  const { start } = reading
  // Such a tag lets reasoning begin only with its opener, which settles a guess.
  const isSettled = (isForced(choice) || answer) && !start.isCertain && start.state !== 'unknown'
  return {
    fields: { response_format: buildTag(merged(reading, { choice, answer }), reading.warn) },
    parserOptions: merged(isSettled && !reading.format.messages ? inAnswer(reading) : start.options, {
      constrained: true,
    }),
    governsCalls: true,
  }
}

/** The start under a grammar that binds from the first token: an open prompt's reasoning never comes, nor its closer. */
function inAnswer({ start, settings, backend }: Reading): ParserOptions {
  if (settings.isHeld || (start.isCertain && start.strand === 'content')) return start.options
  return backend === 'unset' ? { assume: 'content' } : { startsIn: 'content' }
}

function forcedAsJson(reading: Reading, reason: string): Decision {
  const { choice, engine, isChat, warn } = reading
  warn('json-fallback', `The call is forced as plain JSON, not in the model's own markup, because ${reason}.`)
  const grammar = withinLimit('tools', (room) => jsonCalls(choice, engine, room))
  reportUnenforced(choice.tools, warn)
  return {
    fields: spellGrammar(grammar, engine, isChat) as Json,
    parserOptions: { ...inAnswer(reading), jsonCalls: true, constrained: true },
    governsCalls: true,
  }
}

/** A response format goes into a tag, to bind after reasoning or leave room for calls. An engine's own field is obeyed to the letter. */
function constrain(reading: Reading, constraint: Constraint, takesTags: boolean): Decision {
  const { format, choice, settings, start, warn } = reading
  const mayWrap = takesTags && constraint.field === 'response_format' && constraint.kind !== 'tag'
  const wantsCalls = choice.mode === 'auto' && choice.tools.length > 0
  if (mayWrap && wantsCalls && settings.allowToolCallsWithStructuredOutput && canSpellCalls(format))
    return tagged(reading, constraint)
  if (wantsCalls)
    warn(
      'constraint-dropped',
      `The tools get no grammar, and may be out of the model's reach: ${constraint.field} governs the whole output.`,
    )
  const hasPreface = (format.reasoning ?? format.messages) !== undefined && start.state !== 'closed' && !settings.isHeld
  return mayWrap && hasPreface ? tagged(reading, constraint, { ...choice, tools: [] }) : bare(reading, constraint)
}

function bare(reading: Reading, constraint: Constraint): Decision {
  const { request, engine, isChat, start, warn } = reading
  const { field } = constraint
  const isReadAsItIs =
    engine.constraintFields.includes(field) || (constraint.isPortable && (isChat || !engine.completionsSchema))
  const fields = isReadAsItIs ? { [field]: request[field] } : spellGrammar(constraint, engine, isChat)
  if (fields === undefined) {
    warn(
      'format-not-enforced',
      `${field} is accepted but not enforced: ${engine.name} has no such constraint. An engine with xgrammar would enforce it.`,
    )
    return { fields: {}, parserOptions: start.options }
  }
  if (!isReadAsItIs && constraint.kind === 'json') reportUnenforced([constraint], warn)
  const options =
    constraint.kind === 'tag' && admitsReasoning(constraint.tag, reading) ? start.options : inAnswer(reading)
  if (options !== start.options && start.strand === 'reasoning' && reading.backend !== 'unset')
    warn('reasoning-skipped', `${field} binds from the first token, so the model answers without reasoning.`)
  return { fields, parserOptions: merged(options, { constrained: true }) }
}

/** Whether a caller's own tag spells the end of reasoning, or begins with free text. */
function admitsReasoning(tag: Json, { format }: Reading): boolean {
  let first = tag.format as Json | undefined
  while (first?.type === 'sequence' && Array.isArray(first.elements)) first = first.elements[0]
  if (first === undefined || first?.type === 'any_text' || (first?.type === 'triggered_tags' && !first.at_least_one))
    return true
  return format.reasoning !== undefined && writeJson(tag).includes(format.reasoning.close.trim())
}
