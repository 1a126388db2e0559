/** Prints results: a row for each case, a column for each form, and the reasons. */
import { inspect } from 'node:util'
import { forms } from './apis.mjs'

const SIGNS = { ok: '.', warned: 'w', fails: 'x', worse: 'X' }
export const LEGEND = `Columns: Chat, Responses and Messages, whole (capital) and streamed.
. passes   w cannot be, and unbraid warns   x fails   X fails, though the engine alone passes`

const row = (name, direct, through) => `  ${name.padEnd(21)}${direct.padEnd(8)}${through.padEnd(9)}`
const letterOf = (form) => (form.endsWith('whole') ? form[0].toUpperCase() : form[0])
const shorten = (text) => text.replace(/\p{Cc}/gu, ' ').replace(/^(.{130}).+/, '$1…')

export function printHeading() {
  const letters = forms.map(({ name }) => letterOf(name)).join('')
  console.log(`${row('', 'direct', 'unbraid')}\n${row('', letters, letters)}`)
}

/** Each different reason once, after the letters of the forms that have it. */
function reasons(results, faultsOf, label) {
  const letters = new Map()
  for (const result of results.filter((each) => faultsOf(each).length > 0)) {
    const faults = faultsOf(result).map(({ check, problem }) => shorten(`${check}: ${problem}`))
    const reason = faults.slice(0, 2).join('; ')
    letters.set(reason, (letters.get(reason) ?? '') + letterOf(result.form))
  }
  return [...letters].map(([reason, forms]) => `${label}[${forms}] ${reason}`)
}

export function printCase(name, results, { why, verbose }) {
  const signs = (signOf) =>
    forms
      .map((form) => results.find((result) => result.form === form.name))
      .map((result) => (result ? signOf(result) : ' '))
      .join('')
  const direct = signs(({ direct }) => (direct.faults.length > 0 ? SIGNS.fails : SIGNS.ok))
  const through = signs(({ verdict }) => SIGNS[verdict])
  const lines = [
    ...reasons(results, ({ faults }) => faults, ''),
    ...(why ? reasons(results, ({ direct }) => direct.faults, 'direct ') : []),
  ]
  console.log((row(name, direct, through) + lines.join(`\n${row('', '', '')}`)).trimEnd())
  if (verbose) console.log(inspect(results, { depth: null, maxStringLength: null, breakLength: 140 }))
}

/** How many exchanges passed directly, and how many got each verdict through unbraid. */
export function tally(results) {
  const count = (verdict) => results.filter((result) => result.verdict === verdict).length
  const direct = results.filter((result) => result.direct.faults.length === 0).length
  const through = Object.keys(SIGNS).map((verdict) => `${String(count(verdict)).padStart(3)} ${verdict}`)
  return {
    line: `of ${results.length}: direct ${String(direct).padStart(3)} ok; unbraid ${through.join(', ')}`,
    passed: results.length > 0 && count('fails') + count('worse') === 0,
  }
}
