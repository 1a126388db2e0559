/** The page's script. The address says what to show, and every control changes the address. */
import { counted } from '../words.ts'
import { type Address, pushAddress, readAddress, rewriteAddress } from './address.ts'
import { hasSummary, PASTED, report, type Turn, turns } from './data.ts'
import { byId, element, fill } from './dom.ts'
import { type Entries, entriesOf, labelOf, NO_OUTPUT, readForm, turnFrom, withDeclaration, writeForm } from './form.ts'
import { picker, showPicker } from './picker.ts'
import { showSummary } from './summary-view.ts'
import { TurnView } from './turn-view.ts'

const first = turns[0] as Turn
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
  showPicker(address)
  if (isSummary) showSummary(address.only)
  if (!loaded || loaded.key !== address.turn) load()
  // A filter has changed, and on a phone the turns that it picks are far below it.
  else if (isSummary) byId('filters').scrollIntoView({ block: 'nearest' })
  view.show(address.step)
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
  const { brief, options } = original ?? shown
  // A turn that names no model is counted under its format.
  const model = labelOf(options.format).startsWith(brief.model) ? '' : brief.model
  showFacts(shown, [model, labelOf(shown.options.format), `${counted(shown.text.length, 'character')} in ${deltas}`])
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
picker.onchange = () => go({ only: address.only, turn: picker.value || undefined })
addEventListener('popstate', showAddress)
showAddress()
