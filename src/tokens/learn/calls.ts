/** Tells the markup round all of a turn's calls from that round each one. */
import type { CallSyntax } from '../../format/index.ts'
import { FINDERS, type Finder } from './arguments.ts'
import { after, before, between, leadingSpace, sharedEnd, sharedStart, withoutEnd, withoutStart } from './markup.ts'
import { ANSWER, FIRST_CALL, IDS, SECOND_CALL } from './probes.ts'
import type { Sample, Samples } from './samples.ts'

/** The renderings of calls, less any markup of reasoning and of the answer. One that the template lacks is empty. */
export type CallTexts = Record<(typeof SHOWING_CALLS)[number], string>

const SHOWING_CALLS = ['call', 'twoCalls', 'textAndCall', 'typedValues', 'awkwardText'] as const

export function callTexts(samples: Samples, bare: (sample: Sample) => string): CallTexts {
  return Object.fromEntries(SHOWING_CALLS.map((name) => [name, samples[name] ? bare(samples[name]) : ''])) as CallTexts
}

/** Each way in which the calls may be declared. */
export function findCalls(texts: CallTexts): CallSyntax[] {
  return FINDERS.flatMap((find) => syntaxBy(find, texts) ?? [])
}

/**
 * With the bodies taken out, what stands between two calls ends like the lead and begins like the tail.
 *    <calls><call>f: BODY </call>, <call>f: BODY </call></calls>
 *    ╰──── lead ───╯      ╰───── gap ─────╯      ╰──── tail ───╯
 */
function syntaxBy(find: Finder, texts: CallTexts): CallSyntax | undefined {
  const { call, twoCalls, textAndCall } = texts
  const first = find(twoCalls || call, FIRST_CALL, texts)
  if (first === undefined) return undefined
  const rest = after(twoCalls || call, first.written)
  const second = twoCalls ? find(rest, SECOND_CALL, texts) : undefined
  const written = withHoles(before(twoCalls || call, first.written)).trimStart()
  const tail = withHoles(second ? after(rest, second.written) : rest).trimEnd()
  const [lead, gap] = second
    ? numbered(written, withHoles(before(rest, second.written)))
    : [written, gapOf(written, tail)]

  const open = sharedEnd(lead, gap).trimStart()
  const close = sharedStart(withoutEnd(gap, open), tail).trimEnd()
  const separator = withoutEnd(gap, open).slice(close.length)
  const section = {
    open: leadingSpace(call).replace(/[^\n]/g, '') + withoutEnd(lead, open),
    close: tail.slice(close.length),
  }
  const breaks = /^\n*/.exec(between(textAndCall, ANSWER, first.written))?.[0] ?? ''
  const each = { open, close, separator, before: breaks || undefined, body: first.body }
  if (section.open.trim() === '') return { call: { ...each, close: close + section.close } }
  // A space before the calls may be the end of an answer, so it is allowed and never written.
  const also = call.startsWith(' ') ? { open: [` ${section.open}`] } : undefined
  return { section: { ...section, also }, call: { ...each, before: withoutStart(breaks, section.open) || undefined } }
}

function withHoles(text: string): string {
  return text.replaceAll(FIRST_CALL.name, '{name}').replace(new RegExp(IDS.join('|'), 'g'), '{id}')
}

/** A number that is one higher in the second call counts the calls. */
function numbered(lead: string, gap: string): [string, string] {
  const last = /(?<!\d)\d(?=\D*$)/
  const [first, second] = [lead, gap].map((text) => Number(last.exec(text)?.[0])) as [number, number]
  return second === first + 1 ? [lead.replace(last, '{index}'), gap.replace(last, '{index}')] : [lead, gap]
}

/** What would stand between two calls, where the template writes only one: a comma if that one is in a list. */
function gapOf(lead: string, tail: string): string {
  const isListed = /\[\s*$/.test(lead) && /^\s*\]/.test(tail)
  return isListed ? ', ' : `${tail}\n${lead}`
}
