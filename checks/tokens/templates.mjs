// Renders varied conversations in every template of SHARED/models with us and with Python's transformers.
// Usage: node checks/tokens/templates.mjs SHARED [PATTERN]
import { isDeepStrictEqual } from 'node:util'
import { ChatTemplate } from '../../dist/src/tokens/chat-template.js'
import { dumps } from '../../dist/src/tokens/jinja/json.js'
import { lift } from '../../dist/src/tokens/jinja/values.js'
import { conversationsFor } from './conversations.mjs'
import { readModels } from './models.mjs'
import { difference, python } from './python.mjs'

const { templates, tools } = readModels(process.argv[2], process.argv[3])

const attempt = (render) => {
  try {
    return { text: render() }
  } catch (error) {
    if (error.name !== 'PromptError') throw error
    return { error: error.message }
  }
}

/** What an engine hands to transformers: the request as it is, with each call's arguments parsed. */
function plainJob({ path, tokens }, { messages, chat_template_kwargs, ...rest }) {
  const add_generation_prompt = !rest.continue_final_message
  return { path, messages, variables: { ...tokens, add_generation_prompt, ...rest, ...chat_template_kwargs } }
}

/** The conversation as we respell it for the template. */
function respelledJob(template, compiled, request) {
  const { messages } = compiled.variablesFor({ ...request, continue_final_message: false })
  return { ...plainJob(template, request), messages: undefined, json: dumps(lift(messages)), mutatesLists: true }
}

const count = (text, pattern) => text.split(pattern).length

/** Why docs/tokens.md lets our prompt differ from the one that transformers makes of the request as it is. */
function reasonFor({ request, ours, plain, hasOwnKey }) {
  if (plain.error) return 'transformers refuses the request as it is'
  // Each text of the conversations has a word of its own, such as Thought1.
  const words = JSON.stringify(request.messages).match(/(?:Thought|Value|Result|Text)\d/g) ?? []
  const gained = words.filter((word) => ours.text.includes(word) && !plain.text.includes(word))
  const lost = words.filter((word) => !ours.text.includes(word) && plain.text.includes(word))
  if (gained.some((word) => word.startsWith('Value')) && lost.every((word) => word.startsWith('Text')))
    return 'transformers loses a call'
  if (lost.length > 0) return undefined
  if (request.tools?.some(({ function: { name } }) => count(ours.text, name) > 1 && count(plain.text, name) === 1))
    return 'transformers loses the tools'
  if (gained.length > 0) return `transformers loses ${gained[0].startsWith('Thought') ? 'reasoning' : 'a message'}`
  if (count(plain.text, /None|null/) > count(ours.text, /None|null/)) return 'transformers prints null content'
  if (count(plain.text, /\{'\w+': /) > count(ours.text, /\{'\w+': /)) return 'transformers prints a Python dict'
  if (hasOwnKey) return 'reasoning has a key of its own'
  if (request.messages.some(({ content }) => Array.isArray(content))) return 'text parts are joined'
  return request.messages.some(({ role }) => role === 'developer') ? 'there is no developer role' : undefined
}

/** Refusals of Python's that docs/tokens.md says we do without. */
const FORGIVEN =
  /^UndefinedError|missing required 'parameters'|'NoneType' object is not iterable|'NoneType' has no len|is not JSON serializable|No filter named 'from_?json'/

function judge(trial) {
  const { ours, plain, respelled } = trial
  if (ours.error)
    return plain.error && respelled.error
      ? { outcome: 'refused by both' }
      : { fault: difference(ours, respelled.error ? plain : respelled) }
  if (isDeepStrictEqual(ours, plain)) return { outcome: 'equal' }
  if (respelled.error && FORGIVEN.test(respelled.error)) return { outcome: 'only we render it' }
  if (respelled.text !== ours.text) return { fault: difference(ours, respelled) }
  const reason = reasonFor(trial)
  return reason
    ? { outcome: `equal once respelled, since ${reason}` }
    : { fault: `needlessly respelled. ${difference(ours, plain)}` }
}

const trials = templates.flatMap((template) => {
  const compiled = new ChatTemplate(template.source, template.tokens, template.file)
  return Object.entries(conversationsFor(template, tools)).map(([name, request]) => {
    const render = () => attempt(() => compiled.render(compiled.variablesFor(request)))
    const jobs = [plainJob(template, request), respelledJob(template, compiled, request)]
    return { template, name, request, render, jobs }
  })
})

// Some templates print the time, so both sides are given the same.
const NOW = '2026-03-07T09:05:01'
globalThis.Date = class extends Date {
  constructor(...given) {
    super(...(given.length > 0 ? given : [NOW]))
  }
}
const oracle = python(
  'render.py',
  trials.flatMap(({ jobs }) => jobs.map((job) => ({ ...job, now: NOW }))),
)

const outcomes = new Map()
const rendered = new Set()
for (const [at, { template, name, request, render, jobs }] of trials.entries()) {
  const ours = render()
  const { outcome = 'FAULTS', fault } = judge({
    request,
    ours,
    hasOwnKey: /"(?!reasoning_content)\w+": "[^"]*Thought\d/.test(jobs[1].json),
    plain: oracle[2 * at],
    respelled: oracle[2 * at + 1],
  })
  outcomes.set(outcome, [...(outcomes.get(outcome) ?? []), template.file])
  if (name === 'question' && ours.text) rendered.add(template)
  if (fault) console.log(`${template.file}, ${name}: ${fault}`)
  else if (process.env.VERBOSE && outcome !== 'equal')
    console.log(`${template.file}, ${name}: ${outcome} ${ours.error ?? oracle[2 * at + 1].error ?? ''}`)
}
console.log(`${rendered.size} of ${templates.length} templates render. Of ${trials.length} prompts:`)
for (const [outcome, files] of [...outcomes].sort(([, a], [, b]) => b.length - a.length))
  console.log(`${String(files.length).padStart(6)} in ${String(new Set(files).size).padStart(3)} templates: ${outcome}`)
if (outcomes.has('FAULTS') || rendered.size < templates.length) process.exitCode = 1
