// Formats that are learned from real chat templates read the turns that Python rendered with them.
// Usage: node checks/learn/run.mjs SHARED [SEED]
import { detectFormat } from 'unbraid'
import { explainTemplate } from 'unbraid/tokens'
import { firstFailure, readCorpus } from './corpus.mjs'
import { renamed } from './rename.mjs'

const [shared, seed = 1] = process.argv.slice(2)
const corpus = readCorpus(shared)

/** Prints what falls short, and fails unless the counts are within their bounds. */
function judge(title, templates, find, { leastRight = 0, mostWrong = templates.length }) {
  const counts = { right: 0, wrong: 0, none: 0 }
  const times = []
  console.log(`\n${title}`)
  for (const template of templates) {
    const start = process.cpuUsage()
    const { format, reason } = find(template)
    const { user, system } = process.cpuUsage(start)
    times.push((user + system) / 1000)
    const failure = format && firstFailure(format, template.cases)
    counts[format ? (failure ? 'wrong' : 'right') : 'none']++
    if (failure) console.log(`  wrong, as ${format.id}: ${failure.slice(0, 300)}`)
    else if (!format && reason) console.log(`  none for ${template.file}: ${reason.slice(0, 200)}`)
  }
  const median = times.sort((a, b) => a - b)[times.length >> 1].toFixed(0)
  const passes = counts.right >= leastRight && counts.wrong <= mostWrong
  console.log(`${passes ? 'ok' : 'FAILED'}: ${JSON.stringify(counts)}, in a median of ${median} ms of CPU time`)
  if (!passes) process.exitCode = 1
}

judge('From the template alone', corpus, ({ source, tokens }) => explainTemplate(source, tokens), {
  leastRight: corpus.length - 6,
  mostWrong: 2,
})
judge(
  `With no built-in format, and markers renamed by the seed ${seed}`,
  corpus.map((template) => renamed(template, seed)),
  ({ source, tokens }) => explainTemplate(source, { ...tokens, builtIn: false }),
  { leastRight: 0.9 * corpus.length },
)
judge(
  'By detectFormat, which renders nothing',
  corpus,
  ({ source }) => ({ format: detectFormat({ chatTemplate: source }) }),
  {
    leastRight: corpus.length / 2,
    mostWrong: 0,
  },
)
