/** The page's script. The address says what to show, and every control changes the address. */
import { counted } from '../words.ts'
import { type Address, hashOf, pushAddress, readAddress, rewriteAddress } from './address.ts'
import { isBad, PASTED, report, type Turn, turns } from './data.ts'
import { byId, element, fill, option } from './dom.ts'
import { type Entries, entriesOf, labelOf, NO_OUTPUT, readForm, turnFrom, withDeclaration, writeForm } from './form.ts'
import { showSummary, turnsFor } from './summary-view.ts'
import { TurnView } from './turn-view.ts'

const picker = byId<HTMLSelectElement>('turn')
const first = turns[0] as Turn
const hasSummary = report.summary.turns > 1
/** What the user has entered in the form, for each turn. */
const entered = new Map<string | undefined, Entries>()
let address: Address
/** The turn, or the lack of one, that is on the screen. */
let loaded: { key: string | undefined } | undefined

const view = new TurnView((step) => {
  address.step = step
  rewriteAddress(address)
})
const openTurn = () => turns.find(({ key }) => key === address.turn)
const entriesNow = () => entered.get(address.turn) ?? entriesOf(openTurn() ?? first)

function showAddress(): void {
  address = readAddress()
  const isUnknown = address.turn !== undefined && address.turn !== PASTED && !openTurn()
  const notes = [...(isUnknown ? [`This page holds no turn "${address.turn}".`] : []), ...report.notes]
  if (isUnknown) address = { only: address.only }
  if (!hasSummary) address.turn ??= first.key
  const isSummary = address.turn === undefined
  fill(byId('notes'), isSummary || !hasSummary ? notes.map((note) => element('li', '', note)) : [])
  byId('summary').hidden = !isSummary
  byId('one').hidden = isSummary
  showPicker()
  if (isSummary) showSummary(address.only)
  if (!loaded || loaded.key !== address.turn) load()
  // A filter has changed, and on a phone the turns that it picks are far below it.
  else if (isSummary) byId('filters').scrollIntoView({ block: 'nearest' })
  view.show(address.step)
}

function showPicker(): void {
  const { only, turn } = address
  const picked = turnsFor(only)
  const open = openTurn()
  const offered = open && !picked.includes(open) ? [open, ...picked] : picked
  fill(picker, [
    hasSummary && option('', 'Summary'),
    ...offered.map((each) => option(each.key, `${isBad(each) ? '✗' : '✓'} ${each.id}`)),
    option(PASTED, 'Your own output'),
  ])
  picker.value = turn ?? ''
  const place = open ? offered.indexOf(open) : Number.NaN
  const lead = (id: string, isShown: boolean, to: Address | undefined) => {
    byId(id).hidden = !isShown
    if (to) byId(id).setAttribute('href', hashOf(to))
    else byId(id).removeAttribute('href')
  }
  const near = (by: number) => offered[place + by] && { only, turn: offered[place + by]?.key }
  lead('up', hasSummary && turn !== undefined, { only })
  lead('earlier', hasSummary && open !== undefined, near(-1))
  lead('later', hasSummary && open !== undefined, near(1))
}

/** Parses the address's turn under the form's entries. If they are wrong, what was last shown of it stays. */
function load(): void {
  const entries = entriesNow()
  const turn = openTurn()
  const isNew = !loaded || loaded.key !== address.turn
  loaded = { key: address.turn }
  writeForm(entries, !turn)
  byId('own-title').textContent = turn ? 'Change this turn, or try your own output' : 'Try your own output'
  fill(byId('error'), [])
  if (isNew) scrollTo(0, byId('own').contains(document.activeElement) ? scrollY : 0)
  if (address.turn === undefined) {
    view.close()
    showFacts(undefined, [])
    return
  }
  try {
    open(turnFrom(entries, turn), turn)
  } catch (error) {
    fill(byId('error'), [(error as Error).message])
    if (isNew) open(turn ?? NO_OUTPUT, turn)
  }
}

function open(shown: Turn, original: Turn | undefined): void {
  const deltas = counted(view.load(shown), shown.chunks ? 'delta' : 'simulated delta')
  const names = new Set([shown.brief.model, labelOf(shown.options.format)])
  if (names.has(`${shown.brief.model} (your own)`)) names.delete(shown.brief.model)
  showFacts(shown, [...names, `${counted(shown.text.length, 'character')} in ${deltas}`])
  byId('changed').hidden = !original || shown === original
}

function showFacts(turn: Turn | undefined, facts: string[]): void {
  fill(byId('facts'), [[turn?.source !== turn?.id && turn?.source, ...facts].filter(Boolean).join(' · ')])
  fill(document.querySelector('title') as Element, [turn && `${turn.id} · `, 'unbraid inspect'])
}

function go(to: Address): void {
  pushAddress(to)
  showAddress()
}

byId('own').oninput = ({ target }) => {
  const entries = withDeclaration(readForm(), entriesNow())
  const { top } = byId('own').getBoundingClientRect()
  if (target === byId('text') && address.turn !== PASTED) {
    entered.set(PASTED, entries)
    go({ only: address.only, turn: PASTED })
  } else {
    entered.set(address.turn, entries)
    load()
    if (address.turn === PASTED) rewriteAddress(Object.assign(address, { step: undefined }))
    view.show(address.step)
  }
  // What is above the form has changed its height, and the field must stay under the user's hands.
  scrollBy(0, byId('own').getBoundingClientRect().top - top)
}
byId('reset').onclick = () => {
  entered.delete(address.turn)
  load()
  view.show(address.step)
}
picker.onchange = () =>
  go({ only: address.only, turn: picker.selectedIndex === 0 && hasSummary ? undefined : picker.value })
addEventListener('hashchange', showAddress)
showAddress()
