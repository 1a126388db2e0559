import { open, stat } from 'node:fs/promises'
import type { Command } from 'commander'
import { blame, InputError } from '../files/errors.ts'
import { inputName } from '../files/read.ts'
import { inspectorPage } from '../inspect/html.ts'
import { spanKinds, type Timeline, timelineOf } from '../inspect/timeline.ts'
import { checkCase } from '../replay/check.ts'
import { describeFailure, titleOf } from '../replay/describe.ts'
import { type Case, withFormat } from '../transcripts/case.ts'
import { isTranscriptFile, readCases } from '../transcripts/read.ts'
import type { ReadOptions } from '../transcripts/read-options.ts'
import { casesIn, readSegments, type Segment } from '../transcripts/segments.ts'
import { PRIVATE_MODE } from '../transcripts/write.ts'
import { wholeNumber } from './flags.ts'
import { readWhole, withLineFeeds } from './raw-text.ts'
import { STYLES, StrandView } from './strands.ts'
import { askForFormat } from './suggest.ts'
import { fail, inert, paint, print, warn } from './terminal.ts'
import { nothingFound, reportPath, type SelectFlags, selection } from './transcript-flags.ts'
import { type TurnFlags, turnOptions, withTurnFlags } from './turn-flags.ts'

interface InspectFlags extends SelectFlags, TurnFlags {
  html?: string
  limit: number
}

/** `unbraid inspect` */
export function define(command: Command): void {
  withTurnFlags(command)
    .description('Shows what became of each character of a turn: reasoning, content, call, framing or problem.')
    .argument('[file]', 'a transcript, a folder of them, a saved event stream or raw output', '-')
    .option('--id <pattern>', 'show only the cases whose id holds this text, in which * stands for anything')
    .option('--limit <count>', 'the most cases to show', wholeNumber(1), 50)
    .option('--html <file>', 'write one self-contained page that steps through the stream', reportPath)
    .action(run)
}

async function run(path: string, flags: InspectFlags): Promise<void> {
  const overrides = await turnOptions({ ...flags, format: undefined, model: undefined })
  const cases: Case[] = []
  for await (const turn of readTurns(path, { ...(await selection(flags)), onError: fail })) {
    if (cases.length === flags.limit) {
      warn(`showing the first ${flags.limit} cases; pick others with --id, or raise --limit`)
      break
    }
    const finishReason = flags.finishReason ?? turn.finishReason
    cases.push({ ...turn, finishReason, options: { ...turn.options, ...overrides, format: turn.options.format } })
  }
  if (cases.length === 0) return process.exitCode ? undefined : fail(nothingFound(path, flags))
  if (flags.html !== undefined) return writePage(flags.html, await inspectorPage(cases)).catch(blame(flags.html))
  await print(`${spanKinds.map((kind) => paint(STYLES[kind], `■ ${kind}`)).join('  ')}\n`)
  for (const turn of cases) await print(await show(turn))
}

/** Where the name does not say that a file is a transcript, its first case does; anything else is raw output. */
async function* readTurns(path: string, options: ReadOptions): AsyncGenerator<Case> {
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

/** The output in colour, and under it what a client would get. */
async function show(turn: Case): Promise<string> {
  const timeline = timelineOf(turn)
  const { failure } = await checkCase(turn)
  return [
    `\n${paint('bold', inert(titleOf(turn)))}  ${inert(turn.options.format.id)}\n\n${coloured(timeline)}\n\n`,
    new StrandView().show(timeline.steps.flat()),
    failure ? `\n${paint('red', 'FAIL')} ${describeFailure(turn, failure)}\n` : '',
  ].join('')
}

/** One run of colour for each stretch of a kind, and each diagnostic's code where it arose. */
function coloured({ stretches, diagnostics }: Timeline): string {
  let shown = ''
  let run = ''
  for (const [index, { kind, text, start }] of stretches.entries()) {
    run += kind === 'framing' || kind === 'problem' ? text.replaceAll('\n', '↵\n') : text
    const here = diagnostics.filter(({ at }) => at > start && at <= start + text.length)
    if (here.length === 0 && stretches[index + 1]?.kind === kind) continue
    shown += paint(STYLES[kind], inert(run)) + here.map(({ code }) => paint('bgRed', `‹${code}›`)).join('')
    run = ''
  }
  return shown
}
