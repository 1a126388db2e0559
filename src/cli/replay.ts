import { stat } from 'node:fs/promises'
import { SingleBar } from 'cli-progress'
import { type Command, Option } from 'commander'
import { fakeServerNames } from '../fake-engine/index.ts'
import { commandParser } from '../replay/command.ts'
import { type ReplayOptions, replayCases } from '../replay/replay.ts'
import { updateFile } from '../replay/update.ts'
import { casesAt, listFiles } from '../transcripts/read.ts'
import { complain, type ReadOptions } from '../transcripts/read-options.ts'
import { choice, doorFlags, wholeNumber } from './flags.ts'
import type { ServeFlags } from './replay-serve.ts'
import { jsonReporter, junitReporter, type Reporter, textReporter } from './reporters.ts'
import { fail, inert, print, warn } from './terminal.ts'
import { inputPaths, nothingFound, reportPath, type SelectFlags, selection } from './transcript-flags.ts'

interface ReplayFlags extends SelectFlags, ServeFlags {
  allSplits?: boolean
  randomSplits: number
  seed: number
  tokenizer?: string
  update?: boolean
  json?: boolean
  junit?: string
  command?: string
  timeout: number
  serve?: boolean
}

/** `unbraid replay` */
export function define(command: Command): void {
  const forServe = (flags: string, description: string) => new Option(flags, description).implies({ serve: true })
  command
    .description('Runs each case whole, in its own chunks, by character and at random splits.')
    .argument('[paths...]', 'transcript files, folders of them, or - for standard input')
    .option(
      '-f, --format <format>',
      'run only these formats (comma-separated); also that of cases that name none',
      (value, earlier) => (earlier === undefined ? value : `${earlier},${value}`),
    )
    .option('-m, --model <name>', 'the model of cases that name no format')
    .option('--id <pattern>', 'run only the cases whose id holds this text, in which * stands for anything')
    .option('--all-splits', 'also try every two-way split')
    .option('--random-splits <count>', 'how many random splits to try', wholeNumber(0), 3)
    .option('--seed <number>', 'seeds the random splits', wholeNumber(0, 2 ** 32), 1)
    .option('--tokenizer <model>', 'a folder or Hub id: cases that hold token ids are replayed from them')
    .addOption(new Option('-u, --update', 'write missing and unmet expectations').conflicts(['command', 'tokenizer']))
    .optionsGroup('Reports:')
    .option('--json', 'print the report as JSON')
    .option('--junit <file>', 'also write a JUnit XML report', reportPath)
    .optionsGroup('Another parser:')
    .option('--command <command>', 'test this shell command, which answers each JSON line with one')
    .option('--timeout <seconds>', 'how long to wait for each answer', wholeNumber(1, 86_400), 30)
    .optionsGroup('A fake engine:')
    .addOption(new Option('--serve', 'play the cases as an engine').conflicts(['update', 'command', 'json', 'junit']))
    .addOption(
      choice('--engine <name>', 'the engine to imitate', fakeServerNames).implies({ serve: true }).default('vllm'),
    )
    .addOption(forServe('--tool-parser <format>', 'the engine parses the calls of this format'))
    .addOption(forServe('--reasoning-parser <format>', 'the engine parses the reasoning of this format'))
    .addOption(forServe('--exclude-tools', 'tool_choice "none" leaves the tools out of the prompt'))
    .addOption(forServe('--rust-front-end', "imitate the engine's Rust front end"))
    .addOption(forServe('--pace <ms>', 'milliseconds between frames').argParser(wholeNumber(0, 600_000)).default(0))
    .addOption(forServe('--host <address>', 'the address to listen on').default('127.0.0.1'))
    .addOption(
      forServe('-p, --port <port>', 'the port; 0 picks a free one').argParser(wholeNumber(0, 65_535)).default(8000),
    )
    .action(run)
  for (const option of doorFlags()) command.addOption(option)
}

async function run(given: string[], flags: ReplayFlags): Promise<void> {
  const paths = inputPaths(given)
  const selected = await selection(flags)
  if (flags.serve) return (await import('./replay-serve.ts')).serveCases(paths, selected, flags)
  if (flags.update) await update(paths, selected, flags)
  await check(paths, selected, flags)
}

/** Broken lines are left for the run that follows to report. */
async function update(paths: string[], selected: ReadOptions, { json }: ReplayFlags): Promise<void> {
  if (paths.includes('-')) throw new Error('--update cannot write to standard input; save it to a file first')
  const quietly = { ...selected, onError: () => {} }
  for (const file of await listFiles(paths, quietly)) {
    const updated = await updateFile(file, quietly).catch((error) => complain(file, error, { onError: fail }))
    if (!updated?.count) continue
    const line = `${updated.path}: wrote ${updated.count} expectation${updated.count === 1 ? '' : 's'} to review`
    if (json) warn(line)
    else await print(`${inert(line)}\n`)
  }
}

async function check(paths: string[], selected: ReadOptions, flags: ReplayFlags): Promise<void> {
  const reporters: Reporter[] = [flags.json ? jsonReporter() : textReporter()]
  if (flags.junit) reporters.push(await junitReporter(flags.junit))
  const parser = flags.command === undefined ? undefined : commandParser(flags.command, flags.timeout * 1000)
  const options: ReplayOptions = {
    ...selected,
    allSplits: flags.allSplits,
    randomSplits: flags.randomSplits,
    seed: flags.seed,
    parser,
    detokenizer: flags.tokenizer ? await (await import('../tokens/index.ts')).loadModel(flags.tokenizer) : undefined,
    onProgress: (bytes) => progress.increment(bytes),
    onError(error) {
      clearProgress()
      fail(error)
      for (const reporter of reporters) reporter.error?.(error)
    },
    async onResult(result) {
      if (result.failure) {
        clearProgress()
        process.exitCode ??= 1
      }
      for (const reporter of reporters) await reporter.result(result)
    },
  }
  const progress = new SingleBar({ format: '{bar} {percentage}%', clearOnComplete: true, linewrap: true })
  const files = await listFiles(paths, options)
  const size = await totalSize(files)
  if (size < Infinity) progress.start(size, 0)
  const report = await replayCases(casesAt(files, options), options).finally(() => {
    progress.stop()
    parser?.close()
  })
  if (report.formats.size === 0 && process.exitCode === undefined) options.onError?.(nothingFound(paths, flags))
  for (const reporter of reporters) await reporter.end(report)
}

/** Makes room for a line of output; the bar comes back below it. */
function clearProgress(): void {
  if (process.stderr.isTTY) process.stderr.write('\r\x1b[K')
}

/** In bytes. There is no telling how much a pipe holds. */
async function totalSize(files: string[]): Promise<number> {
  const stats = await Promise.all(files.map((file) => stat(file).catch(() => undefined)))
  return stats.reduce((total, found) => total + (found?.isFile() ? found.size : Infinity), 0)
}
