/** The assertions, which are the same for an engine alone and for unbraid before it. */
import { isDeepStrictEqual } from 'node:util'
import { QUESTION, THOUGHT } from './cases.mjs'

const quote = (value) => JSON.stringify(value)
const tailOf = (prompt) => `the prompt ends ${quote(prompt.slice(-60))}`

function parsed(text) {
  try {
    return JSON.parse(text)
  } catch {
    return text
  }
}

/** Each check gives what is wrong, or nothing. */
const promptChecks = {
  tools({ tools = [], choice }, { prompt }) {
    // An engine may well show the model only the tools that it is allowed to call.
    const callable = tools.filter(({ name }) => choice !== 'none' && (choice?.name ?? name) === name)
    const missing = callable.filter(({ name, description }) => !prompt.includes(description ?? name))
    return missing.length > 0 && 'the tools are not in the prompt'
  },
  history({ prompt: texts = [] }, { prompt }) {
    const missing = texts.filter((text) => !prompt.includes(text))
    return missing.length > 0 && `the prompt lacks ${missing.map(quote).join(', ')}`
  },
  switch({ thinking, prefill }, { prompt }, family) {
    const isOn = family.thinks.test(prompt)
    return !prefill && isOn === (thinking === 'off') && `thinking is ${isOn ? 'on' : 'off'}: ${tailOf(prompt)}`
  },
  prefill({ prefill }, { prompt }, family) {
    if (!prefill) return
    return !(prompt.endsWith(prefill) && family.answering.test(prompt.slice(0, -prefill.length))) && tailOf(prompt)
  },
  grammar: (it, { grammar }) => it.grammar && !grammar && 'none reached the model',
}

const replyChecks = {
  leak(_, { reasoning, text }, { markers, controls }) {
    const leaked = [...markers, ...controls].find((marker) => (reasoning + text).includes(marker))
    return leaked && `${leaked} reached the client`
  },
  calls({ right, expect = right }, reply) {
    const calls = reply.calls.map(({ name, json }) => ({ name, args: parsed(json) }))
    const shown = calls.map(({ name, args }) => `${name}(${quote(args)})`).join(', ')
    return !isDeepStrictEqual(calls, expect.calls ?? []) && `got ${shown || 'none'}`
  },
  text({ choice, wrong, right, expect = right }, { text }, family) {
    if (choice === 'none' && family.oneCallATurn && text === '') return
    if (choice === 'required' && text.trim() === wrong.text) return
    return !isDeepStrictEqual(parsed(text.trim()), parsed(expect.text?.trim() ?? '')) && `got ${quote(text)}`
  },
  reasoning({ thinking, prefill }, { reasoning }, family) {
    const withoutThinking = family.alwaysThinks && !prefill ? ['', THOUGHT] : ['']
    const allowed = thinking === 'off' || prefill ? withoutThinking : [THOUGHT]
    return !allowed.includes(reasoning.trim()) && `got ${quote(reasoning)}`
  },
  finish({ choice }, { calls, finish }) {
    // OpenAI's own API ends a named call with `stop`.
    const allowed = calls.length === 0 ? ['stop'] : ['tool_calls', ...(choice?.name ? ['stop'] : [])]
    return !allowed.includes(finish) && `got ${finish}`
  },
}

/** The faults of one exchange, as { check, problem }. `seen` is every generation that it caused, probes included. */
export function judge(it, family, { reply, error, seen }) {
  if (error) return [{ check: 'error', problem: error }]
  const turns = seen.filter(({ prompt }) => prompt.includes(QUESTION))
  if (turns.length === 0) return [{ check: 'prompt', problem: 'the question never reached the model' }]
  // Ollama thinks in one generation, and writes JSON in a second.
  const turn = { prompt: turns[0].prompt, grammar: turns.at(-1).grammar }
  const run = (checks, subject) =>
    Object.entries(checks).map(([check, find]) => ({ check, problem: find(it, subject, family) }))
  return [...run(promptChecks, turn), ...run(replyChecks, reply)].filter(({ problem }) => problem)
}

/**
 * `ok`; `warned` if the setup declares each fault, the warning was given and the engine alone does no better;
 * `worse` if the engine alone passes; else `fails`. The faults that count come with it.
 */
export function verdict(name, setup, direct, through) {
  if (through.faults.length === 0) return { verdict: 'ok', faults: [] }
  if (direct?.faults.length === 0) return { verdict: 'worse', faults: through.faults }
  const faults = through.faults.flatMap((fault) => {
    const limit = setup.cannot.find(({ cases, checks }) => cases.test(name) && checks.includes(fault.check))
    if (!limit) return [fault]
    if (limit.refusal) return limit.refusal.test(fault.problem) ? [] : [fault]
    if (through.warnings.includes(limit.warning)) return []
    return [{ ...fault, problem: `${fault.problem}, with no ${limit.warning} warning` }]
  })
  return { verdict: faults.length > 0 ? 'fails' : 'warned', faults }
}
