/** Runs `unbraid doctor` on real engines, healthy and broken, and checks what it blames. See ../README.md. */
import { mkdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { showFacts, showFindings, showRow } from '../../../dist/src/cli/doctor-view.js'
import { visit } from '../namespaces.mjs'
import { LAB } from '../paths.mjs'
import { doctorSetups } from './setups.mjs'

const { values, positionals } = parseArgs({
  options: { verbose: { type: 'boolean', short: 'v' } },
  allowPositionals: true,
})
const names = Object.keys(doctorSetups).filter((name) => new RegExp(positionals.join('|')).test(name))
if (names.length === 0) throw new Error(`Choose from: ${Object.keys(doctorSetups).join(', ')}`)
mkdirSync(join(LAB, 'results'), { recursive: true })

function faultsOf({ causes, cure, status: expected = 0 }, findings, status) {
  const blamed = findings.map(({ cause }) => cause)
  return [
    ...causes.filter((cause) => !blamed.includes(cause)).map((cause) => `it misses ${cause}`),
    ...blamed.filter((cause) => !causes.includes(cause)).map((cause) => `it wrongly blames ${cause}`),
    cure && !findings.some((finding) => finding.cure.includes(cure)) && `no cure holds ${cure}`,
    status !== expected && `it exits with ${status}`,
  ].filter(Boolean)
}

for (const name of names) {
  const began = Date.now()
  const out = join(LAB, 'results', `${name}.json`)
  const status = await visit(name, [process.execPath, join(import.meta.dirname, 'visit.mjs'), name, out, '--json'])
  const report = status < 2 ? JSON.parse(readFileSync(out, 'utf8')) : undefined
  const findings = report?.findings.filter(({ isLimit }) => !isLimit) ?? []
  const faults = faultsOf(doctorSetups[name], findings, status)
  const said = faults.length > 0 ? `WRONG: ${faults.join('; ')}` : findings.map(({ cause }) => cause).join(', ')
  console.log(
    `${name.padEnd(36)}${`${Math.round((Date.now() - began) / 1000)} s`.padStart(6)}  ${said || 'nothing blamed'}`,
  )
  if (report && (values.verbose || faults.length > 0))
    console.log(`\n${showFacts(report.facts)}${report.checks.map(showRow).join('')}${showFindings(report)}`)
  if (faults.length > 0) process.exitCode = 1
}
