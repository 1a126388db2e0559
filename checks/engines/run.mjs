/** Runs the matrix on real engines, directly and through `unbraid serve`. See README.md, or --help. */
import { mkdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { Command } from 'commander'
import { forms } from './apis.mjs'
import { cases } from './cases.mjs'
import { down, holderOf, up, visit } from './namespaces.mjs'
import { LAB } from './paths.mjs'
import { setups } from './setups.mjs'
import { LEGEND, tally } from './table.mjs'

const program = new Command('node checks/engines/run.mjs')
const seconds = (since) => `${Math.round((Date.now() - since) / 1000)} s`
const words = (text) => text.split(' ')
const commas = (text) => text.split(',')

/** The names that the patterns pick. A whole name picks itself, and anything else is a regular expression. */
function pick(names, patterns) {
  const picked = patterns.flatMap((pattern) => {
    const found = names.includes(pattern) ? [pattern] : names.filter((name) => new RegExp(pattern).test(name))
    if (found.length === 0)
      program.error(`Nothing is called ${pattern}. Choose from: ${names.join(', ')}`, { exitCode: 2 })
    return found
  })
  return [...new Set(picked)]
}
const pickSetups = (patterns) => pick(Object.keys(setups), patterns)

const script = (file, name, options) => [
  process.execPath,
  join(import.meta.dirname, file),
  name,
  JSON.stringify(options),
]

async function runSetup(name, options) {
  const began = Date.now()
  const out = join(LAB, 'results', `${name}.json`)
  mkdirSync(join(LAB, 'results'), { recursive: true })
  rmSync(out, { force: true })
  console.log(`\n${name}`)
  try {
    if (await visit(name, script('matrix.mjs', name, { ...options, out }))) throw new Error('The matrix broke off.')
    const { line, passed } = tally(JSON.parse(readFileSync(out, 'utf8')))
    return { line: `${name.padEnd(24)}${seconds(began).padStart(6)}  ${line}`, passed }
  } catch (error) {
    return { line: `${name.padEnd(24)}${error.message}`, passed: false }
  }
}

program
  .command('check [setups...]', { isDefault: true })
  .description('run the matrix on these setups, or else on the short set')
  .option('--all', 'on every setup')
  .option('-e, --engines <names>', 'only the setups of these engines', commas)
  .option('-c, --cases <patterns>', 'only these cases', commas, [''])
  .option('-f, --forms <patterns>', 'only these forms, such as chat or messages-stream', commas, [''])
  .option('--why', 'also say why the engine alone fails')
  .option('-v, --verbose', 'print each script, request, prompt, grammar and reply')
  .option('--flags <flags>', 'for unbraid serve, to try a cure', words)
  .action(async (patterns, { all, engines, ...options }) => {
    const shortSet = Object.keys(setups).filter((name) => all || setups[name].ci)
    const picked = patterns.length > 0 ? pickSetups(patterns) : shortSet
    const names = picked.filter((name) => engines?.includes(setups[name].engine) ?? true)
    if (names.length === 0) program.error(`No such setup runs ${engines}.`, { exitCode: 2 })
    options.cases = pick(Object.keys(cases), options.cases)
    options.forms = pick(
      forms.map(({ name }) => name),
      options.forms,
    )
    console.log(LEGEND)
    const outcomes = []
    for (const name of names) outcomes.push(await runSetup(name, options))
    console.log(`\n${outcomes.map(({ line }) => line).join('\n')}`)
    process.exitCode = outcomes.every(({ passed }) => passed) ? 0 : 1
  })

program
  .command('list')
  .description('list the setups, and say which are up')
  .action(() => {
    for (const [name, { ci, model, flags }] of Object.entries(setups))
      console.log(name.padEnd(24), ci ? 'ci' : '  ', holderOf(name) ? 'up' : '  ', model, ...flags)
  })

program
  .command('up <setups...>')
  .description('start setups, and keep them up for other commands')
  .action(async (patterns) => {
    for (const name of pickSetups(patterns)) {
      const began = Date.now()
      await up(name)
      console.log(`${name} is up after ${seconds(began)}`)
    }
  })

program
  .command('down <setups...>')
  .description('stop setups')
  .action((patterns) => pickSetups(patterns).forEach(down))

program
  .command('send <setup> <route> [body]')
  .description('send one request through a new proxy; the body gets the model, if it names none')
  .option('--direct', 'straight to the engine')
  .option('--script <json>', 'a list of whole outputs, of which the model says the first that is allowed', JSON.parse)
  .option('--flags <flags>', 'for unbraid serve', words)
  .action(async (pattern, route, body, options) => {
    const [name] = pickSetups([pattern])
    process.exitCode = await visit(name, script('send.mjs', name, { route, body, ...options }))
  })

program
  .command('exec <setup> <command...>')
  .description("run a command, given after --, on a setup's network, where the engine is at 127.0.0.1:8000")
  .action(async (pattern, command) => {
    process.exitCode = await visit(pickSetups([pattern])[0], command)
  })

await program.parseAsync().catch((error) => program.error(error.message))
