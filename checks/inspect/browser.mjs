import { execFileSync } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { chromium } from 'playwright-core'

const folder = mkdtempSync(join(tmpdir(), 'unbraid-inspect-'))
process.on('exit', () => rmSync(folder, { recursive: true }))

export const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? '/usr/bin/chromium' })

/** Writes the page for some cases with the real command, and opens it. `faults` gathers errors and requests. */
export async function inspect(cases, { args = [], ...pageOptions } = {}) {
  const html = join(folder, 'page.html')
  const input = cases.map((turn) => JSON.stringify(turn)).join('\n')
  execFileSync(process.execPath, ['dist/src/cli/unbraid.cjs', 'inspect', '--html', html, ...args], { input })
  const url = pathToFileURL(html).href
  const page = await browser.newPage(pageOptions)
  const faults = []
  page.on('pageerror', (error) => faults.push(error.message))
  page.on('console', (message) => message.type() === 'error' && faults.push(message.text()))
  page.on('request', (request) => request.url() !== url && faults.push(`requested ${request.url()}`))
  await page.goto(url)
  return { page, faults }
}
