// Under the real xgrammar, each tag accepts the right turns that a real chat template renders, and rejects the wrong ones.
// Usage: node checks/request/templates.mjs SHARED
import { adjustRequest, resolveFormat } from 'unbraid'
import { readTemplates, renderJob } from '../round-trip/templates.mjs'
import { python } from '../tokens/python.mjs'
import { ANSWER_FORMAT, combinations, named, report, tool, xgrammar } from './common.mjs'

const QUESTION = { role: 'user', content: 'What now?' }
const THOUGHT = 'Let me see: 1 < 2.'
const STOP = {
  type: 'object',
  properties: { place: { type: 'string' }, nights: { type: 'integer' } },
  required: ['place'],
}
const TRIP = {
  unit: { type: 'string', enum: ['km', 'mi'] },
  fast: { type: 'boolean' },
  stops: { type: 'array', items: STOP },
}
const TOOLS = [
  tool('get_weather', { city: { type: 'string' }, days: { type: 'integer' } }, ['city']),
  tool('plan', TRIP, ['unit']),
  tool('now', {}, [], { additionalProperties: false }),
]
const WEATHER = ['get_weather', { city: 'Zürich <CH>\n"old" town', days: 3 }]
const PLAN = ['plan', { unit: 'km', fast: true, stops: [{ place: 'Bern', nights: 2 }, { place: 'Chur' }] }]

const mayCall = ({ choice }) => choice !== 'none' && choice !== 'format'
const mayCallAny = (each) => mayCall(each) && each.choice !== 'named'
const isFree = ({ choice }) => choice === 'auto' || choice === 'none'
const never = () => false

/** Each turn, and when it is allowed. */
const TURNS = {
  answer: { content: 'It is sunny.\n\nTake a hat.', allowed: isFree },
  'JSON answer': { content: '{"total": 3}', allowed: ({ choice }) => choice !== 'required' && choice !== 'named' },
  'wrong JSON answer': { content: '{"total": "three"}', allowed: isFree },
  call: { calls: [WEATHER], allowed: mayCall },
  'call after text': { content: 'Let me look.', calls: [WEATHER], allowed: ({ choice }) => choice === 'auto' },
  'nested call': { calls: [PLAN], allowed: mayCallAny },
  'call with no arguments': { calls: [['now', {}]], allowed: mayCallAny },
  'two calls': { calls: [WEATHER, PLAN], allowed: (each) => mayCallAny(each) && each.parallel },
  // With no marker, what names no tool is an ordinary answer.
  'wrong name': {
    calls: [['get_wether', WEATHER[1]]],
    allowed: (each) => isFree(each) && each.template.format === 'llama-3',
  },
  'wrong type': { calls: [['get_weather', { city: 'Bern', days: 'three' }]], allowed: never },
  'wrong nested type': { calls: [['plan', { unit: 'km', stops: [{ place: 'Bern', nights: 'two' }] }]], allowed: never },
  'wrong enum': { calls: [['plan', { unit: 'ft' }]], allowed: never },
  'missing key': { calls: [['get_weather', { days: 3 }]], allowed: never },
}

const CHOICES = {
  auto: {},
  none: { tool_choice: 'none' },
  required: { tool_choice: 'required' },
  named: { tool_choice: named('get_weather') },
  format: { tool_choice: 'none', response_format: ANSWER_FORMAT },
  'calls or format': { response_format: ANSWER_FORMAT },
}

function canRender({ maxCalls, contentBesideCalls, contentAfterCalls }, { content, calls = [] }) {
  return calls.length <= maxCalls && !(content && calls.length > 0 && (!contentBesideCalls || contentAfterCalls))
}

function messageOf(template, thinks, { content, calls = [] }) {
  const tool_calls = calls.map(([name, values], n) => ({
    id: template.callId(name, n),
    type: 'function',
    function: { name, arguments: JSON.stringify(values) },
  }))
  const reasoning_content = thinks ? THOUGHT : undefined
  return { role: 'assistant', content, reasoning_content, ...(calls.length > 0 && { tool_calls }) }
}

/** The prompt, and what the model would write after it, less the stop token. */
function split(template, asked, answered) {
  if (asked.error || answered.error) throw new Error(`${template.name}: ${asked.error ?? answered.error}`)
  const isCut = !answered.text.startsWith(asked.text)
  const prompt = isCut ? asked.text.slice(0, -template.unsaid.length) : asked.text
  const rest = answered.text.slice(prompt.length)
  const ends = resolveFormat(template).stops.map((stop) => rest.indexOf(stop))
  return { prompt, isCut, output: rest.slice(0, Math.min(...ends.filter((at) => at >= 0))) }
}

/** What is left for a grammar that the engine holds back until reasoning ends. */
function afterReasoning(format, output) {
  const closer = format.reasoning?.close.trim()
  const hasThought = format.messages ? output.includes(THOUGHT) : closer && output.includes(closer)
  return hasThought ? output.slice(output.indexOf(closer) + closer.length) : output
}

function renderTurns(templates) {
  const turns = combinations({ template: templates, thinks: [true, false], name: Object.keys(TURNS) }).filter(
    ({ template, name }) => canRender(template, TURNS[name]),
  )
  const jobs = turns.flatMap(({ template, thinks, name }) => {
    const variables = { tools: TOOLS, ...(thinks ? template.on : template.off) }
    return [
      renderJob(template, [QUESTION], { ...variables, add_generation_prompt: true }),
      renderJob(template, [QUESTION, messageOf(template, thinks, TURNS[name])], variables),
    ]
  })
  const texts = python('render.py', jobs)
  return turns.map((turn, n) => ({ ...turn, ...split(turn.template, texts[2 * n], texts[2 * n + 1]) }))
}

function tagFor({ template, thinks, choice, parallel, knows, held }, prompt) {
  const known = { prompt: { prompt }, model: { model: template.name }, template: { chatTemplate: template.source } }
  const request = {
    messages: [QUESTION],
    tools: TOOLS,
    parallel_tool_calls: parallel,
    chat_template_kwargs: thinks ? template.on : template.off,
    ...CHOICES[choice],
  }
  const options = { format: template.format, engineParsesReasoning: held, ...known[knows] }
  const sent = adjustRequest(request, options).request.response_format
  return sent.json_schema?.schema ?? sent
}

const templates = readTemplates(process.argv[2])
const rendered = renderTurns(templates)
const cases = combinations({
  template: templates,
  thinks: [true, false],
  choice: Object.keys(CHOICES),
  parallel: [true, false],
  knows: ['prompt', 'model', 'template', 'format'],
  held: [false, true],
}).flatMap((each) => {
  // Told only of a toggle that this model ignores, the tag itself keeps the model from thinking.
  if (each.template.name === 'Kimi-K2-Thinking' && !each.thinks && each.knows === 'format') return []
  const turns = rendered.filter(({ template, thinks }) => template === each.template && thinks === each.thinks)
  // Where history lacks the end of the generation prompt, only the shortened prompt describes the turn.
  const fitting = turns.filter(
    (turn) => turn.prompt === turns.at(-1).prompt && (!turn.isCut || each.knows === 'prompt'),
  )
  return fitting.length > 0 ? [{ ...each, turns: fitting, tag: tagFor(each, fitting[0].prompt) }] : []
})

/** A bare schema governs the answer alone: the markup round it is not written. */
function textOf({ template, held, tag }, { name, output }) {
  if (tag.type !== 'structural_tag') return TURNS[name].calls ? output : TURNS[name].content
  return held ? afterReasoning(resolveFormat(template), output) : output
}

const jobs = cases.map((each) => ({ tag: each.tag, texts: each.turns.map((turn) => textOf(each, turn)) }))
const distinct = [...new Set(jobs.map((job) => JSON.stringify(job)))]
const verdicts = new Map(xgrammar(distinct.map((job) => JSON.parse(job))).map((verdict, n) => [distinct[n], verdict]))
const results = cases.flatMap(({ template, turns, tag: _, ...setting }, n) => {
  const { accepted, error } = verdicts.get(JSON.stringify(jobs[n]))
  return turns.map(({ name }, at) => {
    const isRight = !error && accepted[at] === TURNS[name].allowed({ template, ...setting })
    const fault = { name, ...setting, error, accepted: accepted?.[at], text: jobs[n].texts[at] }
    return { group: template.name, fault: isRight ? undefined : fault }
  })
})
report(results, 'turns judged rightly')
