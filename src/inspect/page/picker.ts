/** The header's ways from one turn to another. */
import { type Address, hashOf } from './address.ts'
import { hasSummary, isBad, PASTED, turns, turnsFor } from './data.ts'
import { byId, fill, option } from './dom.ts'

/** Its value is a turn's key, or empty for the summary. */
export const picker = byId<HTMLSelectElement>('turn')

/** Offers the turns that the filters pick, and the open one. */
export function showPicker({ only, turn }: Address): void {
  const picked = turnsFor(only)
  const open = turns.find(({ key }) => key === turn)
  const offered = open && !picked.includes(open) ? [open, ...picked] : picked
  fill(picker, [
    hasSummary && option('', 'Summary'),
    ...offered.map((each) => option(each.key, `${isBad(each) ? '✗' : '✓'} ${each.id}`)),
    option(PASTED, 'Your own output'),
  ])
  picker.value = turn ?? ''

  const near = (by: number) => {
    const next = open && offered[offered.indexOf(open) + by]
    return next && { only, turn: next.key }
  }
  showLink('up', turn !== undefined, { only })
  showLink('earlier', open !== undefined, near(-1))
  showLink('later', open !== undefined, near(1))
}

function showLink(id: string, applies: boolean, to: Address | undefined): void {
  byId(id).hidden = !(hasSummary && applies)
  if (to) byId(id).setAttribute('href', hashOf(to))
  else byId(id).removeAttribute('href')
}
