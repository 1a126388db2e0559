import { closerAfterCall, type Format, type Messages } from '../format/index.ts'
import { isMarkup, rightSpellings } from '../scan/index.ts'
import { callGrammars } from './calls.ts'
import { anyText, either, optional, type Part, repeat, sequence, series, tag, untagged } from './nodes.ts'
import { controlsOf, type TurnRules } from './turn.ts'

/** A turn that is a list of messages. Its markers are barred from text whatever the settings, as they are its structure. */
export function messageTurn(format: Format, messages: Messages, rules: TurnRules): Part {
  const { reasoning, content = { open: '', close: '' }, stops } = format
  const { answer, state, calls } = rules
  const markers = [
    messages.open,
    ...(messages.fields ?? []),
    ...messages.terminators.filter(isMarkup),
    ...messages.close,
  ]
  const text = anyText([...new Set([...markers, ...controlsOf(format)])].filter((marker) => !stops.includes(marker)))

  const thoughts = reasoning && state !== 'waiting' ? [tag(reasoning.open, text, reasoning.close)] : []
  const remarks =
    answer === 'free' ? [...thoughts, tag(messages.preamble ?? content.open, text, content.close)] : thoughts
  const endings: Part[] = []
  // The last message may end at a stop token instead of its closer.
  const body = answer === 'none' ? '' : sequence(answer === 'free' ? text : answer, optional(content.close))
  if (answer !== 'none') endings.push(sequence(either(rightSpellings(content, 'open')), body))
  if (calls.tools.length > 0 && !rules.bansCalls) {
    const call = either(callGrammars(format, calls).flatMap((way) => way.tags.map(untagged)))
    const isLast = calls.isSingle || stops.includes(format.call?.close ?? '')
    const onward = closerAfterCall(format) + messages.open
    const next = sequence(onward, remarks.length > 0 ? repeat(sequence(either(remarks), messages.open)) : '', call)
    const lastRemark = remarks.length > 0 ? optional(sequence(onward, series(remarks, messages.open, false))) : ''
    endings.push(isLast ? call : sequence(call, repeat(next), lastRemark))
  }
  const rest = sequence(remarks.length > 0 ? repeat(sequence(either(remarks), messages.open)) : '', either(endings))

  if (state === 'open' && reasoning) return sequence(tag('', text, reasoning.close), messages.open, rest)
  if (state !== 'closed') return sequence(optional(messages.open), rest)
  const further = sequence(answer === 'free' ? text : '', content.close, messages.open, rest)
  return answer === 'none' ? further : either([body, further])
}
