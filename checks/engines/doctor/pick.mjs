import { parseArgs } from 'node:util'

/** Reads a command line of patterns and `--verbose`, and gives the names that any pattern matches. */
export function pick(all) {
  const options = { verbose: { type: 'boolean', short: 'v' } }
  const { values, positionals } = parseArgs({ options, allowPositionals: true })
  const names = all.filter((name) => new RegExp(positionals.join('|')).test(name))
  if (names.length === 0) throw new Error(`Choose from: ${all.join(', ')}`)
  return { names, verbose: values.verbose }
}
