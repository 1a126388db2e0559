// Draws every contested cell as a dot: a panel for each size of delta, a row for each workload.
import { verdict } from './race.mjs'

const [LEFT, TOP, ROW, PANEL, GAP] = [104, 84, 28, 236, 24]
const [LEAST, MOST] = [1 / 8, 64]
const TICKS = [0.25, 1, 2, 8, 32]
const titles = { token: 'A token a delta', '16-token': '16 tokens a delta', whole: 'Whole' }
const colours = { won: '#0969da', lost: '#d1600a' }

const text = (x, y, words, attributes = '') => `<text x="${x}" y="${y}" ${attributes}>${words}</text>`
const middleOf = (row) => TOP + (row + 0.5) * ROW

function across(speedup) {
  const shown = Math.min(Math.max(speedup, LEAST), MOST)
  return ((PANEL * Math.log(shown / LEAST)) / Math.log(MOST / LEAST)).toFixed(1)
}

function panel(cells, size, workloads) {
  const bottom = TOP + workloads.length * ROW
  const axis = TICKS.flatMap((tick) => [
    `<path d="M${across(tick)} ${TOP}V${bottom}" stroke="${tick === 2 ? '#1f2328' : '#d1d9e0'}"/>`,
    text(across(tick), bottom + 16, `${tick}x`, 'text-anchor="middle"'),
  ])
  const dots = cells.flatMap((cell, index) => {
    const { result, speedup } = verdict(cell)
    // Spread a little up and down, so that equal dots do not hide each other.
    const y = middleOf(workloads.indexOf(cell.workload)) + (Math.floor(index / workloads.length) % 5) * 3 - 6
    const dot = `<circle cx="${across(speedup)}" cy="${y}" r="3" fill="${colours[result]}" opacity=".65"/>`
    return result === 'uncontested' ? [] : dot
  })
  const bands = workloads.map(
    (_, row) => `<rect y="${TOP + row * ROW + 2}" width="${PANEL}" height="${ROW - 4}" fill="#f6f8fa"/>`,
  )
  return [text(0, TOP - 8, titles[size], 'font-weight="600"'), ...bands, ...axis, ...dots]
}

/** The chart as SVG text. */
export function chart(cells) {
  const workloads = [...new Set(cells.map(({ workload }) => workload))]
  const sizes = Object.keys(titles)
  const [width, height] = [LEFT + sizes.length * (PANEL + GAP), TOP + workloads.length * ROW + 28]
  const title = 'How many times as fast as the fastest right peer'
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" font-family="sans-serif" font-size="12" fill="#1f2328">`,
    `<title>${title}</title>`,
    `<rect width="${width}" height="${height}" fill="#fff"/>`,
    text(LEFT, 24, title, 'font-size="16" font-weight="600"'),
    text(
      LEFT,
      44,
      'One dot for each format. Blue dots, right of the 2x line, are won. Dots off the scale sit at its edge.',
    ),
    ...workloads.map((name, row) => text(LEFT - 10, middleOf(row) + 4, name, 'text-anchor="end"')),
    ...sizes.flatMap((size, place) => [
      `<g transform="translate(${LEFT + place * (PANEL + GAP)})">`,
      ...panel(
        cells.filter((cell) => cell.size === size),
        size,
        workloads,
      ),
      '</g>',
    ]),
    '</svg>\n',
  ].join('\n')
}
