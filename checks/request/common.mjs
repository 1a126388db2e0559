import { execFileSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { writeJson } from 'unbraid'

/** Runs a script of this folder on JSON, under the Python of one environment in .cache/. */
export function run(environment, script, input, ...args) {
  const path = fileURLToPath(new URL(script, import.meta.url))
  const options = { input: writeJson(input), maxBuffer: 2 ** 30, stdio: ['pipe', 'pipe', 'inherit'] }
  return JSON.parse(execFileSync(`.cache/${environment}/bin/python`, [path, ...args], options))
}

export const xgrammar = (jobs, seed) => run('xgrammar', 'grammars.py', { jobs, seed })

export const tool = (name, properties, required = [], more = {}) => ({
  type: 'function',
  function: { name, description: `Runs ${name}.`, parameters: { type: 'object', properties, required, ...more } },
})

export const named = (name) => ({ type: 'function', function: { name } })

export const ANSWER_SCHEMA = { type: 'object', properties: { total: { type: 'integer' } }, required: ['total'] }
export const ANSWER_FORMAT = { type: 'json_schema', json_schema: { name: 'sum', schema: ANSWER_SCHEMA } }

/** Every combination of the values under each key. */
export function combinations(axes) {
  return Object.entries(axes).reduce(
    (all, [key, values]) => all.flatMap((each) => values.map((value) => ({ ...each, [key]: value }))),
    [{}],
  )
}

/** Prints a line for each group with its shortest faults, and fails if there are any. */
export function report(results, noun) {
  for (const group of new Set(results.map((result) => result.group))) {
    const own = results.filter((result) => result.group === group)
    const faults = own.flatMap(({ fault }) => (fault ? writeJson(fault) : []))
    console.log(`${group}: ${own.length - faults.length} of ${own.length} ${noun}`)
    for (const fault of faults.sort((a, b) => a.length - b.length).slice(0, 2)) console.log(`  ${fault}`)
  }
  const passed = results.filter(({ fault }) => !fault).length
  console.log(`In all: ${passed} of ${results.length} ${noun}`)
  if (passed === 0 || passed < results.length) process.exitCode = 1
}
