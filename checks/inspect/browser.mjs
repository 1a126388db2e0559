import { spawnSync } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { chromium } from 'playwright-core'

export const folder = mkdtempSync(join(tmpdir(), 'unbraid-inspect-'))
process.on('exit', () => rmSync(folder, { recursive: true }))

export const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? '/usr/bin/chromium' })

let written = 0

/** Writes the page for some cases with the real command, and returns its address. A string is a line as it stands. */
export function write(cases, args = [], cwd = '.') {
  const html = join(folder, `${++written}.html`)
  const input = cases.map((turn) => (typeof turn === 'string' ? turn : JSON.stringify(turn))).join('\n')
  const command = [resolve('dist/src/cli/unbraid.cjs'), 'inspect', '--html', html, ...args]
  const { stdout, stderr } = spawnSync(process.execPath, command, { cwd, input, encoding: 'utf8' })
  if (!stdout.startsWith('Wrote')) throw new Error(stderr)
  return pathToFileURL(html).href
}

/** Opens an address in a tab of its own. `faults` gathers errors and requests. */
export async function visit(url, pageOptions) {
  const page = await browser.newPage(pageOptions)
  const faults = []
  page.on('pageerror', (error) => faults.push(error.message))
  page.on('console', (message) => message.type() === 'error' && faults.push(message.text()))
  page.on('request', (request) => request.url() !== url.split('#')[0] && faults.push(`requested ${request.url()}`))
  await page.goto(url)
  return { page, faults }
}

/** Writes the page for some cases, and opens it. */
export function inspect(cases, { args, ...pageOptions } = {}) {
  return visit(write(cases, args), pageOptions)
}

export const textOf = async (page, selector) => (await page.locator(selector).allTextContents()).join('')

/** Waits until the page has drawn, and its panes have stopped scrolling. */
export function settle(page) {
  return page.evaluate(async () => {
    for (let frame = 0; frame < 6; frame++) await new Promise(requestAnimationFrame)
  })
}

export const closeTabs = () => Promise.all(browser.contexts().map((context) => context.close()))
