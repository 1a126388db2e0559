/** How long the inspector's page takes to open a turn and to step through it, in Chromium ($CHROMIUM or Debian's). */
import { browser, visit, write } from '../checks/inspect/browser.mjs'
import { longTurn, shapes } from '../checks/inspect/samples.mjs'
import { table } from '../dist/src/cli/terminal.js'

const SIZES = [2000, 200_000]
const ROUNDS = 3
const STEPS = 60

/** Runs in the page. Does each action in a frame of its own, and waits for that frame to be drawn. */
async function act({ steps, jumps }) {
  const slider = document.querySelector('#step')
  const frame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)))
  for (let count = 0; count < steps; count++) {
    slider.valueAsNumber = jumps ? (count % 2) * slider.max : slider.valueAsNumber + 1
    slider.dispatchEvent(new Event('input'))
    await frame()
  }
}

/** Milliseconds. The CPU time is that of the tab's main thread: script, style, layout and paint. */
async function measure(url, deltas) {
  const { page } = await visit('about:blank')
  const devtools = await page.context().newCDPSession(page)
  await page.goto(`${url}#step=${deltas >> 1}`)
  const open = await page.evaluate(
    () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(() => resolve(performance.now())))),
  )
  await devtools.send('Performance.enable', { timeDomain: 'threadTicks' })
  const cpuTime = async () =>
    (await devtools.send('Performance.getMetrics')).metrics.find(({ name }) => name === 'TaskDuration').value
  const each = async (action) => {
    const start = await cpuTime()
    await page.evaluate(act, action)
    return (1000 * ((await cpuTime()) - start)) / action.steps
  }
  await each({ steps: 10 })
  const result = { open, step: await each({ steps: STEPS }), jump: await each({ steps: 10, jumps: true }) }
  await page.close()
  return result
}

const rows = [['Turn', 'Deltas', 'Opens in', 'A step', 'Against 2 KB', 'Home or End']]
for (const shape of Object.keys(shapes)) {
  let small
  for (const size of SIZES) {
    const turn = longTurn(shape, size)
    const url = write([turn])
    const rounds = []
    for (let round = 0; round < ROUNDS; round++) rounds.push(await measure(url, turn.chunks.length))
    const [open, step, jump] = ['open', 'step', 'jump'].map((key) => Math.min(...rounds.map((round) => round[key])))
    small ??= step
    const times = [
      `${open.toFixed(0)} ms`,
      `${step.toFixed(1)} ms`,
      `${(step / small).toFixed(2)}x`,
      `${jump.toFixed(1)} ms`,
    ]
    rows.push([`${shape}, ${size / 1000} KB`, String(turn.chunks.length), ...times])
  }
}
console.log(table(rows))
await browser.close()
