/** Finds the markers round reasoning, which many templates never write into a history. */
import { formats } from '../../catalog/index.ts'
import type { Reasoning, Thinking } from '../../format/index.ts'
import type { Pair } from '../../scan/index.ts'
import type { Frame } from './frame.ts'
import {
  after,
  before,
  between,
  leadingSpace,
  markersIn,
  mirrorOf,
  sharedEnd,
  sharedStart,
  withoutEnd,
} from './markup.ts'
import { ANSWER, RESULT, THOUGHT } from './probes.ts'
import type { Samples } from './samples.ts'
import type { Survey } from './survey.ts'

/** The surest evidence comes first. */
export function findReasoning(survey: Survey, { header }: Frame, samples: Samples): Reasoning | undefined {
  const on = after(survey.prompts.on, header)
  const off = after(survey.prompts.off, header)
  const lead = before(samples.answer?.text ?? '', ANSWER)
  return (
    inHistory(samples, on) ??
    inPrompts(on, off, lead, between(survey.followedUp, header, ANSWER), survey.dropsUpTo) ??
    pairClosedBy(survey.dropsUpTo) ??
    mentioned(survey)
  )
}

function inHistory({ thought, thoughtAndCall, answer, call }: Samples, prefill: string): Reasoning | undefined {
  const [sample, plain] = thought ? [thought, answer] : [thoughtAndCall, call]
  if (sample === undefined) return undefined
  const lead = before(sample.text, THOUGHT)
  const open = lead.trim() ? lead : prefill.trimStart()
  const rest = after(sample.text, THOUGHT)
  // What the turn has without reasoning is no part of the closer, unless it has an empty block.
  const gap = withoutEnd(rest, sharedEnd(rest, plain?.text ?? ''))
  const [first] = markersIn(before(rest, ANSWER))
  const close = gap.trim() && thought ? gap : first && before(rest, first) + first
  if (!open || !close || close.includes(ANSWER)) return undefined
  const endsAtCall = (thoughtAndCall && !thoughtAndCall.text.includes(close.trim())) || undefined
  return { open, close: close + leadingSpace(rest.slice(close.length)), endsAtCall }
}

/** A prompt opens reasoning, or writes it empty to switch it off. So may a history. */
function inPrompts(
  on: string,
  off: string,
  lead: string,
  earlierLead: string,
  dropsUpTo: string | undefined,
): Pair | undefined {
  const isEmptyBlock = (text: string) => {
    const [first, second] = markersIn(text)
    return second !== undefined && (text !== lead || second === mirrorOf(first as string) || on.trim() === first)
  }
  const block = [off, on, lead].find(isEmptyBlock)
  if (block !== undefined) {
    const closer = markersIn(block)[1] as string
    const open = before(block, closer).replace(/\n(\n)$/, '$1')
    const close = after(block, open)
    return { open: open.trimStart(), close: before(close, closer) + closer + leadingSpace(after(close, closer)) }
  }
  const [opener] = markersIn(on)
  // A history that goes on from the prompt with its answer shows that the prompt opened the answer.
  if (opener === undefined || sharedStart(on.trim(), earlierLead.trim()) !== '') return undefined
  const alone = [off, lead].flatMap(markersIn).find((marker) => marker !== opener && off.includes(marker))
  const close = alone ?? dropsUpTo ?? mirrorOf(opener)
  if (close === opener || opener.includes('/')) return pairClosedBy(opener)
  return close ? { open: on.trimStart(), close } : undefined
}

function pairClosedBy(close: string | undefined): Pair | undefined {
  const open = close?.includes('/') ? mirrorOf(close) : knownPairs().find((pair) => pair.close === close)?.open
  return open && close ? { open, close } : undefined
}

/** Markers that we know and the template spells, or a pair that its instructions name where they speak of thinking. */
function mentioned({ chatTemplate = '', instructions, prompts, toggle }: Survey): Pair | undefined {
  const text = chatTemplate + instructions + prompts.on
  const known = knownPairs().find(({ open, close }) => text.includes(open) || text.includes(close))
  if (known) return known
  const open = markersIn(instructions).find((marker) => {
    const inside = between(instructions, marker, mirrorOf(marker) ?? marker)
    const isPair = !marker.includes('/') && after(instructions, marker).length > inside.length && inside.length < 60
    return isPair && /think|thought|reasoning/i.test(before(instructions, marker).slice(-60) + inside)
  })
  if (open) return { open, close: mirrorOf(open) as string }
  // A switch proves that the model thinks. The commonest markers do no harm if it has others.
  return toggle && knownPairs()[0]
}

function knownPairs(): Pair[] {
  return formats.flatMap(({ reasoning, messages }) =>
    reasoning && !messages ? { open: reasoning.open.trim(), close: reasoning.close.trim() } : [],
  )
}

/** Whether a prompt's own part of the turn leaves reasoning open. */
export function leavesOpen(prefill: string, { open, close }: Pair): boolean {
  return prefill.includes(open.trim()) && !after(prefill, open.trim()).includes(close.trim())
}

/** How the template is told to think, and where its prompts leave the model. */
export function findThinking(survey: Survey, { header }: Frame, reasoning: Pair) {
  const { prompts, toggle, withResult, chatTemplate = '' } = survey
  const opensAfter: ('user' | 'tool')[] = []
  if (leavesOpen(after(prompts.on, header), reasoning)) opensAfter.push('user')
  if (leavesOpen(after(withResult, RESULT), reasoning)) opensAfter.push('tool')
  const levels = EFFORTS.filter((level) => new RegExp(`["']${level}["']`).test(chatTemplate))
  const variable = /\b(reasoning|thinking)_effort\b/.exec(chatTemplate)?.[0]
  const thinking: Thinking = {
    ...(toggle && { toggles: Object.fromEntries([toggle]) }),
    ...(survey.isOffByDefault && { byDefault: 'off' }),
    ...(opensAfter.length > 0 && { opensAfter }),
    ...(variable && levels.length > 1 && { effort: { variable, levels } }),
  }
  const startsIn = leavesOpen(after(prompts.usual, header), reasoning) ? 'reasoning' : 'content'
  return { thinking, startsIn } as const
}

const EFFORTS = ['minimal', 'low', 'medium', 'high', 'xhigh', 'max']
