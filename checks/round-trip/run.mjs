// Renders random assistant turns with each real template under Python, parses them, and compares with what went in.
// Usage: node checks/round-trip/run.mjs SHARED [SEED] [TURNS]
import { isDeepStrictEqual } from 'node:util'
import { collect, createParser } from 'unbraid'
import { python } from '../tokens/python.mjs'
import { readTemplates, renderJob } from './templates.mjs'
import { markersIn, randomTurns } from './turns.mjs'

const [shared, seed = 1, count = 300] = process.argv.slice(2)
const QUESTION = { role: 'user', content: 'Is <think> a tag?' }

/** The conversation before the turn, and with it. */
function jobsFor({ template, message, tools }) {
  const variables = { tools, ...(message.reasoning_content ? template.on : template.off) }
  return [
    renderJob(template, [QUESTION], { ...variables, add_generation_prompt: true }),
    renderJob(template, [QUESTION, message], variables),
  ]
}

/** The turn's prompt, and the text that the template writes after it. */
function splitTurn(template, asked, answered) {
  if (asked.error || answered.error) throw new Error(`${template.name}: ${asked.error ?? answered.error}`)
  const lacksTail = !answered.text.startsWith(asked.text) && asked.text.endsWith(template.unsaid)
  const prompt = lacksTail ? asked.text.slice(0, -template.unsaid.length) : asked.text
  if (!answered.text.startsWith(prompt)) throw new Error(`${template.name}: a turn does not go on from its prompt`)
  return { prompt, output: answered.text.slice(prompt.length) }
}

/** Renders the turns of all templates in one run of Python. */
function renderAll(turnsOf) {
  const cases = templates.flatMap((template) => turnsOf(template).map((turn) => ({ template, ...turn })))
  const texts = python('render.py', cases.flatMap(jobsFor))
  return cases.map((each, n) => ({ ...each, ...splitTurn(each.template, texts[2 * n], texts[2 * n + 1]) }))
}

/** Arguments as data, with each number as its text. */
function exactly(json) {
  try {
    return JSON.parse(
      json.replace(/"(?:[^"\\]|\\.)*"|(-?\d[\d.e+-]*)/g, (all, number) => (number ? `{"#":"${all}"}` : all)),
    )
  } catch {
    return `not JSON: ${json}`
  }
}

/** The turn less what the template trims, and less framing: newlines round reasoning, before the answer and at calls. */
function expected({ template, message }) {
  const calls = message.tool_calls ?? []
  const written = (field, text = '') => {
    const trimmed = template.trims.includes(field) || (template.trimsBesideCalls && calls.length > 0)
    return (trimmed ? text.trim() : text).replace(/^\n+/, '')
  }
  const content = written('content', message.content)
  const touchesCalls = calls.length > 0 && !template.contentAfterCalls
  return {
    reasoning: written('reasoning', message.reasoning_content).replace(/\n+$/, ''),
    content: touchesCalls ? content.replace(/\n+$/, '') : content,
    calls: calls.map((call) => [call.function.name, exactly(call.function.arguments)]),
    finishReason: calls.length > 0 ? 'tool_calls' : 'stop',
    diagnostics: [],
  }
}

function parsed({ template, tools, prompt }, deltas) {
  const parser = createParser({ format: template.format, tools, prompt })
  const { reasoning, content, toolCalls, finishReason, diagnostics } = collect([
    ...deltas.flatMap((delta) => parser.push(delta)),
    ...parser.end(),
  ])
  const calls = toolCalls.map((call) => [call.name, exactly(call.arguments)])
  // The random prose has `f(x=1)`, which rightly looks like a call.
  return {
    reasoning,
    content,
    calls,
    finishReason,
    diagnostics: diagnostics.filter(({ code }) => code !== 'call-as-text'),
  }
}

function faultIn(turn) {
  const want = expected(turn)
  for (const [how, deltas] of Object.entries({ whole: [turn.output], 'by character': turn.output.split('') })) {
    const got = parsed(turn, deltas)
    const field = Object.keys(want).find((key) => !isDeepStrictEqual(got[key], want[key]))
    if (field) return { output: turn.output, how, field, want: want[field], got: got[field] }
  }
}

const templates = readTemplates(shared)
const samples = renderAll((template) => randomTurns(template, ['<b>'], 20, 0))
const turns = renderAll((template) => {
  const written = samples.filter((sample) => sample.template === template).map((sample) => sample.output)
  const markers = markersIn([template.source, ...written, template.tokens.eos_token].join('\n'))
  return randomTurns(template, markers, Number(count), Number(seed))
})

for (const template of templates) {
  const own = turns.filter((turn) => turn.template === template)
  const faults = own.map(faultIn).filter(Boolean)
  console.log(`${template.name}: ${own.length - faults.length} of ${own.length} turns came back`)
  const shortest = faults.sort((a, b) => a.output.length - b.output.length).slice(0, 3)
  for (const fault of shortest) console.log(`  ${JSON.stringify(fault)}`)
  if (faults.length > 0) process.exitCode = 1
}
