/** Cuts a transcript file into its cases, without holding more of JSON Lines than one line. */
import { buffer } from 'node:stream/consumers'
import { type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser'
import { blaming, InputError, nameOf, readBytes } from './files.ts'

/** A stretch of a file. In order, the pieces are the whole file, so that it can be written back. */
export interface Piece {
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

/** A piece's text, with any byte-order mark kept. */
export function textOf(bytes: Buffer): string {
  return utf8.decode(bytes)
}

/** Reads JSON Lines, a JSON document or an event stream; the first line that is not blank tells which. */
export async function* readPieces(path: string, source: Bytes = readBytes(path)): AsyncGenerator<Piece> {
  const name = nameOf(path)
  const lines = readLines(source, name)
  let line = 0
  let first = true
  for await (const bytes of lines) {
    line++
    if (isBlank(bytes)) {
      yield { kind: 'filler', bytes, line }
      continue
    }
    if (first) {
      const opening = blaming(`${name}:${line}`, () => openingOf(bytes))
      const whole = async () => Buffer.concat([bytes, await buffer(lines)])
      if (OPENS_CAPTURE.test(opening)) return yield { kind: 'capture', bytes: await whole(), line }
      if (OPENS_DOCUMENT.test(opening)) return yield* cutDocument(await whole(), name, line)
      first = false
    }
    yield { kind: 'case', bytes, line }
  }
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
function* cutDocument(bytes: Buffer, name: string, firstLine: number): Generator<Piece> {
  const text = blaming(name, () => textOf(bytes))
  const errors: ParseError[] = []
  const root = blaming(name, () => parseTree(text.replace(/^\uFEFF/, ' '), errors, { allowTrailingComma: true }))
  const [error] = errors
  let start = 0
  let line = firstLine
  const take = (kind: Piece['kind'], end: number): Piece => {
    const taken = text.slice(start, end)
    const piece = { kind, bytes: Buffer.from(taken), line }
    line += taken.split('\n').length - 1
    start = end
    return piece
  }
  for (const node of root?.type === 'array' ? (root.children ?? []) : root ? [root] : []) {
    if (error && node.offset + node.length >= error.offset) break
    yield take('filler', node.offset)
    yield take('case', node.offset + node.length)
  }
  yield take('filler', error?.offset ?? text.length)
  if (error) throw new InputError(`${name}:${line}`, `not valid JSON: ${printParseErrorCode(error.error)}`)
}
