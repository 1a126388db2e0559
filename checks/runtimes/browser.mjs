// Bundles exercise.mjs as a web app would, which fails on any `node:` import, and runs it in Chromium.
import { build } from 'esbuild'
import { chromium } from 'playwright-core'

const { outputFiles } = await build({
  entryPoints: ['checks/runtimes/exercise.mjs'],
  bundle: true,
  platform: 'browser',
  format: 'esm',
  write: false,
})

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM })
try {
  console.log(`Chromium ${browser.version()}`)
  const page = await browser.newPage()
  page.on('console', (message) => console.log(message.text()))
  await page.evaluate(async (source) => {
    await import(URL.createObjectURL(new Blob([source], { type: 'text/javascript' })))
  }, outputFiles[0].text)
} finally {
  await browser.close()
}
