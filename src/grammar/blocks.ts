import type { Content, Format } from '../format/index.ts'
import { type Pair, rightSpellings } from '../scan/index.ts'
import { type CallGrammar, callGrammars, forgottenOpeners, rightSyntaxes, triggerOf } from './calls.ts'
import { anyText, either, noneOf, optional, type Part, regex, sequence, tag } from './nodes.ts'
import { controlsOf, type TagStart, type TurnRules } from './turn.ts'

/** A turn of reasoning, then the answer, then calls. */
export function blockTurn(format: Format, rules: TurnRules): Part {
  const ways = rules.calls.tools.length > 0 ? callGrammars(format, rules.calls) : []
  if (rules.bansCalls && !format.content) return ban(format, ways)
  const usable = rules.bansCalls ? [] : ways
  const rest = format.content
    ? wrappedAnswer(format, format.content, usable, rules)
    : plainAnswer(format, usable, rules)
  const turns = [sequence(beforeAnswer(format, rules), rest), ...callsInThought(format, usable, rules)]
  return sequence(either(turns), optional(format.end ?? ''))
}

/** A turn whose calls take the place of the closer of its reasoning. */
function callsInThought(format: Format, ways: CallGrammar[], { state }: TurnRules): Part[] {
  const { reasoning } = format
  if (!reasoning?.endsAtCall || ways.length === 0 || state === 'closed' || state === 'waiting') return []
  const opener = state === 'open' ? '' : either(trimmed(reasoning, 'open'))
  const thought = anyText(shortest([...triggersOf(format), ...trimmed(reasoning, 'close')]))
  return [sequence(state === 'unknown' ? optional(opener) : opener, thought, either(ways.map((way) => way.exactly)))]
}

function triggersOf(format: Format): string[] {
  const openers = rightSyntaxes(format).flatMap(({ section, call }) => rightSpellings(section ?? call, 'open'))
  return shortest(openers.flatMap((opener) => triggerOf(opener, format) ?? []))
}

/** Leaves out each text that holds another, since the shorter one is met first. */
function shortest(texts: string[]): string[] {
  const unique = [...new Set(texts)]
  return unique.filter((text) => !unique.some((other) => other !== text && text.includes(other)))
}

/** An opener that is a token among other text can be barred only once the model has written most of it. */
export function isBanLate(format: Format): boolean {
  return triggersOf(format).some((trigger) => /｜\w+｜[^>]/.test(trigger))
}

/** It bars only what begins a call, so it is right wherever the turn starts. */
function ban(format: Format, ways: CallGrammar[]): Part {
  const openers = [
    ...shortest([...triggersOf(format), ...forgottenOpeners(format)]),
    ...ways.flatMap((way) => way.beginnings),
  ]
  return tag('', anyText(openers), '')
}

function trimmed(pair: Pair, side: 'open' | 'close'): string[] {
  return rightSpellings(pair, side).map((marker) => marker.trim())
}

function thinkMarkers({ reasoning }: Format): string[] {
  return reasoning ? [...trimmed(reasoning, 'open'), ...trimmed(reasoning, 'close')] : []
}

/** Control tokens, and a call's opener outside its section. */
function strayMarkers(format: Format): string[] {
  return [...controlsOf(format), ...(format.section ? forgottenOpeners(format) : [])]
}

const breaksBefore = (text = ''): number => text.length - text.replace(/^\n+/, '').length
const lineBreaks = (most: number): Part => (most > 0 ? regex(`\\n{0,${most}}`) : '')

/** Reasoning, and the framing between it and the answer. Line breaks are counted, or a model could write them for ever. */
function beforeAnswer(format: Format, rules: TurnRules): Part {
  const { state, answer } = rules
  const { reasoning, section, content } = format
  // An opener that calls stand instead of belongs to the answer.
  const opener = content?.calls === 'instead' ? '' : (content?.open ?? '')
  const isFree = answer === 'free' && content === undefined
  const leading = Math.max(breaksBefore(section?.open), breaksBefore(reasoning?.open))
  const space = section && rightSpellings(section, 'open').some((each) => each.startsWith(' ')) ? optional(' ') : ''
  const atOnce = sequence(isFree ? '' : sequence(lineBreaks(leading), space), optional(opener))
  if (reasoning === undefined || state === 'closed') return atOnce
  const gap = isFree ? '' : lineBreaks(2 + breaksBefore(section?.open))
  if (state === 'waiting') return sequence(gap, optional(opener))

  const thought = sequence(
    thoughtFrom(state, format, reasoning, rules),
    gap,
    content?.optional ? optional(opener) : opener,
  )
  if (state === 'open') return thought
  return atOnce === '' ? optional(thought) : either([thought, atOnce])
}

function thoughtFrom(state: TagStart, format: Format, reasoning: Pair, { answer, excludesMarkers }: TurnRules): Part {
  const [openers, closers] = [trimmed(reasoning, 'open'), trimmed(reasoning, 'close')]
  const barred = excludesMarkers ? shortest([...triggersOf(format), ...strayMarkers(format)]) : []
  if (state === 'open') return tag('', anyText(barred), closers)
  const thoughts: Part[] = [...openers.map((opener) => tag(opener, anyText(barred), closers)), ...closers]
  if (state === 'unknown') {
    // A thought that nothing opened may not begin as JSON or markup does, or an answer could pass for one and go unchecked.
    const firsts = [...closers, ...triggersOf(format)].map((marker) => marker[0]).join('')
    const first = answer === 'free' ? '' : regex(noneOf(`\n{[\`${firsts}`))
    thoughts.push(sequence(first, tag('', anyText(excludesMarkers ? shortest([...barred, ...openers]) : []), closers)))
  }
  return sequence(lineBreaks(2), either(thoughts))
}

function plainAnswer(format: Format, ways: CallGrammar[], rules: TurnRules): Part {
  const { answer, calls } = rules
  const exactly = ways.map((way) => way.exactly)
  if (typeof answer === 'object') return either([...exactly, answer])
  if (answer === 'none' && calls.isSingle && calls.tools.length === 1) return either(exactly)
  const marked = ways.filter((way) => way.trigger !== undefined)
  const unmarked = ways.filter((way) => way.trigger === undefined).map((way) => way.exactly)
  const barred = ways.flatMap((way) => way.beginnings)
  if (marked.length === 0) return either(answer === 'free' ? [anyText(barred), ...unmarked] : unmarked)
  return either([amidProse(format, marked, barred, rules), ...unmarked])
}

function amidProse(format: Format, ways: CallGrammar[], barred: string[], rules: TurnRules): Part {
  const triggers = shortest(ways.map((way) => way.trigger as string))
  const markers = [...thinkMarkers(format), ...strayMarkers(format)]
  const excluded = shortest(rules.excludesMarkers ? markers : []).filter(
    (marker) => !triggers.some((trigger) => trigger.includes(marker) || marker.includes(trigger)),
  )
  return {
    type: 'triggered_tags',
    triggers,
    tags: ways.flatMap((way) => way.tags),
    at_least_one: rules.answer === 'none',
    stop_after_first: rules.calls.isSingle,
    excludes: [...excluded, ...barred],
  }
}

/** The answer has markers of its own, and the declaration says where calls stand. */
function wrappedAnswer(format: Format, content: Content, ways: CallGrammar[], rules: TurnRules): Part {
  const { answer, excludesMarkers } = rules
  const exactly = ways.map((way) => way.exactly)
  const calls = exactly.length > 0 ? sequence(lineBreaks(breaksBefore(format.section?.open)), either(exactly)) : ''
  const markers = excludesMarkers ? [...thinkMarkers(format), ...controlsOf(format)] : []
  const text = anyText(shortest([...triggersOf(format), ...markers]))
  const isInstead = content.calls === 'instead'
  const opener = isInstead ? optional(content.open) : ''
  const isInside = content.calls === 'inside'
  const close = content.optional ? optional(content.close) : content.close
  const onlyCalls = isInside ? sequence(calls, close) : sequence(isInstead ? '' : close, calls)
  if (answer === 'none') return onlyCalls
  const closed =
    answer === 'free' && !content.optional
      ? tag('', text, content.close)
      : sequence(answer === 'free' ? text : answer, close)
  const later = calls && sequence(optional(format.call?.before ?? ''), calls)
  const answers = [sequence(opener, closed, answer === 'free' && !isInside ? optional(later) : '')]
  if (calls !== '' && isInside && answer === 'free') answers.push(sequence(text, onlyCalls))
  else if (calls !== '' && (isInstead || answer !== 'free')) answers.push(onlyCalls)
  return either(answers)
}
