/** Retakes the pictures in docs/: node checks/inspect/picture.mjs */
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { browser, folder, settle, visit, write } from './browser.mjs'
import { recordings } from './samples.mjs'

writeFileSync(join(folder, 'turns.jsonl'), recordings.map((turn) => JSON.stringify(turn)).join('\n'))
const url = write([], ['turns.jsonl'], folder)
const pictures = [
  ['inspect', '#turn=turn-7&step=49', '#key'],
  ['inspect-summary', '#only=bad', '#picked'],
]

for (const [name, hash, last] of pictures) {
  for (const colorScheme of ['light', 'dark']) {
    const { page } = await visit(url + hash, {
      colorScheme,
      viewport: { width: 1120, height: 1100 },
      deviceScaleFactor: 1.5,
    })
    await settle(page)
    const { y, height } = await page.locator(last).boundingBox()
    await page.screenshot({
      path: `docs/${name}-${colorScheme}.png`,
      clip: { x: 0, y: 0, width: 1120, height: y + height + 11 },
    })
  }
}
await browser.close()
