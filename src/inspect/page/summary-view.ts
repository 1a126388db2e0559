/** The counts by diagnostic, tool and model, each a filter, and the turns that the filters pick. */
import { FACETS, type Facet } from '../summary.ts'
import { counted } from '../words.ts'
import { hashOf } from './address.ts'
import { isBad, report, type Turn, turns, turnsFor } from './data.ts'
import { byId, type Child, element, fill, link, withCode } from './dom.ts'

const MAX_GROUPS = 200

export function showSummary(only: string[]): void {
  const { summary } = report
  const picked = turnsFor(only)
  const bad =
    summary.bad > 0
      ? element('strong', 'problem', `${summary.bad.toLocaleString('en')} bad`)
      : element('strong', 'content', 'none bad')
  fill(byId('score'), [`${counted(summary.turns, 'turn')}, `, bad])
  for (const facet of FACETS) fill(byId(`by-${facet}`), groupRows(facet, only))

  const others = only.filter((filter) => filter !== 'bad')
  const chip = (filters: string[], isOn: boolean, text: string) =>
    current(link(hashOf({ only: filters }), 'chip', text), isOn)
  fill(byId('filters'), [
    chip([], only.length === 0, 'All'),
    chip(toggled(only, 'bad'), only.includes('bad'), 'Bad only'),
    ...others.map((filter) => chip(toggled(only, filter), true, `${filter} ×`)),
  ])
  byId('count').textContent =
    `${only.length > 0 ? `${picked.length} of ` : ''}${counted(turns.length, 'turn')}${summary.turns > turns.length ? ' in this page' : ''}`
  fill(
    byId('list'),
    picked.map((turn) => turnRow(turn, only)),
  )
}

/** A facet has one filter at a time. */
function toggled(only: string[], filter: string): string[] {
  const facetOf = (each: string) => each.split(':')[0]
  const others = only.filter((each) => facetOf(each) !== facetOf(filter))
  return only.includes(filter) ? others : [...others, filter]
}

function current(node: HTMLElement, isOn: boolean): HTMLElement {
  return Object.assign(node, { ariaCurrent: isOn ? 'true' : null })
}

function groupRows(facet: Facet, only: string[]): Child[] {
  const groups = report.summary.groups[facet]
  const most = groups.reduce((count, group) => Math.max(count, group.turns), 1)
  const rows = groups.slice(0, MAX_GROUPS).map(({ name, turns: count, bad }) => {
    const filter = `${facet}:${name}`
    const meaning = facet === 'code' && report.advice[name]?.meaning
    const bar = element('i', 'bar')
    bar.style.setProperty('--share', `${(100 * count) / most}%`)
    bar.style.setProperty('--bad-share', `${(100 * bad) / most}%`)
    const counts = [
      bad > 0 && element('b', '', facet === 'code' ? counted(bad, 'turn') : `${bad} bad`),
      facet !== 'code' && (bad > 0 ? ` of ${count}` : counted(count, 'turn')),
    ]
    const row = link(
      hashOf({ only: toggled(only, filter) }),
      '',
      element('code', '', name),
      element('span', '', ...counts),
      meaning ? element('small', '', ...withCode(meaning)) : bar,
    )
    return element('li', '', current(row, only.includes(filter)))
  })
  return [...rows, groups.length > MAX_GROUPS && element('li', '', `and ${groups.length - MAX_GROUPS} more`)]
}

function turnRow(turn: Turn, only: string[]): HTMLElement {
  const { codes, gist, model } = turn.brief
  const row = link(
    hashOf({ only, turn: turn.key }),
    isBad(turn) ? 'problem' : 'content',
    Object.assign(element('i', 'sign', isBad(turn) ? '✗' : '✓'), {
      role: 'img',
      ariaLabel: isBad(turn) ? 'bad' : 'good',
    }),
    element('b', '', turn.id),
    element('span', '', ...codes.map((code) => element('code', 'pill', code)), gist),
    element('small', '', model),
  )
  return element('li', '', row)
}
