import { open, stat } from 'node:fs/promises'
import { type Command, Option } from 'commander'
import { blame, InputError } from '../files/errors.ts'
import { inputName } from '../files/read.ts'
import { readAdvice } from '../inspect/advice.ts'
import { inspectorPage, type Survey } from '../inspect/html.ts'
import { counted } from '../inspect/words.ts'
import { type Case, withFormat } from '../transcripts/case.ts'
import { isTranscriptFile, readCases } from '../transcripts/read.ts'
import type { ReadOptions } from '../transcripts/read-options.ts'
import { casesIn, readSegments, type Segment } from '../transcripts/segments.ts'
import { PRIVATE_MODE } from '../transcripts/write.ts'
import { wholeNumber } from './flags.ts'
import { badTurnsView, summaryView } from './inspect-summary.ts'
import { type CheckedTurn, Surveyor } from './inspect-survey.ts'
import { legend, turnView } from './inspect-turn.ts'
import { readWhole, withLineFeeds } from './raw-text.ts'
import { askForFormat } from './suggest.ts'
import { fail, inert, print, warn } from './terminal.ts'
import { inputPaths, nothingFound, reportPath, type SelectFlags, selection } from './transcript-flags.ts'
import { type TurnFlags, turnOptions, withTurnFlags } from './turn-flags.ts'

interface InspectFlags extends SelectFlags, TurnFlags {
  html?: string
  limit: number
  only?: string[]
  step?: number
  summary?: boolean
}

/** `unbraid inspect` */
export function define(command: Command): void {
  withTurnFlags(command)
    .description('Finds the turns that went wrong, marks the cause in each, and says what to do.')
    .argument('[paths...]', 'transcripts, folders of them, saved event streams, raw output, or - for standard input')
    .option('--id <pattern>', 'only the cases whose id holds this text, in which * stands for anything')
    .option(
      '--only <filter>',
      'only the turns that are "bad", or have this code, tool or model; can be repeated',
      added,
    )
    .option(
      '--limit <count>',
      'the most turns to show, bad ones first; the summary counts them all',
      wholeNumber(1),
      50,
    )
    .addOption(new Option('--summary', 'print the summary and the list of bad turns, and no turn').conflicts('html'))
    .addOption(
      new Option('--step <delta>', 'show each turn as it stood after this many deltas, with the text that was held')
        .argParser(wholeNumber(1))
        .conflicts(['html', 'summary']),
    )
    .option('--html <file>', 'write one self-contained page that steps through the stream', reportPath)
    .action(run)
}

const added = (value: string, earlier: string[] = []) => [...earlier, value]

async function run(given: string[], flags: InspectFlags): Promise<void> {
  const paths = inputPaths(given)
  const { only = [], html } = flags
  const overrides = await turnOptions({ ...flags, format: undefined, model: undefined })
  const surveyor = new Surveyor(flags.limit, only)
  const onError = (error: Error) => {
    fail(error)
    surveyor.addError(error)
  }
  for await (const turn of readTurns(paths, { ...(await selection(flags)), onError })) {
    const finishReason = flags.finishReason ?? turn.finishReason
    await surveyor.add({
      ...turn,
      finishReason,
      checks: overrides.tools ? undefined : turn.checks,
      options: { ...turn.options, ...overrides, format: turn.options.format },
    })
  }
  const { survey, read, omission, errorCount } = surveyor
  if (read === 0) return process.exitCode ? undefined : fail(nothingFound(paths, flags))
  if (survey.shown.length === 0) {
    const none = `none of ${counted(read, 'turn')} is picked by ${only.map((filter) => `--only ${filter}`).join(' ')}`
    // That no turn is bad is an answer. A name that no turn has is more likely a slip.
    if (only.some((filter) => filter !== 'bad')) return fail(`${none}; --summary lists the codes, tools and models`)
    return print(`${counted(read, 'turn')}, none bad\n`)
  }
  if (html === undefined) await show(survey, errorCount, flags)
  else await writePage(html, await inspectorPage(survey)).catch(blame(html))
  if (omission) warn(omission)
}

async function show(
  survey: Survey<CheckedTurn>,
  errors: number,
  { summary: isBrief, step }: InspectFlags,
): Promise<void> {
  const advice = await readAdvice()
  const hasSummary = isBrief || survey.summary.turns > 1
  if (hasSummary) await print(summaryView(survey.summary, advice))
  if (!isBrief) {
    await print(`${hasSummary ? '\n' : ''}${legend(step !== undefined)}`)
    for (const turn of survey.shown) await print(turnView(turn, advice, step))
  }
  if (hasSummary) await print(badTurnsView(survey, errors))
}

async function* readTurns(paths: string[], options: ReadOptions): AsyncGenerator<Case> {
  for (const path of paths) yield* turnsIn(path, options)
}

/** Where the name does not say that a file is a transcript, its first case does; anything else is raw output. */
async function* turnsIn(path: string, options: ReadOptions): AsyncGenerator<Case> {
  const isFolder = (await stat(path).catch(() => undefined))?.isDirectory()
  if (isFolder || isTranscriptFile(path)) return yield* readCases(path, options)
  const text = await readWhole(path)
  const segments = () => readSegments(path, [Buffer.from(text)])
  if (await opensWithCase(segments(), options)) {
    for await (const segment of segments()) yield* casesIn(segment, path, options)
    return
  }
  if ((options.format ?? options.model) === undefined) {
    throw new InputError(
      inputName(path),
      `for raw output, a capture or cases that name no format, ${askForFormat(text)}`,
    )
  }
  const raw = withLineFeeds(text, path)
  yield { id: inputName(path), options: withFormat({}, options), text: raw, finishReason: 'stop', exact: true }
}

/** Raw output may well quote a case or a frame further on. */
async function opensWithCase(segments: AsyncIterable<Segment>, options: ReadOptions): Promise<boolean> {
  const quietly = { ...options, filter: undefined, onError: () => {} }
  try {
    for await (const segment of segments)
      if (segment.kind !== 'filler') return casesIn(segment, '-', quietly).length > 0
  } catch {
    // It only begins as a JSON document does.
  }
  return false
}

async function writePage(path: string, text: string): Promise<void> {
  const file = await open(path, 'w', PRIVATE_MODE)
  try {
    // A file that was there keeps its mode, unless it is changed.
    if ((await file.stat()).isFile()) await file.chmod(PRIVATE_MODE)
    await file.writeFile(text)
  } finally {
    await file.close()
  }
  await print(`Wrote ${inert(path)}\n`)
}
