// A learned format has all that a built-in one has: it passes the scenarios, the fuzzer and the slips, and its grammar holds.
// Usage: node checks/learn/whole.mjs SHARED
import fc from 'fast-check'
import * as api from 'unbraid'
import { checkFormat } from 'unbraid/replay'
import { learnFormat } from 'unbraid/tokens'
import { anyOutput } from '../../test/parser/properties.mjs'
import { cleanCalls, SLIPS, trySlip } from '../../test/parser/slips.mjs'
import { xgrammar } from '../request/common.mjs'
import { firstFailure, readCorpus } from './corpus.mjs'

/** A few templates write turns that a grammar is right to refuse, such as a section that they forget to close. */
const LEAST_FORMATS = 50
const FUZZ_INPUTS = 300

const learned = new Map()
for (const template of readCorpus(process.argv[2])) {
  const format = learnFormat(template.source, { ...template.tokens, builtIn: false })
  if (!format?.call || firstFailure(format, template.cases)) continue
  const markup = JSON.stringify([format.section, format.call, format.content, format.messages]).replaceAll('\\n', '')
  if (!learned.has(markup)) learned.set(markup, { ...template, format })
}

const faults = []
for (const { file, format } of learned.values()) {
  const failure = await checkFormat(format).catch((error) => error.message.slice(0, 600))
  if (failure) faults.push({ file, check: 'scenarios', failure })
  const { failed, counterexample, errorInstance } = fc.check(anyOutput(api, format), { seed: 1, numRuns: FUZZ_INPUTS })
  if (failed) faults.push({ file, check: 'fuzzer', text: counterexample[0], failure: errorInstance.message })
  const [calls] = fc.sample(cleanCalls, { seed: 1, numRuns: 1 })
  const [slip] = Object.keys(SLIPS).flatMap((kind) => trySlip(api, format, kind, calls, 3).misread)
  if (slip) faults.push({ file, check: 'slips', ...slip })
}

// Each turn is allowed, and a call to a tool that was not declared is not.
const jobs = [...learned.values()].flatMap(({ file, format, cases }) =>
  cases.map(({ tools, prompt, text, kwargs, expect }) => {
    const [call] = expect.toolCalls
    const tool_choice = call && expect.content === '' ? 'required' : 'auto'
    const request = { messages: [{ role: 'user', content: 'Well?' }], tools, tool_choice, chat_template_kwargs: kwargs }
    const tag = api.adjustRequest(request, { format, prompt }).request.response_format
    const wrong = tool_choice === 'required' ? [text.replaceAll(call.name, 'undeclared')] : []
    return { file, tag, texts: [text, ...wrong] }
  }),
)
for (const [at, { accepted: [right, wrong] = [], error }] of xgrammar(jobs).entries()) {
  const { file, texts } = jobs[at]
  if (!right || wrong) faults.push({ file, check: 'xgrammar', error, text: texts[right ? 1 : 0] })
}

const failing = new Map(faults.map((fault) => [fault.file, fault]))
for (const fault of failing.values()) console.log(`  ${JSON.stringify(fault).slice(0, 400)}`)
const passed = learned.size - failing.size
console.log(
  `${passed} of ${learned.size} learned formats, each spelled differently, pass the scenarios, the fuzzer, the slips and xgrammar`,
)
if (passed < LEAST_FORMATS) process.exitCode = 1
