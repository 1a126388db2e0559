#!/usr/bin/env node
import { createRequire } from 'node:module'
import { Command, CommanderError } from 'commander'
import * as parse from './parse.ts'
import { BAD_USAGE, fail, leave, print, warn } from './terminal.ts'

/** A command is loaded only when it is named, so that none pays for another's dependencies. `parse` has none. */
const commands: Record<string, { summary: string; load(): Promise<{ define(command: Command): void }> }> = {
  parse: { summary: "take a model's output apart, live", load: async () => parse },
  serve: { summary: 'run a proxy that parses what an engine writes', load: () => import('./serve.ts') },
  connect: { summary: 'print the settings that point an agent at the proxy', load: () => import('./connect.ts') },
  doctor: { summary: "find out why an engine's tool calls fail", load: () => import('./doctor.ts') },
  replay: { summary: 'run transcripts as tests, or play them as an engine', load: () => import('./replay.ts') },
  inspect: { summary: 'find the turns that went wrong, and show why', load: () => import('./inspect.ts') },
  bench: { summary: 'measure parsing speed', load: () => import('./bench.ts') },
  formats: { summary: 'list the formats, or say which one a model uses', load: () => import('./formats.ts') },
}

async function run(args: string[]): Promise<void> {
  const named = args.find((arg) => Object.hasOwn(commands, arg))
  const program = new Command('unbraid')
    .description("Turns an open-weight model's raw output into reasoning, content and tool calls.")
    .version(createRequire(import.meta.url)('unbraid/package.json').version, '-V, --version', 'print the version')
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ writeOut: print, outputError: (text) => warn(usageError(text, named)) })
  for (const [name, { summary, load }] of Object.entries(commands)) {
    const command = program.command(name).summary(summary)
    if (name === named) (await load()).define(command)
  }
  await program.parseAsync(args, { from: 'user' })
}

/** Commander's message, with a pointer to the help where it names no cure. A misspelt flag's value may be a key. */
function usageError(text: string, command: string | undefined): string {
  const message = text
    .trim()
    .replace(/^error: /, '')
    .replace(/(unknown option '[^=]*)=.*'/, "$1'")
  if (!/^(unknown|too many|missing)/.test(message) || message.includes('Did you mean')) return message
  return `${message.replace(/\.$/, '')}. See \`unbraid help${command ? ` ${command}` : ''}\`.`
}

process.stdout.on('error', leave)
run(process.argv.slice(2)).catch((error) => {
  if (error instanceof CommanderError) process.exitCode = error.exitCode && BAD_USAGE
  else fail(error)
})
