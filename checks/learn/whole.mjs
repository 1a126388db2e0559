// A learned format has all that a built-in one has: it passes the scenarios and the fuzzer, and its grammar holds.
// Usage: node checks/learn/whole.mjs SHARED
import fc from 'fast-check'
import * as api from 'unbraid'
import { checkFormat } from 'unbraid/replay'
import { learnFormat } from 'unbraid/tokens'
import { anyOutput } from '../../test/parser/properties.mjs'
import { report, xgrammar } from '../request/common.mjs'
import { firstFailure, readCorpus } from './corpus.mjs'

const LEAST_FORMATS = 30
const FUZZ_INPUTS = 300

const learned = new Map()
for (const template of readCorpus(process.argv[2])) {
  const format = learnFormat(template.source, { ...template.tokens, builtIn: false })
  if (!format?.call || firstFailure(format, template.cases)) continue
  const markup = JSON.stringify([format.section, format.call, format.content, format.messages]).replaceAll('\\n', '')
  if (!learned.has(markup)) learned.set(markup, { ...template, format })
}
console.log(`${learned.size} learned formats that spell calls or answers in different ways`)
if (learned.size < LEAST_FORMATS) process.exitCode = 1

const results = []
for (const { file, format } of learned.values()) {
  if (process.env.ALL) console.log(file)
  const failure = await checkFormat(format).catch((error) => error.message.slice(0, 600))
  results.push({ group: 'scenarios', fault: failure && { file, failure } })
  const { failed, counterexample, errorInstance } = fc.check(anyOutput(api, format), { seed: 1, numRuns: FUZZ_INPUTS })
  results.push({ group: 'fuzzer', fault: failed && { file, text: counterexample[0], failure: errorInstance.message } })
}

// Each turn is allowed, and a call to a tool that was not declared is not.
const jobs = [...learned.values()].flatMap(({ file, format, cases }) =>
  cases.map(({ id, tools, prompt, text, kwargs, expect }) => {
    const [call] = expect.toolCalls
    const tool_choice = call && expect.content === '' ? 'required' : 'auto'
    const request = { messages: [{ role: 'user', content: 'Well?' }], tools, tool_choice, chat_template_kwargs: kwargs }
    const tag = api.adjustRequest(request, { format, prompt }).request.response_format
    const wrong = tool_choice === 'required' ? [text.replaceAll(call.name, 'undeclared')] : []
    return { file, id, tag, texts: [text, ...wrong] }
  }),
)
const verdicts = xgrammar(jobs)
for (const { file } of learned.values()) {
  const faults = jobs.flatMap(({ id, texts, ...job }, at) => {
    const { accepted: [right, wrong] = [], error } = verdicts[at]
    return job.file !== file || (right && !wrong) ? [] : { id, error, right, wrong, text: texts[0] }
  })
  results.push({ group: 'xgrammar', fault: faults[0] })
}
//DBG
if (process.env.ALL)
  for (const { group, fault } of results) if (fault) console.log(group, JSON.stringify(fault).slice(0, 480))
report(results, 'formats pass')
