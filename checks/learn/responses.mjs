// A format that is read from a response template agrees with transformers, which reads by that template itself.
import { readFileSync } from 'node:fs'
import { isDeepStrictEqual } from 'node:util'
import { parse, renderTurn } from 'unbraid'
import { explainResponseTemplate } from 'unbraid/tokens'
import { report, tool } from '../request/common.mjs'
import { python } from '../tokens/python.mjs'

const SCRIPT = '../learn/responses.py'
const tools = [tool('tide', { port: { type: 'string' }, days: { type: ['integer', 'array'] } }), tool('now', {})]
const TURN = {
  reasoning: 'Is 1 < 2?',
  content: 'Let me see.',
  toolCalls: [
    { name: 'tide', arguments: { port: 'St "Malo"', days: [1, 2] } },
    { name: 'now', arguments: {} },
  ],
}

// The templates of the unit tests, with their texts, and those that transformers ships.
const given = [...JSON.parse(readFileSync('test/tokens/response-templates.json', 'utf8')), ...python(SCRIPT, null)]
const jobs = given.flatMap(({ name, template, text }) => {
  const { format, reason } = explainResponseTemplate(template, { builtIn: false })
  if (!format) throw new Error(`${name} has no format, because ${reason}`)
  const [prompt] = [template.start_anchor].flat()
  return [text ?? [], renderTurn(format, TURN) + format.stops[0]]
    .flat()
    .map((text) => ({ name, template, format, prompt, text }))
})
// Some releases of transformers lack a reader that later ones have.
const readings = python(
  SCRIPT,
  jobs.map(({ template, prompt, text }) => ({ template, prompt, text, tools })),
)
const results = jobs.flatMap(({ name, format, prompt, text }, at) => {
  if (readings[at] === null) return []
  const { reasoning, content, toolCalls } = parse(text, { format, prompt, tools })
  const ours = [
    reasoning,
    content,
    toolCalls.map(({ name, arguments: json }) => ({ name, arguments: JSON.parse(json) })),
  ]
  return { group: name, fault: !isDeepStrictEqual(ours, readings[at]) && { text, ours, theirs: readings[at] } }
})
report(results, 'turns read as transformers reads them')
