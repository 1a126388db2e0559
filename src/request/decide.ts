import type { ParserOptions } from '../catalog/index.ts'
import { type Json, merged, RequestError, writeJson } from '../common/index.ts'
import { type Warn, warnInto } from '../common/warnings.ts'
import { type Engine, enforcesGrammars } from '../engines/index.ts'
import {
  type Constraint,
  conflict,
  readExplicit,
  readResponseFormat,
  spellGrammar,
  type Wrappable,
} from '../grammar/constraints.ts'
import { buildTag, canSpellCalls, isForced } from '../grammar/index.ts'
import { jsonCalls } from '../grammar/json-calls.ts'
import { FIRST_XGRAMMAR } from '../grammar/settings.ts'
import { withinLimit } from '../grammar/size-limit.ts'
import { forLlguidance } from '../schema/llguidance.ts'
import { type PreparedSchema, prepareSchema, reportUnenforced } from '../schema/prepare.ts'
import { losesFormatOnChat, needsOf } from './needs.ts'
import type { RequestOptions } from './options.ts'
import type { PreparedRequest } from './prepare.ts'
import { assuming, certainStart, guess, type TurnStart } from './start.ts'

/** A prepared request with its prompt and route settled: all that the choice of a grammar depends on. */
export interface Requirements extends PreparedRequest {
  backend: Engine['backend']
  /** A plain schema can reach llguidance, which holds some that xgrammar cannot. */
  hasLlguidance: boolean
  isChat: boolean
  /** The engine gets the caller's `tool_choice`, and parses the calls itself. */
  leavesCalls: boolean
  /** The engine's parsers stay on for the sake of its grammar, which says nothing of how it was started. */
  leavesGrammar: boolean
  start: TurnStart
  constraint: Constraint | undefined
}

/** A grammar and the start state under it. They are decided together, since each depends on the other. */
interface Decision {
  /** The request's constraint. */
  fields: Json
  parserOptions: ParserOptions
  /** The grammar holds calls to the choice and its limit. */
  governsCalls?: boolean
  tagIsOptional?: boolean
}

const JSON_BODIES = ['json', 'envelope']
const ADVICE = 'Run the engine with xgrammar, which would enforce it, and set grammarBackend to "xgrammar".'

export function requirementsOf(prepared: PreparedRequest, options: RequestOptions): Requirements {
  const warnings = [...prepared.warnings]
  const { grammarBackend } = options
  const isChat = options.route !== 'completions'
  const { engine, settings } = prepared
  const leavesGrammar =
    isChat && engine.parsesUnderGrammar === true && (!engine.rawChoice || needsOf(prepared).hasGrammar)
  const stated = certainStart(prepared.format, options)
  const start = stated ?? assuming(options.assume, prepared.guessed)
  // What has been through an engine's parser is the answer, unless it turns out otherwise.
  const isParsed = leavesGrammar || (engine.isStandard && !stated && !options.assume)
  return merged(prepared, {
    backend: grammarBackend ?? prepared.engine.backend,
    hasLlguidance: grammarBackend ? grammarBackend === 'llguidance' : prepared.engine.turnsToLlguidance === true,
    isChat,
    leavesCalls:
      isChat && !prepared.describesTools && (options.engineParsesCalls === true || !engine.rawChoice || leavesGrammar),
    leavesGrammar,
    settings: leavesGrammar ? merged(settings, { isHeld: true }) : settings,
    start: isParsed && start.strand === 'reasoning' ? guess('content', 'unknown') : start,
    constraint: engine.isStandard ? undefined : chooseConstraint(prepared, warnInto(warnings)),
    warnings,
  })
}

export function decide(required: Requirements, warn: Warn): Decision {
  const { backend, choice, constraint } = required
  const keepsChoice = !required.engine.ignoresChoice
  if (required.engine.isStandard) return { fields: {}, parserOptions: required.start.options }
  if (constraint && required.isChat && losesFormatOnChat(required))
    warn(
      'format-not-enforced',
      `${constraint.field} is accepted but not enforced on chat for this model. Use completions.`,
    )
  if (required.leavesCalls && keepsChoice && choice.tools.length > 0) return leftToEngine(required, warn)
  const decision = backend === 'none' ? unenforced(required) : enforce(required, warn)
  const mayBeIgnored = !enforcesGrammars(backend)
  const cause =
    backend === 'none' ? 'the engine has no grammar backend' : 'the engine has no grammar backend by default'
  if (constraint && mayBeIgnored)
    warn('format-not-enforced', `${constraint.field} is accepted but not enforced: ${cause}. ${ADVICE}`)
  if (isForced(choice) && mayBeIgnored)
    warn('choice-not-enforced', `tool_choice demands a call, but the model may make none: ${cause}. ${ADVICE}`)
  const isLimited = choice.isSingle && choice.tools.length > 0 && (choice.mode === 'auto' || choice.mode === 'required')
  if (isLimited && (mayBeIgnored || !(decision.governsCalls || constraint)))
    warn(
      'call-limit-not-enforced',
      'No grammar holds the model to parallel_tool_calls: false; the parser drops any further call.',
    )
  const strict = choice.mode === 'auto' && !constraint && choice.tools.find(({ isStrict }) => isStrict)
  if (strict && (mayBeIgnored || !decision.governsCalls))
    warn(
      'schema-relaxed',
      `${strict.field}: no grammar holds a strict tool to its schema. Force the call, or use an engine with structural tags.`,
    )
  return decision
}

/** The engine gets no grammar of ours beside its own, so the request is as strong as it is directly. */
function leftToEngine(required: Requirements, warn: Warn): Decision {
  const { constraint, start, choice, format, engine, leavesGrammar } = required
  const strict = leavesGrammar && choice.mode !== 'none' ? choice.tools.filter(({ isStrict }) => isStrict) : []
  reportUnenforced(strict, warn)
  if (strict[0] && format.call && !JSON_BODIES.includes(format.call.body.kind))
    warn('schema-relaxed', `${strict[0].field}: ${engine.name} does not hold a string outside JSON to its schema.`)
  return constraint ? untagged(required, constraint, warn) : { fields: {}, parserOptions: start.options }
}

/** The caller's constraint, unless a forced call takes its place. */
function chooseConstraint({ request, choice, settings }: PreparedRequest, warn: Warn): Constraint | undefined {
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
function unenforced({ request, engine, isChat, start, constraint }: Requirements): Decision {
  if (constraint === undefined) return { fields: {}, parserOptions: start.options }
  const { field } = constraint
  const isRefused = engine.refuses && field !== 'response_format' && !engine.constraintFields?.includes(field)
  const fields = isRefused ? spellGrammar(constraint, engine, isChat) : { [field]: request[field] }
  return { fields: fields ?? {}, parserOptions: start.options }
}

function enforce(required: Requirements, warn: Warn): Decision {
  const { choice, settings, format, start, constraint } = required
  const obstacle = obstacleToTags(required)
  if (constraint) return constrain(required, constraint, obstacle === undefined && settings.isOn, warn)
  const callObstacle = obstacle ?? (canSpellCalls(format) ? undefined : `the calls of ${format.id} have no grammar`)
  if (isForced(choice)) {
    const isAlwaysTagged = format.request?.alwaysTagged?.some((mode) => mode === choice.mode)
    const reason = callObstacle ?? (isAlwaysTagged ? undefined : reasonForJson(required))
    return reason ? forcedAsJson(required, reason, warn) : tagged(required, warn)
  }
  const isInScope =
    settings.scope === 'always' ||
    choice.mode === 'none' ||
    choice.isSingle ||
    choice.tools.some((tool) => tool.isStrict)
  if (!settings.isOn || callObstacle || choice.tools.length === 0 || !isInScope)
    return { fields: {}, parserOptions: start.options }
  return merged(tagged(required, warn), { tagIsOptional: true })
}

function obstacleToTags({ engine, backend, settings }: Requirements): string | undefined {
  if (!engine.takesTags) return `${engine.name} takes no structural tags`
  if (settings.isRefused) return `${engine.name} refused the structural tag`
  if (backend === 'llguidance') return 'llguidance cannot run structural tags'
  return settings.isCompilable ? undefined : `structural tags need xgrammar ${FIRST_XGRAMMAR}`
}

/** A schema that only plain JSON can hold is worth the model's thought if its tool is strict. */
function reasonForJson(required: Requirements): string | undefined {
  const { settings, choice, hasLlguidance } = required
  if (!settings.isOn) return 'structuralTag is off'
  const plain = hasLlguidance ? forLlguidance(choice.tools) : choice.tools
  const gaining = choice.tools.find((tool, at) => tool !== plain[at] && (tool.isStrict || !skipsReasoning(required)))
  return gaining && `a structural tag would relax ${gaining.field}`
}

function tagged(required: Requirements, warn: Warn, answer?: Wrappable, choice = required.choice): Decision {
  const { start } = required
  // Such a tag lets reasoning begin only with its opener, which settles a guess.
  const isSettled = (isForced(choice) || answer) && !start.isCertain && start.state !== 'unknown'
  return {
    fields: { response_format: buildTag(merged(required, { choice, answer }), warn) },
    parserOptions: merged(isSettled && !required.format.messages ? inAnswer(required) : start.options, {
      constrained: true,
    }),
    governsCalls: true,
  }
}

/** Under a grammar that binds from the first token, the output is all answer, even if the prompt opened reasoning. */
function inAnswer({ start, settings, backend }: Requirements): ParserOptions {
  if (settings.isHeld || (start.isCertain && start.strand === 'content')) return start.options
  return backend === 'unset' ? { assume: 'content' } : { startsIn: 'content' }
}

/** Whether a grammar with no room for reasoning takes it from a model that would have had some. */
function skipsReasoning({ start, guessed, settings, backend, engine }: Requirements): boolean {
  const mayReason = start.strand === 'reasoning' || (start.state !== 'closed' && guessed.state !== 'closed')
  return mayReason && (!settings.isHeld || engine.mayBindAtOnce === true) && backend !== 'unset'
}

function warnIfSkipped(required: Requirements, field: string, warn: Warn): void {
  if (!skipsReasoning(required)) return
  const unless = required.engine.mayBindAtOnce ? ", unless the engine's worker runs a reasoning parser" : ''
  warn('reasoning-skipped', `${field} binds from the first token, so the model answers without reasoning${unless}.`)
}

function forcedAsJson(required: Requirements, reason: string, warn: Warn): Decision {
  const { engine, isChat, hasLlguidance } = required
  const choice = merged(required.choice, hasLlguidance && { tools: forLlguidance(required.choice.tools) })
  warn('json-fallback', `The call is forced as plain JSON, not in the model's own markup, because ${reason}.`)
  const grammar = withinLimit('tools', (allowance) => jsonCalls(choice, engine, allowance))
  warnIfSkipped(required, 'tool_choice', warn)
  reportUnenforced(choice.tools, warn)
  return {
    fields: spellGrammar(grammar, engine, isChat) as Json,
    parserOptions: { ...inAnswer(required), jsonCalls: true, constrained: true },
    governsCalls: true,
  }
}

/** A response format goes into a tag, so that reasoning or calls may come first. An engine's own field never does. */
function constrain(required: Requirements, constraint: Constraint, takesTags: boolean, warn: Warn): Decision {
  const { format, choice, settings, start } = required
  const mayWrap = takesTags && constraint.field === 'response_format' && constraint.kind !== 'tag'
  const wantsCalls = choice.mode === 'auto' && choice.tools.length > 0
  if (mayWrap && wantsCalls && settings.allowToolCallsWithStructuredOutput && canSpellCalls(format))
    return tagged(required, warn, constraint)
  if (wantsCalls)
    warn(
      'constraint-dropped',
      `The tools get no grammar, and may be out of the model's reach: ${constraint.field} governs the whole output.`,
    )
  const hasPreface = (format.reasoning ?? format.messages) !== undefined && start.state !== 'closed' && !settings.isHeld
  const [plain = constraint] = required.hasLlguidance && constraint.kind === 'json' ? forLlguidance([constraint]) : []
  return mayWrap && hasPreface && plain === constraint
    ? tagged(required, warn, constraint, { ...choice, tools: [] })
    : untagged(required, plain, warn)
}

function untagged(required: Requirements, constraint: Constraint, warn: Warn): Decision {
  const { request, engine, isChat, start } = required
  const { field } = constraint
  const isUnderstood =
    engine.constraintFields?.includes(field) || (constraint.isPortable && (isChat || !engine.completionsSchema))
  const isReadAsItIs = isUnderstood && !(constraint.kind === 'json' && constraint.isStronger && !required.hasLlguidance)
  const fields = isReadAsItIs ? { [field]: request[field] } : spellGrammar(constraint, engine, isChat)
  if (fields === undefined) {
    warn(
      'format-not-enforced',
      `${field} is accepted but not enforced: ${engine.name} has no such constraint. An engine with xgrammar would enforce it.`,
    )
    return { fields: {}, parserOptions: start.options }
  }
  // llguidance refuses what it cannot hold.
  if (constraint.kind === 'json' && !(isReadAsItIs && required.backend === 'llguidance'))
    reportUnenforced([isReadAsItIs ? asSent(constraint) : constraint], warn)
  const hasRoom = constraint.kind === 'tag' && admitsReasoning(constraint.tag, required)
  if (!hasRoom) warnIfSkipped(required, field, warn)
  return { fields, parserOptions: merged(hasRoom ? start.options : inAnswer(required), { constrained: true }) }
}

/** In a schema that is sent as it came, nothing is relaxed by our choice, but only by what the grammar cannot hold. */
function asSent({ given, field = '', unenforced }: Partial<PreparedSchema>): Partial<PreparedSchema> {
  return unenforced?.length ? prepareSchema(given, field, { isStrict: true, isTool: false }) : {}
}

/** Whether a caller's own tag spells the end of reasoning, or begins with free text. */
function admitsReasoning(tag: Json, { format }: Requirements): boolean {
  let first = tag.format as Json | undefined
  while (first?.type === 'sequence' && Array.isArray(first.elements)) first = first.elements[0]
  if (first === undefined || first?.type === 'any_text' || (first?.type === 'triggered_tags' && !first.at_least_one))
    return true
  return format.reasoning !== undefined && writeJson(tag).includes(format.reasoning.close.trim())
}
