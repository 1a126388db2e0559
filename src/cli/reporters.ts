/** The ways in which `unbraid replay` tells its results. None keeps a case that passed in memory. */
import { open } from 'node:fs/promises'
import { blame } from '../files/errors.ts'
import type { CaseResult, Failure } from '../replay/check.ts'
import { describeFailure } from '../replay/describe.ts'
import type { Counts, Report } from '../replay/replay.ts'
import type { Case } from '../transcripts/case.ts'
import { PRIVATE_MODE } from '../transcripts/write.ts'
import { inert, paint, print, printJson, table } from './terminal.ts'

/** Is told of each result and each broken line, and then of the score. */
export interface Reporter {
  result(result: CaseResult): void | Promise<void>
  error?(error: Error): void
  end(report: Report): Promise<void>
}

/** A failure with its diff in colour. */
export function failureView(turn: Case, failure: Failure): string {
  const lines = describeFailure(turn, failure)
    .replace(/^ {2}- .*/gm, (line) => paint('green', line))
    .replace(/^ {2}\+ .*/gm, (line) => paint('red', line))
  return `${paint('red', 'FAIL')} ${lines}`
}

/** Each failure as it happens, and then a table of formats by pass and fail. */
export function textReporter(): Reporter {
  return {
    async result({ case: turn, failure }) {
      if (failure) await print(`${failureView(turn, failure)}\n\n`)
    },
    async end(report) {
      if (report.formats.size === 0) return
      const columns: (keyof Counts)[] = report.skipped > 0 ? ['passed', 'failed', 'skipped'] : ['passed', 'failed']
      const row = ([name, counts]: [string, Counts]) => [inert(name), ...columns.map((key) => String(counts[key]))]
      const rows = [...report.formats].sort(([a], [b]) => (a < b ? -1 : 1)).map(row)
      const score = columns.map((key) => `${report[key]} ${key}`).join(', ')
      await print(`${table([['format', ...columns], ...rows])}\n${paint(report.failed > 0 ? 'red' : 'green', score)}\n`)
    },
  }
}

/** One JSON object at the end. */
export function jsonReporter(): Reporter {
  const failures: object[] = []
  const errors: string[] = []
  return {
    result({ case: { id, file, line, options }, failure }) {
      if (failure) failures.push({ id, file, line, format: options.format.id, ...failure })
    },
    error: ({ message }) => errors.push(message),
    end: (report) => printJson({ ...report, formats: Object.fromEntries(report.formats), failures, errors }),
  }
}

/** Room for the opening tags, whose counts are known only at the end and are then written over the spaces. */
const HEADER_SIZE = 320

/** A JUnit XML file, written as the run goes. */
export async function junitReporter(path: string): Promise<Reporter> {
  const file = await open(path, 'w', PRIVATE_MODE).catch(blame(path))
  await file.appendFile(`${' '.repeat(HEADER_SIZE)}\n`)
  const errors: string[] = []
  return {
    result: (result) => file.appendFile(testCase(result)),
    error: ({ message }) => errors.push(xml(message)),
    async end({ passed, failed, skipped }) {
      const counts = `tests="${passed + failed + skipped + errors.length}" failures="${failed}" errors="${errors.length}"`
      const suite = `<testsuite name="unbraid replay" ${counts} skipped="${skipped}">`
      const broken = errors.map(
        (text) => `<testcase classname="input" name="${text}"><error message="${text}"/></testcase>\n`,
      )
      await file.appendFile(`${broken.join('')}</testsuite>\n</testsuites>\n`)
      await file.write(`<?xml version="1.0" encoding="UTF-8"?>\n<testsuites ${counts}>\n${suite}`, 0)
      await file.close()
    },
  }
}

function testCase({ case: turn, status, failure }: CaseResult): string {
  const { id, file = '', line, options } = turn
  const tag = `<testcase classname="${xml(options.format.id)}" name="${xml(id)}" file="${xml(file)}" line="${line}"`
  if (!failure) return status === 'skipped' ? `${tag}><skipped/></testcase>\n` : `${tag}/>\n`
  return `${tag}><failure message="${failure.kind}">${xml(describeFailure(turn, failure))}</failure></testcase>\n`
}

/** XML has no way to hold control codes or the two last code points of the basic plane. */
function xml(text: string): string {
  return inert(text)
    .replace(/[\ufffe\uffff]/g, '\ufffd')
    .replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`)
}
