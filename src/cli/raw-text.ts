import { statSync } from 'node:fs'
import { blaming, nameOf, readBytes, readText } from '../replay/files.ts'
import { warn } from './terminal.ts'

/** A model's raw output: a file at once, and a pipe as it arrives. */
export async function* readRawText(path: string): AsyncGenerator<string> {
  if (path !== '-' && statSync(path, { throwIfNoEntry: false })?.isFile())
    return yield withoutWindowsLineEnds(await readText(path), path)
  const decoder = new TextDecoder('utf-8', { fatal: true })
  for await (const bytes of readBytes(path)) yield blaming(nameOf(path), () => decoder.decode(bytes, { stream: true }))
  yield blaming(nameOf(path), () => decoder.decode())
}

/** Models frame their markup with line feeds, so a file with nothing but CRLF owes them to an editor. */
export function withoutWindowsLineEnds(text: string, path: string): string {
  if (path === '-' || !text.includes('\r\n') || /(?<!\r)\n/.test(text)) return text
  warn(`${path}: every line ends in CRLF, which was read as LF; to keep the bytes, pipe the file in`)
  return text.replaceAll('\r\n', '\n')
}
