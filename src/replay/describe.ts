import { inert } from '../common/inert.ts'
import type { Case } from '../transcripts/case.ts'
import type { Failure } from './check.ts'
import type { Difference } from './compare.ts'
import { cutAt } from './splits.ts'

/** What each kind of failure means. */
export const HEADLINES: Record<Failure['kind'], string> = {
  expectation: 'the message is not the expected one',
  split: 'the message depends on how the text is split',
  leak: 'markup leaked into the message',
  loss: 'text was lost',
  crash: 'the parser failed',
}

/** Characters shown on each side of a difference or a cut. */
const CONTEXT = 60
const MAX_CUTS_SHOWN = 6

/** A case's id, with its file and line unless the id is just that. */
export function titleOf({ id, file, line }: Case): string {
  const place = `${file}:${line}`
  return file === undefined || id === place ? id : `${id} (${place})`
}

/** A failure as lines of plain text: which case, a diff, and the smallest split that provokes it. */
export function describeFailure(turn: Case, { kind, run, cuts, differences }: Failure): string {
  const lines = [
    `${titleOf(turn).replaceAll('\n', ' ')}: ${HEADLINES[kind]}`,
    ...differences.flatMap(diffLines),
    cuts.length === 0 ? `  smallest split: none, it fails ${run}` : `  failed ${run}; ${splitLine(turn.text, cuts)}`,
  ]
  return inert(lines.join('\n'))
}

function diffLines({ field, expected, actual }: Difference): string[] {
  let at = 0
  while (at < expected.length && expected[at] === actual[at]) at++
  const isProse = field === 'reasoning' || field === 'content'
  const show = (text: string) => {
    const shown = excerpt(text, at - CONTEXT, at + 3 * CONTEXT)
    return isProse ? JSON.stringify(shown) : shown.replaceAll('\n', '␊')
  }
  return [`  ${field}`, `  - ${show(expected)}`, `  + ${show(actual)}`]
}

function excerpt(text: string, start: number, end: number): string {
  return (start > 0 ? '…' : '') + text.slice(Math.max(start, 0), end) + (end < text.length ? '…' : '')
}

function splitLine(text: string, cuts: readonly number[]): string {
  const abridge = (delta: string) =>
    delta.length > CONTEXT ? `${delta.slice(0, CONTEXT / 2)}…${delta.slice(-CONTEXT / 2)}` : delta
  const shown = cuts.slice(0, MAX_CUTS_SHOWN)
  const more = cuts.length > shown.length ? ` and ${cuts.length - shown.length} more` : ''
  const deltas = cutAt(text, shown).map((delta) => JSON.stringify(abridge(delta)))
  return `smallest split, at ${shown.join(', ')}${more}: ${deltas.join(' | ')}`
}
