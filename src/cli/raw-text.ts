import { statSync } from 'node:fs'
import { blaming } from '../files/errors.ts'
import { inputName, readBytes } from '../files/read.ts'
import { warn } from './terminal.ts'

/** A model's raw output: a file at once, and a pipe as it arrives. */
export async function* readRawText(path: string): AsyncGenerator<string> {
  const isFile = path !== '-' && statSync(path, { throwIfNoEntry: false })?.isFile()
  if (isFile) yield withLineFeeds(await readWhole(path), path)
  else yield* decode(path)
}

/** All the text of a file or a pipe that may hold raw output. */
export async function readWhole(path: string): Promise<string> {
  let whole = ''
  for await (const text of decode(path)) whole += text
  return whole
}

/** A token limit can fall inside a character, which must not cost the text before it. */
async function* decode(path: string): AsyncGenerator<string> {
  const decoder = new TextDecoder('utf-8', { fatal: true })
  for await (const bytes of readBytes(path))
    yield blaming(inputName(path), () => decoder.decode(bytes, { stream: true }))
  try {
    decoder.decode()
  } catch {
    warn(`${inputName(path)}: ends inside a UTF-8 character, which was read as U+FFFD`)
    yield '\uFFFD'
  }
}

/** Models frame their markup with line feeds, so a file whose lines all end in another way owes that to an editor. */
export function withLineFeeds(text: string, path: string): string {
  if (path === '-' || !text.includes('\r')) return text
  const [ending, other] = new Set(text.match(/\r\n?|\n/g))
  if (other !== undefined) {
    warn(
      `${path}: its lines end in more than one way, so each CR is kept, in values too; if an editor added them, save it with LF`,
    )
    return text
  }
  warn(
    `${path}: every line ends in ${ending === '\r' ? 'CR' : 'CRLF'}, which was read as LF; to keep the bytes, pipe the file in`,
  )
  return text.replaceAll(ending as string, '\n')
}
