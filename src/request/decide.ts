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
import { withOwnNotes } from '../grammar/tools.ts'
import { hasTextGrammar } from '../schema/branches.ts'
import { forLlguidance } from '../schema/llguidance.ts'
import { type PreparedSchema, prepareSchema, reportUnenforced } from '../schema/prepare.ts'
import { losesFormatOnChat, needsOf } from './needs.ts'
import type { RequestOptions } from './options.ts'
import type { PreparedRequest } from './prepare.ts'
import { assuming, certainStart, guess, type TurnStart } from './start.ts'

/** A prepared request with its prompt and route settled: all that the choice of a grammar depends on. */
export interface RequestFacts extends PreparedRequest {
  backend: Engine['backend']
  /** A plain schema can reach llguidance, which expresses some that xgrammar cannot. */
  hasLlguidance: boolean
  isChat: boolean
  /** The engine gets the client's `tool_choice`, and parses the calls itself. */
  leavesCalls: boolean
  /** The engine's parsers stay on for the sake of its grammar, which says nothing of how it was started. */
  leavesGrammar: boolean
  start: TurnStart
  constraint: Constraint | undefined
}

/** A grammar and the start state under it. They are decided together, since each depends on the other. */
interface Decision {
  /** The fields that give the engine its grammar, ours or the client's. */
  fields: Json
  parserOptions: ParserOptions
  /** The grammar keeps calls to `tool_choice` and the limit on their number. */
  governsCalls?: boolean
  tagIsOptional?: boolean
}

const JSON_BODIES = ['json', 'envelope']
const ADVICE = 'Run the engine with xgrammar, which would enforce it, and set grammarBackend to "xgrammar".'

export function factsOf(prepared: PreparedRequest, options: RequestOptions): RequestFacts {
  const warnings = [...prepared.warnings]
  const { grammarBackend } = options
  const isChat = options.route !== 'completions'
  const { engine, settings } = prepared
  const leavesGrammar =
    isChat && engine.parsesUnderGrammar === true && (!engine.rawToolChoice || needsOf(prepared).hasGrammar)
  const stated = certainStart(prepared.format, options)
  const start = stated ?? assuming(options.assume, prepared.startGuess)
  // What has been through an engine's parser is the answer, unless it turns out otherwise.
  const isParsed = leavesGrammar || (engine.isStandard && !stated && !options.assume && !startsRaw(prepared))
  return merged(prepared, {
    backend: grammarBackend ?? prepared.engine.backend,
    hasLlguidance: grammarBackend ? grammarBackend === 'llguidance' : prepared.engine.turnsToLlguidance === true,
    isChat,
    leavesCalls:
      isChat &&
      !prepared.describesTools &&
      (options.engineParsesCalls === true || !engine.rawToolChoice || leavesGrammar),
    leavesGrammar,
    settings: leavesGrammar ? merged(settings, { grammarWaits: true }) : settings,
    start: isParsed && start.strand === 'reasoning' ? guess('content', 'unknown') : start,
    constraint: engine.isStandard ? undefined : chooseConstraint(prepared, warnInto(warnings)),
    warnings,
  })
}

/** A grammar of the server's own would skip the thought. */
function startsRaw({ engine, request, toolRules }: PreparedRequest): boolean {
  return engine.isLikelyRaw === true && !request.response_format && !isForced(toolRules)
}

export function decide(facts: RequestFacts, warn: Warn): Decision {
  const decision = chooseFields(facts, warn)
  const { mode, tools } = facts.toolRules
  const isTagged = decision.governsCalls && !decision.parserOptions.jsonCalls
  const loose = mode !== 'none' && !isTagged && tools.find(({ schema }) => hasTextGrammar(schema))
  if (loose)
    warn('schema-relaxed', `${loose.field}: the grammar of its text is only shown to the model, as no tag holds it.`)
  return decision
}

function chooseFields(facts: RequestFacts, warn: Warn): Decision {
  const { backend, toolRules, constraint } = facts
  const keepsChoice = !facts.engine.ignoresChoice
  if (facts.engine.isStandard) {
    // JSON may well quote the end of reasoning, which must not be taken to correct a guess.
    const isJson = /^json/.test(String((facts.request.response_format as Json | undefined)?.type))
    const { options } = facts.start
    return { fields: {}, parserOptions: isJson && options.assume === 'content' ? { startsIn: 'content' } : options }
  }
  if (constraint && facts.isChat && losesFormatOnChat(facts))
    warn(
      'format-not-enforced',
      `${constraint.field} is accepted but not enforced on chat for this model. Use completions.`,
    )
  if (facts.leavesCalls && keepsChoice && toolRules.tools.length > 0) return leftToEngine(facts, warn)
  const decision = backend === 'none' ? withNoBackend(facts) : chooseGrammar(facts, warn)
  const mayBeIgnored = !enforcesGrammars(backend)
  const cause =
    backend === 'none' ? 'the engine has no grammar backend' : 'the engine has no grammar backend by default'
  const advice = facts.engine.grammarAdvice ?? ADVICE
  if (constraint && mayBeIgnored)
    warn('format-not-enforced', `${constraint.field} is accepted but not enforced: ${cause}. ${advice}`)
  if (isForced(toolRules) && mayBeIgnored)
    warn('choice-not-enforced', `tool_choice demands a call, but the model may make none: ${cause}. ${advice}`)
  const isLimited =
    toolRules.isSingle && toolRules.tools.length > 0 && (toolRules.mode === 'auto' || toolRules.mode === 'required')
  if (isLimited && (mayBeIgnored || !(decision.governsCalls || constraint)))
    warn(
      'call-limit-not-enforced',
      'No grammar holds the model to parallel_tool_calls: false; the parser drops any further call.',
    )
  const strict = toolRules.mode === 'auto' && !constraint && toolRules.tools.find(({ isStrict }) => isStrict)
  if (strict && (mayBeIgnored || !decision.governsCalls))
    warn(
      'schema-relaxed',
      `${strict.field}: no grammar holds a strict tool to its schema. Force the call, or use an engine with structural tags.`,
    )
  return decision
}

/** The engine gets no grammar of ours beside its own, so the request is as strong as it is directly. */
function leftToEngine(facts: RequestFacts, warn: Warn): Decision {
  const { constraint, start, toolRules, format, engine, leavesGrammar } = facts
  const strict = leavesGrammar && toolRules.mode !== 'none' ? toolRules.tools.filter(({ isStrict }) => isStrict) : []
  reportUnenforced(strict, warn)
  if (strict[0] && format.call && !JSON_BODIES.includes(format.call.body.kind))
    warn('schema-relaxed', `${strict[0].field}: ${engine.name} does not hold a string outside JSON to its schema.`)
  return constraint ? withoutTag(facts, constraint, warn) : { fields: {}, parserOptions: start.options }
}

/** The client's constraint, unless a forced call takes its place. */
function chooseConstraint({ request, toolRules, settings }: PreparedRequest, warn: Warn): Constraint | undefined {
  const explicit = readExplicit(request)
  const responseFormat = readResponseFormat(request.response_format)
  const dropFormat = (winner: string): void =>
    warn('constraint-dropped', `response_format is dropped in favour of ${winner}.`)
  if (isForced(toolRules)) {
    const rival = explicit ?? (responseFormat?.kind === 'tag' ? responseFormat : undefined)
    if (rival) throw new RequestError(rival.field, 'conflicts with a tool_choice that forces a call')
    if (responseFormat) dropFormat('the call that tool_choice forces')
    return undefined
  }
  if (explicit && responseFormat) {
    if (settings.isOn && settings.allowToolCallsWithStructuredOutput)
      throw conflict(explicit.field, responseFormat.field)
    dropFormat(explicit.field)
  }
  return explicit ?? responseFormat
}

/** The client's constraint goes on unchanged, unless the engine would refuse another engine's field. */
function withNoBackend({ request, engine, isChat, start, constraint }: RequestFacts): Decision {
  if (constraint === undefined) return { fields: {}, parserOptions: start.options }
  const { field } = constraint
  const isRefused = engine.refuses && field !== 'response_format' && !engine.constraintFields?.includes(field)
  const fields = isRefused ? spellGrammar(constraint, engine, isChat) : { [field]: request[field] }
  return { fields: fields ?? {}, parserOptions: start.options }
}

function chooseGrammar(facts: RequestFacts, warn: Warn): Decision {
  const { toolRules, settings, format, start, constraint } = facts
  const obstacle = obstacleToTags(facts)
  if (constraint) return forConstraint(facts, constraint, obstacle === undefined && settings.isOn, warn)
  const callObstacle = obstacle ?? (canSpellCalls(format) ? undefined : `the calls of ${format.id} have no grammar`)
  if (isForced(toolRules)) {
    const isAlwaysTagged = format.request?.alwaysTagged?.some((mode) => mode === toolRules.mode)
    const reason = callObstacle ?? (isAlwaysTagged ? undefined : reasonForJson(facts))
    return reason ? forcedAsJson(facts, reason, warn) : withTag(facts, warn)
  }
  const isInScope =
    settings.scope === 'always' ||
    toolRules.mode === 'none' ||
    toolRules.isSingle ||
    toolRules.tools.some((tool) => tool.isStrict || hasTextGrammar(tool.schema))
  if (!settings.isOn || callObstacle || toolRules.tools.length === 0 || !isInScope)
    return { fields: {}, parserOptions: start.options }
  return merged(withTag(facts, warn), { tagIsOptional: true })
}

function obstacleToTags({ engine, backend, settings }: RequestFacts): string | undefined {
  if (!engine.takesTags) return `${engine.name} takes no structural tags`
  if (settings.isRefused) return `${engine.name} refused the structural tag`
  if (backend === 'llguidance') return 'llguidance cannot run structural tags'
  return settings.isCompilable ? undefined : `structural tags need xgrammar ${FIRST_XGRAMMAR}`
}

/** A schema that only plain JSON can express is worth the model's thought if its tool is strict. */
function reasonForJson(facts: RequestFacts): string | undefined {
  const { settings, toolRules, hasLlguidance } = facts
  if (!settings.isOn) return 'structuralTag is off'
  const plain = hasLlguidance ? forLlguidance(toolRules.tools) : toolRules.tools
  const gaining = toolRules.tools.find((tool, at) => tool !== plain[at] && (tool.isStrict || !skipsReasoning(facts)))
  return gaining && `a structural tag would relax ${gaining.field}`
}

function withTag(facts: RequestFacts, warn: Warn, answer?: Wrappable, toolRules = facts.toolRules): Decision {
  const { start } = facts
  // Such a tag lets reasoning begin only with its opener, which settles a guess.
  const isSettled = (isForced(toolRules) || answer) && !start.isCertain && start.state !== 'unknown'
  return {
    fields: { response_format: buildTag(merged(facts, { toolRules, answer }), warn) },
    parserOptions: merged(isSettled && !facts.format.messages ? inAnswer(facts) : start.options, {
      constrained: true,
    }),
    governsCalls: true,
  }
}

/** Under a grammar that binds from the first token, the output is all answer, even if the prompt opened reasoning. */
function inAnswer({ start, settings, backend }: RequestFacts): ParserOptions {
  if (settings.grammarWaits || (start.isCertain && start.strand === 'content')) return start.options
  return backend === 'unset' ? { assume: 'content' } : { startsIn: 'content' }
}

/** Whether a grammar with no room for reasoning takes it from a model that would have had some. */
function skipsReasoning({ start, startGuess, settings, backend, engine }: RequestFacts): boolean {
  const mayReason = start.strand === 'reasoning' || (start.state !== 'closed' && startGuess.state !== 'closed')
  return mayReason && (!settings.grammarWaits || engine.mayBindAtOnce === true) && backend !== 'unset'
}

function warnIfSkipped(facts: RequestFacts, field: string, warn: Warn): void {
  if (!skipsReasoning(facts)) return
  const unless = facts.engine.mayBindAtOnce ? ", unless the engine's worker runs a reasoning parser" : ''
  warn('reasoning-skipped', `${field} binds from the first token, so the model answers without reasoning${unless}.`)
}

function forcedAsJson(facts: RequestFacts, reason: string, warn: Warn): Decision {
  const { engine, isChat, hasLlguidance } = facts
  const tools = withOwnNotes(facts.toolRules.tools)
  const toolRules = merged(facts.toolRules, { tools: hasLlguidance ? forLlguidance(tools) : tools })
  warn('json-fallback', `The call is forced as plain JSON, not in the model's own markup, because ${reason}.`)
  const grammar = withinLimit('tools', (allowance) => jsonCalls(toolRules, engine, allowance))
  warnIfSkipped(facts, 'tool_choice', warn)
  reportUnenforced(toolRules.tools, warn)
  return {
    fields: spellGrammar(grammar, engine, isChat) as Json,
    parserOptions: { ...inAnswer(facts), jsonCalls: true, constrained: true },
    governsCalls: true,
  }
}

/** A response format goes into a tag, so that reasoning or calls may come first. An engine's own field never does. */
function forConstraint(facts: RequestFacts, constraint: Constraint, takesTags: boolean, warn: Warn): Decision {
  const { format, toolRules, settings, start } = facts
  const mayWrap = takesTags && constraint.field === 'response_format' && constraint.kind !== 'tag'
  const wantsCalls = toolRules.mode === 'auto' && toolRules.tools.length > 0
  if (mayWrap && wantsCalls && settings.allowToolCallsWithStructuredOutput && canSpellCalls(format))
    return withTag(facts, warn, constraint)
  if (wantsCalls)
    warn(
      'constraint-dropped',
      `The tools get no grammar, and may be out of the model's reach: ${constraint.field} governs the whole output.`,
    )
  const hasPreface =
    (format.reasoning ?? format.messages) !== undefined && start.state !== 'closed' && !settings.grammarWaits
  const [plain = constraint] = facts.hasLlguidance && constraint.kind === 'json' ? forLlguidance([constraint]) : []
  return mayWrap && hasPreface && plain === constraint
    ? withTag(facts, warn, constraint, { ...toolRules, tools: [] })
    : withoutTag(facts, plain, warn)
}

function withoutTag(facts: RequestFacts, constraint: Constraint, warn: Warn): Decision {
  const { request, engine, isChat, start } = facts
  const { field } = constraint
  const isUnderstood =
    engine.constraintFields?.includes(field) || (constraint.isPortable && (isChat || !engine.completionsSchema))
  const isReadAsItIs = isUnderstood && !(constraint.kind === 'json' && constraint.isStronger && !facts.hasLlguidance)
  const fields = isReadAsItIs ? { [field]: request[field] } : spellGrammar(constraint, engine, isChat)
  if (fields === undefined) {
    warn(
      'format-not-enforced',
      `${field} is accepted but not enforced: ${engine.name} has no such constraint. An engine with xgrammar would enforce it.`,
    )
    return { fields: {}, parserOptions: start.options }
  }
  // llguidance refuses what it cannot express.
  if (constraint.kind === 'json' && !(isReadAsItIs && facts.backend === 'llguidance'))
    reportUnenforced([isReadAsItIs ? asSent(constraint) : constraint], warn)
  const hasRoom = constraint.kind === 'tag' && admitsReasoning(constraint.tag, facts)
  if (!hasRoom) warnIfSkipped(facts, field, warn)
  return { fields, parserOptions: merged(hasRoom ? start.options : inAnswer(facts), { constrained: true }) }
}

/** In a schema that is sent as it came, nothing is relaxed by our choice, but only by what the grammar cannot express. */
function asSent({ given, field = '', unenforced }: Partial<PreparedSchema>): Partial<PreparedSchema> {
  return unenforced?.length ? prepareSchema(given, field, { isStrict: true, isTool: false }) : {}
}

/** Whether a client's own tag spells the end of reasoning, or begins with free text. */
function admitsReasoning(tag: Json, { format }: RequestFacts): boolean {
  let first = tag.format as Json | undefined
  while (first?.type === 'sequence' && Array.isArray(first.elements)) first = first.elements[0]
  if (first === undefined || first?.type === 'any_text' || (first?.type === 'triggered_tags' && !first.at_least_one))
    return true
  return format.reasoning !== undefined && writeJson(tag).includes(format.reasoning.close.trim())
}
