/** How long the inspector's page takes to open a turn and to step through it, in Chromium ($CHROMIUM or Debian's). */
import { Command, Option } from 'commander'
import { browser, write } from '../checks/inspect/browser.mjs'
import { longTurn, shapes } from '../checks/inspect/samples.mjs'
import { table } from '../dist/src/cli/terminal.js'

const SIZES = [2000, 200_000]

const { shape: chosen, rounds } = new Command()
  .addOption(
    new Option('--shape <names...>', 'only these turns').choices(Object.keys(shapes)).default(Object.keys(shapes)),
  )
  .option('--rounds <count>', 'the best of this many counts', Number, 3)
  .parse()
  .opts()

/** Runs in the page. Each move has a frame of its own: the next delta, or with `jumps` the first or the last. */
async function move({ count, jumps }) {
  const slider = document.querySelector('#step')
  for (let moved = 0; moved < count; moved++) {
    slider.valueAsNumber = jumps ? (moved % 2) * slider.max : slider.valueAsNumber + 1
    slider.dispatchEvent(new Event('input'))
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)))
  }
}

/** Milliseconds of CPU time on the tab's main thread (script, style, layout and paint), and for `wall`, by the clock. */
async function measure(url) {
  const page = await browser.newPage()
  const devtools = await page.context().newCDPSession(page)
  await devtools.send('Performance.enable')
  const cpuTime = async () => {
    const { metrics } = await devtools.send('Performance.getMetrics')
    return 1000 * metrics.find(({ name }) => name === 'ThreadTime').value
  }
  const each = async (moves) => {
    const start = await cpuTime()
    await page.evaluate(move, moves)
    return ((await cpuTime()) - start) / moves.count
  }
  await page.goto(url)
  await page.evaluate(move, { count: 1 })
  const [open, wall] = [await cpuTime(), await page.evaluate(() => performance.now())]
  await each({ count: 5 })
  const result = { open, wall, step: await each({ count: 40 }), jump: await each({ count: 6, jumps: true }) }
  await page.close()
  return result
}

const rows = [['Turn', 'Deltas', 'Opening', 'By the clock', 'A step', 'Against 2 KB', 'Home or End']]
for (const shape of chosen) {
  let small
  for (const size of SIZES) {
    const turn = longTurn(shape, size)
    const url = `${write([turn])}#step=${turn.chunks.length >> 1}`
    const results = []
    for (let round = 0; round < rounds; round++) results.push(await measure(url))
    const best = (key) => Math.min(...results.map((result) => result[key]))
    const ms = (key, digits) => `${best(key).toFixed(digits)} ms`
    small ??= best('step')
    const ratio = `${(best('step') / small).toFixed(2)}x`
    rows.push([
      `${shape}, ${size / 1000} KB`,
      `${turn.chunks.length}`,
      ms('open'),
      ms('wall'),
      ms('step', 1),
      ratio,
      ms('jump', 1),
    ])
  }
}
console.log(table(rows))
await browser.close()
