/** Cuts a transcript file into its cases, without holding more of JSON Lines than one line. */
import { buffer } from 'node:stream/consumers'
import { type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser'
import { blaming, InputError } from '../files/errors.ts'
import { inputName, readBytes } from '../files/read.ts'
import { readCapture } from './capture.ts'
import { type Case, parseCase } from './case.ts'
import { isJson } from './exact-json.ts'
import { complain, type ReadOptions } from './read-options.ts'

/** A stretch of a file. In order, the segments are the whole file, so that it can be written back. */
export interface Segment {
  /** One case with the whitespace round it, a whole captured event stream, or what lies between cases. */
  kind: 'case' | 'capture' | 'filler'
  bytes: Buffer
  line: number
}

type Bytes = AsyncIterable<Buffer> | Iterable<Buffer>

const LINE_FEED = 10
const MAX_LINE_BYTES = 256 * 2 ** 20
const OPENS_CAPTURE = /^(?::|(?:data|event|id|retry):|HTTP\/)/
const OPENS_DOCUMENT = /^(?:\[\s*(?:\{|\]?$)|\{$)/
const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true })

/** A segment's text, with any byte-order mark kept. */
export function textOf(bytes: Buffer): string {
  return utf8.decode(bytes)
}

/** The wanted cases in one segment of the file at `path`. */
export function casesIn({ kind, bytes, line }: Segment, path: string, options: ReadOptions): Case[] {
  options.onProgress?.(bytes.length)
  if (kind === 'filler') return []
  const file = inputName(path)
  const cases: Case[] = []
  try {
    if (kind === 'case') cases.push(parseCase(textOf(bytes).trim(), file, line, options))
    else for (const turn of readCapture(textOf(bytes), file, line, options)) cases.push(turn)
  } catch (error) {
    complain(kind === 'case' ? `${file}:${line}` : file, error, options)
  }
  return options.filter ? cases.filter(options.filter) : cases
}

/** Reads JSON Lines, a JSON document or an event stream; the first line that is not blank tells which. */
export async function* readSegments(path: string, source: Bytes = readBytes(path)): AsyncGenerator<Segment> {
  const name = inputName(path)
  const lines = readLines(source, name)
  let line = 1
  for await (const bytes of lines) {
    if (isBlank(bytes)) {
      yield { kind: 'filler', bytes, line: line++ }
      continue
    }
    const opening = blaming(`${name}:${line}`, () => openingOf(bytes))
    if (!OPENS_CAPTURE.test(opening) && !OPENS_DOCUMENT.test(opening)) {
      yield { kind: 'case', bytes, line }
      return yield* cutLines(lines, line + 1)
    }
    const whole = Buffer.concat([bytes, await buffer(lines)])
    if (OPENS_CAPTURE.test(opening)) return yield { kind: 'capture', bytes: whole, line }
    return yield* isJsonLines(whole) ? cutLines(readLines([whole], name), line) : cutDocument(whole, name, line)
  }
}

async function* cutLines(lines: AsyncIterable<Buffer>, firstLine: number): AsyncGenerator<Segment> {
  let line = firstLine
  for await (const bytes of lines) yield { kind: isBlank(bytes) ? 'filler' : 'case', bytes, line: line++ }
}

/** JSON Lines with a broken first line can look like a document, but its last line is JSON and no line ends in a comma. */
function isJsonLines(bytes: Buffer): boolean {
  const text = bytes.toString().trimEnd()
  const lastBreak = text.lastIndexOf('\n')
  return lastBreak > 0 && !/,\r?\n/.test(text) && isJson(text.slice(lastBreak))
}

function isBlank(bytes: Buffer): boolean {
  return bytes.length < 1024 && bytes.toString().trim() === ''
}

function openingOf(firstLine: Buffer): string {
  const head = firstLine.subarray(0, 1024)
  if (head.includes(0)) throw new Error('not UTF-8 text; save it as UTF-8')
  return head.toString().trim()
}

/** Lines stay bytes until they are used, so that one torn character spoils only its own line. */
async function* readLines(source: Bytes, name: string): AsyncGenerator<Buffer> {
  let parts: Buffer[] = []
  let size = 0
  for await (const bytes of source) {
    let start = 0
    for (let end = bytes.indexOf(LINE_FEED); end >= 0; end = bytes.indexOf(LINE_FEED, start)) {
      yield Buffer.concat([...parts, bytes.subarray(start, end + 1)])
      parts = []
      size = 0
      start = end + 1
    }
    parts.push(bytes.subarray(start))
    size += bytes.length - start
    if (size > MAX_LINE_BYTES) throw new InputError(name, 'a line is over 256 MiB; write one case a line')
  }
  if (size > 0) yield Buffer.concat(parts)
}

/** Cuts an array of cases, or one case spread over many lines. */
function* cutDocument(bytes: Buffer, name: string, firstLine: number): Generator<Segment> {
  const text = blaming(name, () => textOf(bytes))
  const errors: ParseError[] = []
  const root = blaming(name, () => parseTree(text.replace(/^\uFEFF/, ' '), errors, { allowTrailingComma: true }))
  const [error] = errors
  let start = 0
  let line = firstLine
  const take = (kind: Segment['kind'], end: number): Segment => {
    const taken = text.slice(start, end)
    const segment = { kind, bytes: Buffer.from(taken), line }
    line += taken.split('\n').length - 1
    start = end
    return segment
  }
  for (const node of root?.type === 'array' ? (root.children ?? []) : root ? [root] : []) {
    if (error && node.offset + node.length >= error.offset) break
    yield take('filler', node.offset)
    yield take('case', node.offset + node.length)
  }
  yield take('filler', error?.offset ?? text.length)
  if (error) throw new InputError(`${name}:${line}`, `not valid JSON: ${printParseErrorCode(error.error)}`)
}
