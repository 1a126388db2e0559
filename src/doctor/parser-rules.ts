/** The rules that go by a turn's markup: what became of it, and whose it is. */
import { byName, detectFormat, spellings } from '../catalog/detect.ts'
import { isPlain } from '../catalog/plain.ts'
import { literalsOf } from '../scan/index.ts'
import { fitsSchema } from './checks.ts'
import { hasCleanCalls, isSameTurn, isStrippedOf, lostText, markerIn, otherFormatOf } from './evidence.ts'
import { type Failure, hasCode, type Rule, reading, textOf, toolParserFault } from './failure.ts'

export const byStripping: Rule = (failure) => {
  const { turn, other, survey, hidesTokens, symptom } = failure
  const { format } = survey.target
  const text = textOf(turn)
  // Words in place of what was forced are a grammar's fault, with or without their markup.
  if (['unforced', 'off schema'].includes(symptom) && !text.includes('{')) return undefined
  const isStripped =
    hasCode(reading(failure), 'stripped-tokens') ||
    isStrippedOf(other.turn?.raw ?? '', text, format) ||
    (hidesTokens && !markerIn(text, format))
  return isStripped ? ['stripped-tokens'] : undefined
}

/** The model writes calls in a format other than the one that we take to be its own. */
export const byOtherFormat: Rule = (failure) => {
  const { side, turn, other, survey, knowsFormat } = failure
  const { format: own, isFormatNamed, isFormatLearned, model = '', chatTemplate, engine } = survey.target
  const message = reading(failure)
  const isParsed = side === 'engine' && isFormatNamed && turn.calls.length > 0
  if (!turn.request.tools || isParsed || (message && hasCleanCalls(message))) return undefined
  // The engine's parser may have swallowed what the other side shows.
  const format = otherFormatOf(textOf(turn).trim() || (other.turn?.raw ?? ''), own, turn)
  if (!format) return undefined
  if (!own || isFormatNamed || isPlain(own))
    return [side === 'unbraid' ? 'wrong-format' : toolParserFault(failure)[0], { format }]
  // Ollama tells the name of its renderer, which is a template, and not that of the weights.
  const weights = engine.completionsApi ? survey.facts.model : model
  // Models know other families' markup too, and now and then slip into it.
  if (knowsFormat || byName(weights)?.format.id === own.id) return undefined
  const isByTemplate = isFormatLearned || detectFormat({ chatTemplate }) || weights !== model
  return [isByTemplate ? 'wrong-template' : 'wrong-format', { format }]
}

/** The model thinks, in markup that its template knows nothing of. */
export const byUnknownThought: Rule = ({ symptom, turn, survey }) => {
  const { format, isFormatNamed } = survey.target
  if (symptom !== 'leak' || !format || format.reasoning || isFormatNamed) return undefined
  const what = markerIn(turn.content, format)
  const isOfThought = spellings.some(({ reasoning }) => reasoning?.open.trim() === what)
  return isOfThought ? ['template-lacks-reasoning', { what }] : undefined
}

export const byStopToken: Rule = ({ turn, survey }) => {
  const text = hasCode(turn, 'run-on') ? textOf(turn) : turn.content
  const what = survey.target.format?.stops.find((stop) => text.includes(stop))
  return what ? ['no-stop', { what }] : undefined
}

/** The engine left a call in the answer. If it parses others, or this one is misspelt, that is the model's slip. */
export const byLeftCall: Rule = (failure) => {
  const { side, symptom, turn, survey, givesCalls } = failure
  const { format, engineParsesCalls, details } = survey.target
  const left = reading(failure, turn.content)
  if (side !== 'engine' || !left?.toolCalls.length || symptom === 'off schema') return undefined
  const isExact = hasCleanCalls(left) && turn.content.includes(literalsOf(format?.call?.open ?? '')[0] ?? '')
  const isOff = engineParsesCalls === false || details.chatIsPlain
  return isOff || (isExact && !givesCalls) ? toolParserFault(failure) : ['bad-markup']
}

/** A thought was left in the answer. A closer alone is one only where the prompt may have opened it. */
export const byLeftThought: Rule = (failure) => {
  const { side, symptom, turn, survey, givesReasoning } = failure
  const { format, engineParsesReasoning } = survey.target
  const left = reading(failure, turn.content)
  const marker = markerIn(turn.content, format)
  if (!left || !marker) return undefined
  const { strand, by } = survey.facts.start ?? {}
  const isOpened = turn.content.trimStart().startsWith(marker) || strand === 'reasoning' || by !== 'prompt'
  const isThought = left.reasoning
    ? isOpened
    : marker === format?.reasoning?.open.trim() && left.content !== turn.content
  const isAtFault = symptom === 'off schema' ? fitsSchema(left.content) : ['no reasoning', 'leak'].includes(symptom)
  if (!isThought || !isAtFault) return undefined
  if (turn.thinking === false && survey.isSwitchable && left.reasoning && givesReasoning) return ['ignores-switch']
  if (side === 'unbraid') return turn.reasoning ? undefined : ['unbraid-fault']
  return givesReasoning ? undefined : [engineParsesReasoning ? 'wrong-reasoning-parser' : 'no-reasoning-parser']
}

/** The engine ended a turn that it gave wholly as reasoning, though that holds the answer. */
export const bySwallowedAnswer: Rule = ({ turn, other, survey, givesAnswers }) => {
  const isAllThought = turn.reasoning.trim() && !textOf(turn).trim() && turn.calls.length === 0
  if (!isAllThought || turn.finishReason === 'length' || lostText(turn)) return undefined
  // A model may forget to close a thought, but not every time, nor one that its prompt has closed.
  if (!givesAnswers || (turn.thinking === false && survey.isSwitchable)) return ['wrong-reasoning-parser']
  if (!other.passed || !other.turn || hasCode(other.turn, 'call-in-reasoning')) return undefined
  const answer = other.turn.content.trim() || (other.turn.calls[0]?.name ?? '')
  // A thought may well name the tool or the answer, but then both sides have it.
  const isSwallowed = turn.reasoning.includes(answer) && !other.turn.reasoning.includes(answer)
  return isSwallowed ? ['wrong-reasoning-parser'] : undefined
}

const isSameAsPassed = ({ turn, other }: Failure): boolean =>
  other.passed && other.turn !== undefined && isSameTurn(turn, other.turn)

/** unbraid passed on the very same turn, or the engine has lost some of its own. */
export const byEnginesReading: Rule = (failure) => {
  const { side, symptom, turn, other, givesCalls } = failure
  if (symptom === 'differs' && turn.raw === undefined) return ['stream-differs']
  const isMute = !givesCalls && lostText(turn) && !(turn.reasoning + textOf(turn)).trim()
  if (symptom === 'no call' && isMute) return toolParserFault(failure)
  if (side !== 'engine') return undefined
  const isSame = isSameAsPassed(failure)
  // What unbraid had to mend is the model's slip, which the engine need not forgive.
  if (isSame && other.turn?.diagnostics.length) return ['bad-markup']
  if (symptom === 'wrong values') return isSame ? ['changed-values'] : undefined
  const isLost = isSame || (other.passed && !givesCalls && lostText(turn))
  if (['no call', 'wrong call', 'unforced'].includes(symptom)) return isLost ? toolParserFault(failure) : undefined
  return isSame && symptom !== 'leak' ? ['wrong-reasoning-parser'] : undefined
}

/** The engine passed on the very same turn, or unbraid left a call that it can read. */
export const byOurReading: Rule = (failure) => {
  const { side, symptom, turn, survey } = failure
  if (side !== 'unbraid') return undefined
  if (!survey.target.format && markerIn(turn.content, undefined)) return ['unknown-format']
  const left = reading(failure, turn.content)
  const isWorse = symptom !== 'leak' && isSameAsPassed(failure)
  const isOurs = isWorse || (left && hasCleanCalls(left)) || ['differs', 'tools unseen'].includes(symptom)
  return isOurs ? ['unbraid-fault'] : undefined
}
