/** What the command wrote into the page. */
import type { FormatDeclaration } from '../../format/index.ts'
import type { PageReport, PageTurn } from '../html.ts'
import { matches } from '../summary.ts'
import { byId } from './dom.ts'

declare const ownFormats: FormatDeclaration[]

/** A turn, with the name that it has in the address. */
export interface Turn extends PageTurn {
  key: string
}

/** The name of pasted output in the address. */
export const PASTED = 'pasted'

const read = (id: string) => JSON.parse(byId(id).textContent ?? '')
const keys = new Set([PASTED, ''])

export const report: PageReport = read('report')

/** A page of one turn opens on that. */
export const hasSummary = report.summary.turns > 1

export const turns: Turn[] = read('turns').map((turn: PageTurn) => {
  const format = ownFormats[turn.ownFormat ?? -1] ?? turn.options.format
  return { ...turn, key: keyFor(turn.id), options: { ...turn.options, format } }
})

/** The id as an address can hold it, with a number if another turn has it too. */
function keyFor(id: string): string {
  const name = new URLSearchParams({ id }).get('id') as string
  let key = name
  for (let count = 2; keys.has(key); count++) key = `${name}~${count}`
  keys.add(key)
  return key
}

export const isBad = ({ brief }: Turn): boolean => brief.codes.length > 0

/** The turns that meet the filters, bad ones first. */
export function turnsFor(only: readonly string[]): Turn[] {
  return turns.filter(({ brief }) => matches(brief, only)).sort((a, b) => Number(isBad(b)) - Number(isBad(a)))
}
