/** Compares what the doctor blames with what was broken, and prints a line for it. */
import { showFacts, showFindings, showRow } from '../../../dist/src/cli/doctor-view.js'

/** `excuses` picks findings that need not be expected. The whole report is shown if it is wrong, or if `verbose`. */
export function judge(name, { causes, cure, status: wanted }, { report, status, began }, { verbose, excuses }) {
  const findings = report?.findings.filter(({ isLimit }) => !isLimit) ?? []
  const blamed = findings.map(({ cause }) => cause)
  const unexpected = findings.filter((finding) => !causes.includes(finding.cause) && !excuses?.(finding))
  const faults = [
    !report && 'it gives no report',
    ...causes.filter((cause) => !blamed.includes(cause)).map((cause) => `it misses ${cause}`),
    ...unexpected.map(({ cause }) => `it wrongly blames ${cause}`),
    cure && !findings.some((finding) => finding.cure.includes(cure)) && `no cure holds ${cure}`,
    wanted !== undefined && status !== wanted && `it exits with ${status}`,
  ].filter(Boolean)

  const said = faults.length > 0 ? `WRONG: ${faults.join('; ')}` : blamed.join(', ') || 'nothing blamed'
  console.log(`${name.padEnd(36)}${`${Math.round((Date.now() - began) / 1000)} s`.padStart(6)}  ${said}`)
  if (report && (verbose || faults.length > 0))
    console.log(`\n${showFacts(report.facts)}${report.checks.map(showRow).join('')}${showFindings(report)}`)
  if (faults.length > 0) process.exitCode = 1
}
