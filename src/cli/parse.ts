import { type Command, Option } from 'commander'
import { collect, createParser, type Parser } from '../catalog/index.ts'
import type { ParserOptions } from '../catalog/options.ts'
import type { ParseEvent } from '../common/index.ts'
import { InputError } from '../files/errors.ts'
import { inputName } from '../files/read.ts'
import type { IdParser } from '../stream/plug-ins.ts'
import { readRawText } from './raw-text.ts'
import { StrandView } from './strands.ts'
import { askForFormat, MAX_LENGTH } from './suggest.ts'
import { print, printJson } from './terminal.ts'
import { type TurnFlags, turnOptions, withTurnFlags } from './turn-flags.ts'

interface ParseFlags extends TurnFlags {
  json?: boolean
  sse?: boolean
  ids?: boolean
  tokenizer?: string
}

/** A turn's events, a batch for each read of the input. */
type EventBatches = AsyncIterable<readonly ParseEvent[]>

/** `unbraid parse` */
export function define(command: Command): void {
  withTurnFlags(command)
    .description("Shows the reasoning, content and tool calls in a model's raw output, as it arrives.")
    .argument('[file]', 'the output; standard input if absent or -', '-')
    .option('--json', 'print the whole message as JSON at the end')
    .addOption(new Option('--sse', "read an engine's event stream, as curl -N prints it").conflicts('finishReason'))
    .option('--ids', 'read token ids: a JSON array, or numbers set apart by commas or spaces')
    .option('--tokenizer <model>', 'a folder or Hub id whose tokenizer decodes the ids (default: --model)')
    .action(run)
}

async function run(path: string, flags: ParseFlags): Promise<void> {
  if ((flags.format ?? flags.model ?? flags.tokenizer) === undefined) {
    throw new Error(askForFormat(flags.sse || flags.ids ? '' : await startOf(path)))
  }
  const options = await turnOptions(flags)
  const detokenizer = flags.ids || flags.tokenizer ? await loadTokenizer(flags, options) : undefined
  options.format ??= detokenizer?.format
  if (flags.sse) return (await import('./parse-sse.ts')).printStream(path, { ...options, detokenizer }, !!flags.json)
  const batches = detokenizer
    ? idEvents(path, detokenizer.createParser(options), flags.finishReason)
    : textEvents(path, createParser(options), flags.finishReason)
  await (flags.json ? printMessage(batches) : printStrands(batches))
}

/** Enough of the input to suggest a format by. Nobody is left typing at a terminal for that. */
async function startOf(path: string): Promise<string> {
  let start = ''
  for await (const text of path === '-' && process.stdin.isTTY ? [] : readRawText(path)) {
    start += text
    if (start.length >= MAX_LENGTH) break
  }
  return start
}

async function loadTokenizer({ model, tokenizer = model }: ParseFlags, { format }: ParserOptions) {
  if (tokenizer === undefined)
    throw new Error('--ids needs --tokenizer or --model: a folder or Hub id with a tokenizer')
  return (await import('../tokens/index.ts')).loadModel(tokenizer, { format })
}

async function* textEvents(path: string, parser: Parser, finishReason?: string): EventBatches {
  for await (const delta of readRawText(path)) yield parser.push(delta)
  yield parser.end(finishReason)
}

async function* idEvents(path: string, parser: IdParser, reason?: string): EventBatches {
  const toIds = (words: string[]) => words.filter((word) => word !== '').map((word) => toId(word, path))
  let unfinished = ''
  for await (const text of readRawText(path)) {
    const words = (unfinished + text).split(/[\s,[\]]+/)
    unfinished = words.pop() ?? ''
    yield parser.push(toIds(words))
  }
  yield parser.push(toIds([unfinished]))
  yield parser.end(reason)
}

function toId(word: string, path: string): number {
  if (/^\d+$/.test(word)) return Number(word)
  throw new InputError(inputName(path), `${JSON.stringify(word.slice(0, 40))} is not a token id`)
}

async function printStrands(batches: EventBatches): Promise<void> {
  const view = new StrandView()
  for await (const events of batches) await print(view.show(events))
}

async function printMessage(batches: EventBatches): Promise<void> {
  const all: (readonly ParseEvent[])[] = []
  for await (const events of batches) all.push(events)
  await printJson(collect(all.flat()))
}
