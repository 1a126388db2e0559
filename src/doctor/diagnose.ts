/** Finds the cause of one failure. The model is blamed last, when the prompt and the parsers are cleared. */
import { byName, detectFormat } from '../catalog/detect.ts'
import { isPlain } from '../catalog/plain.ts'
import { OF_GRAMMARS, TOO_LONG } from '../client/refusals.ts'
import type { Message } from '../common/index.ts'
import type { Cause, Detail } from './causes.ts'
import { fitsSchema, type Symptom } from './checks.ts'
import { hasCleanCalls, isSameTurn, isStrippedOf, lostText, markerIn, otherFormatOf, read } from './evidence.ts'
import { type Side, TIMED_OUT, type Turn } from './link.ts'
import { remediesOf } from './remedies.ts'
import type { Survey } from './survey.ts'

/** A check that failed on one side, with all that bears on it. */
export interface Failure {
  side: Side
  symptom: Symptom
  turn: Turn
  /** The other side's turn for the same request, and whether it passed. */
  other: { turn: Turn | undefined; passed: boolean }
  survey: Survey
  /** The user has set some of what unbraid would detect. */
  isOverridden: boolean
  /** On this side, tools add nothing to the prompt. */
  lacksTools: boolean
  /** On this side, the engine counts tokens that its text lacks. */
  hidesTokens: boolean
  /** In some turn, the model wrote a clean call in its format, of its own accord. */
  knowsFormat: boolean
}

export type Verdict = [cause: Cause['cause'], detail?: Detail]

/** An agent's prompt and tools alone take more than this. */
const LEAST_CONTEXT = 2048
const LOST_PARTS = { calls: 'earlier calls', results: "tools' results" }

/** What is wrong whether or not a check fails for it: a model may do well enough on a short, bad prompt. */
export function standingFaults({ target, foreignMarkers }: Survey): Verdict[] {
  const { contextLength = Number.POSITIVE_INFINITY, templateLacks = [] } = target
  const lost = Object.entries(LOST_PARTS).filter(([gap]) => templateLacks.some((each) => each === gap))
  const faults: Verdict[] = []
  if (foreignMarkers.length > 0) faults.push(['wrong-template', { what: foreignMarkers.join(' and ') }])
  if (templateLacks.includes('tools')) faults.push(['template-lacks-tools'])
  else if (lost.length > 0)
    faults.push(['template-lacks-history', { what: lost.map(([, part]) => part).join(' and ') }])
  if (contextLength < LEAST_CONTEXT) faults.push(['small-context'])
  return faults
}

/** The first rule that has evidence decides. */
export function diagnose(failure: Failure): Verdict {
  for (const rule of [byRoom, byPrompt, byError, byStripping, byFormat, byLeftovers, byGrammar, byOtherSide]) {
    const verdict = rule(failure)
    if (verdict) return verdict
  }
  return byModel(failure)
}

const ours = ({ isOverridden }: Failure): Verdict => [isOverridden ? 'wrong-setting' : 'unbraid-fault']

/** The text that no parser of the engine's took. */
const textOf = ({ raw, content }: Turn): string => raw ?? content

function reading({ turn, survey }: Failure, text = textOf(turn)): Message | undefined {
  return survey.target.format && read(text, survey.target.format, turn)
}

const hasCode = (message: Pick<Message, 'diagnostics'> | undefined, code: string): boolean =>
  message?.diagnostics.some((diagnostic) => diagnostic.code === code) ?? false

function byRoom({ turn, survey }: Failure): Verdict | undefined {
  const { error, request, finishReason, promptTokens = 0, tokens = 0 } = turn
  const { contextLength = Number.POSITIVE_INFINITY } = survey.target
  const limit = request.max_tokens as number
  const isFull = promptTokens + tokens >= contextLength - 1
  // Either the engine stopped short of our limit, or it was the context that set the limit.
  const isCutEarly =
    finishReason === 'length' && limit > 1 && tokens > 0 && (tokens < limit - 1 || 2 * limit >= contextLength)
  const isTight = contextLength < LEAST_CONTEXT || !Number.isFinite(contextLength)
  return isFull || (isCutEarly && isTight) || TOO_LONG.test(error?.message ?? '') ? ['small-context'] : undefined
}

function byPrompt({ side, symptom, turn, survey, lacksTools, other }: Failure): Verdict | undefined {
  const lacks = (gap: string) => side === 'engine' && survey.target.templateLacks?.some((each) => each === gap)
  if (!turn.request.tools || (side === 'unbraid' && symptom === 'tools unseen' && other.passed)) return undefined
  if (lacksTools || lacks('tools')) return ['template-lacks-tools']
  return symptom === 'result unused' && lacks('results') ? ['template-lacks-history'] : undefined
}

function byError(failure: Failure): Verdict | undefined {
  const { side, turn, other, survey } = failure
  const { engine } = survey.target
  if (!turn.error) return undefined
  const { code, message } = turn.error
  const isConstrained = turn.request.tool_choice ?? turn.request.response_format
  if (code === TIMED_OUT) return ['too-slow']
  if ([engine.lacksParser, remediesOf(engine).refusesTools].some((words) => words?.test(message)))
    return ['no-tool-parser']
  if (side === 'unbraid' && (other.passed || code === 'no-prompt')) return ours(failure)
  if (/template|jinja/i.test(message)) return ['template-error']
  if (isConstrained && OF_GRAMMARS.test(message)) return ['no-grammar']
  // Some engines answer with an error where their parser cannot read a turn.
  const isOfParser =
    turn.request.tools && other.passed && /pars(e|ing)|syntax|unmarshal|invalid char|EOF/i.test(message)
  return [isOfParser ? 'wrong-tool-parser' : 'engine-error']
}

function byStripping(failure: Failure): Verdict | undefined {
  const { turn, other, survey, hidesTokens, symptom } = failure
  const { format } = survey.target
  const text = textOf(turn)
  if (symptom === 'unforced' || (symptom === 'off schema' && !text.includes('{'))) return undefined
  const isStripped =
    hasCode(reading(failure), 'stripped-tokens') ||
    isStrippedOf(other.turn?.raw ?? '', text, format) ||
    (hidesTokens && !markerIn(text, format))
  return isStripped ? ['stripped-tokens'] : undefined
}

/** The model writes calls in a format other than the one that we take to be its own. */
function byFormat(failure: Failure): Verdict | undefined {
  const { side, turn, other, survey, knowsFormat } = failure
  const { format: own, isFormatNamed, whyLearned, model, chatTemplate } = survey.target
  const message = reading(failure)
  if (message && hasCleanCalls(message)) return undefined
  // The engine's parser may have swallowed what the other side shows.
  const text = textOf(turn).trim() ? textOf(turn) : (other.turn?.raw ?? '')
  const format = turn.request.tools ? otherFormatOf(text, own, turn) : undefined
  if (!format) return undefined
  if (!own || isFormatNamed || isPlain(own))
    return [side === 'unbraid' ? 'wrong-format' : parserFault(failure), { format }]
  // Models know other families' markup too, and now and then slip into it.
  if (knowsFormat || byName(model ?? '')?.format.id === own.id) return undefined
  return [whyLearned || detectFormat({ chatTemplate }) ? 'wrong-template' : 'wrong-format', { format }]
}

function parserFault({ survey }: Failure): Verdict[0] {
  const { engine, engineParsesCalls = !engine.rawToolChoice && !engine.isStandard } = survey.target
  return engineParsesCalls ? 'wrong-tool-parser' : 'no-tool-parser'
}

/** A client was given markup that a parser should have taken out, or an answer that it should have left. */
function byLeftovers(failure: Failure): Verdict | undefined {
  const { side, symptom, turn, other, survey } = failure
  const { format } = survey.target
  const stop = format?.stops.find((token) => turn.content.includes(token))
  if (stop) return ['no-stop', { what: stop }]
  const left = reading(failure, turn.content)
  const isOfCalls = symptom !== 'off schema' && symptom !== 'no reasoning'
  const leftCall = isOfCalls && left && left.toolCalls.length > 0
  if (leftCall && side === 'engine') return [hasCleanCalls(left) ? parserFault(failure) : 'bad-markup']
  const closer = format?.reasoning?.close.trim()
  const leftThought = left?.reasoning || (closer && turn.content.includes(closer))
  const isOfThought =
    symptom === 'off schema' ? fitsSchema(left?.content ?? '') : ['no reasoning', 'leak'].includes(symptom)
  if (leftThought && isOfThought && side === 'engine') return ['no-reasoning-parser']

  const isAllThought = turn.reasoning.trim() && !turn.content.trim() && turn.calls.length === 0 && symptom !== 'cut'
  if (!isAllThought || lostText(turn)) return undefined
  // A model may also forget to close its thought, but then the raw text shows that.
  if (side === 'engine' && other.passed && other.turn && !hasCode(other.turn, 'call-in-reasoning')) {
    const words = (other.turn.raw ?? '').trim()
    if (words !== '' && turn.reasoning.includes(words.slice(-20).replace(/<[^<>]*>$/, '')))
      return ['wrong-reasoning-parser']
  }
  return undefined
}

/** Under a grammar, no model can end its turn without the call, or begin its answer with anything but the JSON. */
function byGrammar(failure: Failure): Verdict | undefined {
  const { side, symptom, turn, other, survey } = failure
  const { engine, hasThinkingSwitch, details } = survey.target
  const answer = (reading(failure, turn.content)?.content ?? turn.content).trim()
  const isForced = turn.request.tool_choice && turn.calls.length === 0
  const isChat = turn.route === '/v1/chat/completions'
  if (isForced && isChat && engine.ignoresChoice) return ['choice-ignored']
  if (isForced && isChat && symptom === 'cut' && answer && engine.parsesUnderGrammar && !details.chatIsPlain)
    return ['talks-first']
  const isCutJson = turn.finishReason === 'length' && answer.startsWith('{')
  const isFree = answer !== '' && (symptom === 'unforced' || (symptom === 'off schema' && !isCutJson))
  if (!isFree) return undefined
  if (remediesOf(engine).schemaAwaitsThought && isChat && hasThinkingSwitch && !turn.reasoning.trim())
    return ['schema-awaits-thought']
  return side === 'unbraid' && other.passed ? ours(failure) : ['no-grammar']
}

/** The other side passed on the very same turn, or this one has lost some of its own. */
function byOtherSide(failure: Failure): Verdict | undefined {
  const { side, symptom, turn, other, survey } = failure
  const isSame = other.passed && other.turn !== undefined && isSameTurn(turn, other.turn)
  if (side === 'unbraid') {
    if (!survey.target.format && markerIn(turn.content, undefined)) return ['unknown-format']
    if (symptom === 'differs' && turn.raw === undefined) return ['stream-differs']
    const left = reading(failure, turn.content)
    const isUnparsed = left && (hasCleanCalls(left) || left.reasoning !== '')
    return isSame || isUnparsed || symptom === 'differs' || symptom === 'tools unseen' ? ours(failure) : undefined
  }
  if (symptom === 'differs') return ['stream-differs']
  // What unbraid had to mend is the model's slip, which the engine need not forgive.
  if (isSame && other.turn?.diagnostics.length) return ['bad-markup']
  if (symptom === 'wrong call') return isSame ? ['changed-values'] : undefined
  if (symptom === 'no call' || symptom === 'unforced')
    return isSame || lostText(turn) ? [parserFault(failure)] : undefined
  return isSame && symptom !== 'leak' ? ['wrong-reasoning-parser'] : undefined
}

const MODELS_FAULT: Partial<Record<Symptom, Verdict[0]>> = {
  'no call': 'no-call',
  unforced: 'no-call',
  'wrong call': 'wrong-call',
  'no reasoning': 'ignores-switch',
  'still reasons': 'ignores-switch',
  leak: 'bad-markup',
}

function byModel({ symptom, turn, survey }: Failure): Verdict {
  // No model is to blame for what it makes of a prompt that is not its own.
  if (survey.foreignMarkers.length > 0) return ['wrong-template']
  if (hasCode(turn, 'run-on'))
    return ['no-stop', { what: survey.target.format?.stops.find((stop) => turn.raw?.includes(stop)) }]
  if (turn.finishReason === 'length' && symptom !== 'still reasons' && symptom !== 'leak') return ['no-end']
  return [MODELS_FAULT[symptom] ?? 'wrong-answer']
}
