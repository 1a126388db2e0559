/** The figures as Markdown: a table for each job, in which unbraid stands beside the rivals that get the same input. */
const JOBS = { chat: 'A short chat', agent: "An agent's 2 MB request" }
const INPUTS = { text: 'From text', ids: 'From token ids' }
const MEASURES = {
  token: 'CPU µs a token',
  request: 'CPU ms a request',
  firstToken: 'Added ms to the first token',
  delay: 'p99 delay, ms',
  memory: 'KB a stream',
}

const line = (cells) => `| ${cells.join(' | ')} |`
const cells = (textOf) => Object.keys(MEASURES).map(textOf)

/** Memory can shrink while streams open, if a heap gives back more than they take. */
function figure(value) {
  if (value === undefined) return 'n/a'
  return value > 0 ? value.toLocaleString('en', { maximumSignificantDigits: value < 100 ? 2 : 3 }) : 'lost in noise'
}

function rowsOf(gateways, job, input) {
  const rows = gateways.map(({ title, does, figures }) =>
    line([title, does, ...cells((measure) => (figures[job] ? figure(figures[job][measure]) : 'failed'))]),
  )
  const isOurs = ({ name }) => name.startsWith('unbraid')
  const ours = gateways.find(isOurs)?.figures[job]
  const rivals = gateways
    .filter((each) => !isOurs(each) && !each.isBaseline)
    .flatMap(({ figures }) => figures[job] ?? [])
  if (!ours || rivals.length === 0) return rows
  const shares = cells((measure) => {
    const best = Math.min(...rivals.map((rival) => rival[measure]).filter((value) => value > 0))
    return ours[measure] > 0 && best < Infinity ? `**${figure(ours[measure] / best)}x**` : 'n/a'
  })
  return [...rows, line([`**${INPUTS[input]}: unbraid's cost against the best rival's**`, '', ...shares])]
}

export function report(gateways, jobs) {
  const tableOf = (job) => [
    line([JOBS[job], 'It', ...Object.values(MEASURES)]),
    line(['---', '---', ...cells(() => '---:')]),
    ...Object.keys(INPUTS).flatMap((input) =>
      rowsOf(
        gateways.filter(({ from }) => from === input),
        job,
        input,
      ),
    ),
  ]
  return jobs.map((job) => tableOf(job).join('\n')).join('\n\n')
}
