/** The terminal's view of many turns. */
import type { Advice } from '../inspect/advice.ts'
import type { Survey } from '../inspect/html.ts'
import { type Count, FACETS, type Facet, type Summary } from '../inspect/summary.ts'
import { abridged, counted } from '../inspect/words.ts'
import { inert, oneLine, paint, widthOf } from './terminal.ts'

const HEADINGS: Record<Facet, string> = { code: 'By diagnostic', tool: 'By tool', model: 'By model' }
const MAX_GROUPS = 20
const MAX_NAME = 48

/** `50 turns, 4 bad` */
function score({ turns, bad }: Count): string {
  return paint(
    'bold',
    `${counted(turns, 'turn')}, ${bad > 0 ? paint('red', `${bad} bad`) : paint('green', 'none bad')}`,
  )
}

/** The counts by diagnostic, tool and model. */
export function summaryView(summary: Summary, advice: Record<string, Advice>): string {
  const shown = (facet: Facet) => summary.groups[facet].slice(0, MAX_GROUPS)
  const labelOf = (name: string) => `  ${oneLine(abridged(name, MAX_NAME))}`
  const width = Math.max(HEADINGS.code.length, ...FACETS.flatMap(shown).map(({ name }) => widthOf(labelOf(name))))
  const row = (label: string, ...counts: (string | number)[]) =>
    label + ' '.repeat(width - widthOf(label)) + counts.map((count) => String(count).padStart(7)).join('')

  const sections = FACETS.filter((facet) => shown(facet).length > 0).map((facet) => {
    // Every turn that has a code is bad, so a code's meaning takes the place of that count.
    const isCode = facet === 'code'
    const lines = shown(facet).map(({ name, turns, bad }) => {
      const line = isCode ? row(labelOf(name), turns) : row(labelOf(name), turns, bad)
      const meaning = isCode && advice[name]?.meaning
      return (bad > 0 ? paint('red', line) : line) + (meaning ? paint('gray', `  ${meaning}`) : '')
    })
    const more = summary.groups[facet].length - lines.length
    if (more > 0) lines.push(`  and ${more} more`)
    return `\n${paint('bold', row(HEADINGS[facet], 'turns', ...(isCode ? [] : ['bad'])))}\n${lines.join('\n')}\n`
  })
  return `${score(summary)}\n${sections.join('')}`
}

/** A line for each bad turn. It comes last, since the end is what stays on the screen. */
export function badTurnsView({ shown, summary }: Survey, errors: number): string {
  const lines = shown
    .filter(({ brief }) => brief.codes.length > 0)
    .map(
      ({ turn, brief }) => `${paint('red', '✗')} ${oneLine(turn.id)}  ${paint('red', inert(brief.codes.join(', ')))}\n`,
    )
  const hint =
    summary.bad > 0 && summary.bad < summary.turns ? paint('gray', '  (--only bad shows just the bad ones)') : ''
  const unread = errors > 0 ? paint('red', `, and ${counted(errors, 'line')} that could not be read`) : ''
  return `\n${lines.join('')}${score(summary)}${unread}${hint}\n`
}
