/** Finds the cause of one failure. The model is blamed last, when the prompt and the parsers are cleared. */
import { OF_GRAMMARS } from '../client/refusals.ts'
import { parseJson } from '../common/index.ts'
import { overflowIn } from '../stream/overflow.ts'
import type { Symptom } from './checks.ts'
import { markerIn } from './evidence.ts'
import { type Failure, type Rule, reading, textOf, toolParserFault, type Verdict } from './failure.ts'
import { TIMED_OUT } from './link.ts'
import * as markup from './parser-rules.ts'
import { remediesOf } from './remedies.ts'
import type { Survey } from './survey.ts'

/** An agent's prompt and tools alone take more than this. */
const LEAST_CONTEXT = 2048
const LOST_PARTS = [
  ['calls', 'earlier calls'],
  ['results', 'their results'],
] as const
/** How engines say that their parser could not read a turn. */
const UNPARSED = /pars(e|ing)|syntax|unmarshal|invalid char|EOF/i

/** What is wrong whether or not a check fails for it: a model may do well enough on a short, bad prompt. */
export function standingFaults({ target, facts, foreignMarkers }: Survey): Verdict[] {
  const { templateLacks = [] } = target
  const lost = LOST_PARTS.filter(([gap]) => templateLacks.includes(gap)).map(([, part]) => part)
  const isTiny = facts.contextLength !== undefined && facts.contextLength < LEAST_CONTEXT
  const faults: Verdict[] = []
  if (foreignMarkers.length > 0) faults.push(['wrong-template', { what: foreignMarkers.slice(0, 3).join(', ') }])
  if (templateLacks.includes('tools')) faults.push(['template-lacks-tools'])
  // An engine may drop old messages to fit its context, which looks the same.
  else if (lost.length > 0 && !isTiny) faults.push(['template-lacks-history', { what: lost.join(' and ') }])
  if (isTiny) faults.push(['small-context'])
  return faults
}

const byRoom: Rule = ({ turn, survey }) => {
  const { error, finishReason, promptTokens = 0, tokens = 0 } = turn
  const { contextLength = Number.POSITIVE_INFINITY } = survey.facts
  const isFull = promptTokens + tokens >= contextLength - 1
  const isCutForRoom = finishReason === 'length' && 2 * tokens >= contextLength && contextLength < LEAST_CONTEXT
  return isFull || isCutForRoom || overflowIn(error?.message ?? '') ? ['small-context'] : undefined
}

const byPrompt: Rule = ({ side, symptom, turn, survey, lacksTools, other }) => {
  // Through unbraid, what the template lacks is put into the messages.
  const gaps = (side === 'engine' && survey.target.templateLacks) || []
  if (!turn.request.tools || (side === 'unbraid' && symptom === 'tools unseen' && other.passed)) return undefined
  if (lacksTools || gaps.includes('tools')) return ['template-lacks-tools']
  return symptom === 'result unused' && gaps.includes('results') ? ['template-lacks-history'] : undefined
}

const byError: Rule = ({ side, turn, other, survey, hasFailed }) => {
  if (!turn.error) return undefined
  const { engine } = survey.target
  const { code, message } = turn.error
  const { tools, tool_choice, response_format } = turn.request
  if (code === TIMED_OUT) return [hasFailed ? 'engine-stuck' : 'too-slow']
  if (engine.lacksParser?.test(message) || remediesOf(engine).refusesTools?.test(message)) return ['no-tool-parser']
  if (side === 'unbraid' && (other.passed || code === 'no-prompt')) return ['unbraid-fault']
  if (/template|jinja/i.test(message)) return ['template-error']
  if ((tool_choice || response_format) && OF_GRAMMARS.test(message)) return ['no-grammar']
  if (!tools || !UNPARSED.test(message)) return ['engine-error']
  const isClean = other.turn?.calls.length && other.turn.diagnostics.length === 0
  return [isClean ? 'wrong-tool-parser' : other.turn?.raw ? 'bad-markup' : 'engine-error']
}

/** Under a grammar, no model can end its turn without the call, or begin its answer with anything but the JSON. */
const byGrammar: Rule = (failure) => {
  const { side, symptom, turn, other, survey, keepsSchema } = failure
  const { engine, format, hasThinkingSwitch, details } = survey.target
  const answer = (reading(failure, turn.content)?.content ?? turn.content).trim()
  const isChat = turn.route === '/v1/chat/completions'
  const isCut = turn.finishReason === 'length'
  const free: Verdict = [side === 'unbraid' && other.passed ? 'unbraid-fault' : 'no-grammar']
  if (answer === '') return undefined
  if (symptom === 'off schema') {
    if (isCut && answer.startsWith('{')) return undefined
    const sawNoThought = !turn.reasoning.trim() || markerIn(textOf(turn), format) !== undefined
    const awaits = remediesOf(engine).schemaAwaitsThought && isChat && hasThinkingSwitch && sawNoThought
    return awaits ? ['schema-awaits-thought'] : free
  }
  if (symptom !== 'unforced') return undefined
  if (isChat && engine.ignoresChoice) return ['choice-ignored']
  if (isChat && isCut && engine.parsesUnderGrammar && !details.chatIsPlain) return ['talks-first']
  // A turn that was cut may have been on its way to the call.
  if (isCut && (keepsSchema || markerIn(answer, format))) return undefined
  // Engines force a call as plain JSON, which it takes a parser to deliver.
  if (/^[[{]/.test(answer)) return parseJson(answer) && side === 'engine' ? toolParserFault(failure) : undefined
  return keepsSchema && (side === 'engine' || engine.isStandard) ? ['choice-ignored'] : free
}

const RULES: Rule[] = [
  byRoom,
  byPrompt,
  byError,
  markup.byStripping,
  markup.byOtherFormat,
  markup.byUnknownThought,
  markup.byStopToken,
  markup.byLeftThought,
  markup.byLeftCall,
  markup.bySwallowedAnswer,
  byGrammar,
  markup.byEnginesReading,
  markup.byOurReading,
]

const MODELS_FAULT: Partial<Record<Symptom, Verdict[0]>> = {
  'no call': 'no-call',
  unforced: 'no-call',
  'wrong call': 'wrong-call',
  'wrong values': 'wrong-call',
  'no reasoning': 'ignores-switch',
  'still reasons': 'ignores-switch',
  leak: 'bad-markup',
}

/** The first rule that has evidence decides. */
export function diagnose(failure: Failure): Verdict {
  for (const rule of RULES) {
    const verdict = rule(failure)
    if (verdict) return verdict
  }
  const { symptom, turn } = failure
  const isCut = turn.finishReason === 'length' && symptom !== 'still reasons' && symptom !== 'leak'
  if (isCut) return [turn.reasoning.trim() && !turn.content.trim() ? 'still-thinking' : 'no-end']
  return [MODELS_FAULT[symptom] ?? 'wrong-answer']
}
