import { createReadStream } from 'node:fs'
import { buffer } from 'node:stream/consumers'
import { blaming, InputError } from './errors.ts'

/** What to call a path in a message, given that `-` is standard input. */
export function inputName(path: string): string {
  return path === '-' ? 'standard input' : path
}

/** The bytes of a file, or of standard input for `-`, as they arrive. */
export async function* readBytes(path: string): AsyncGenerator<Buffer> {
  try {
    yield* path === '-' ? process.stdin : createReadStream(path)
  } catch (error) {
    throw new InputError(inputName(path), error)
  }
}

/** The text of a UTF-8 file, without its byte-order mark. */
export async function readText(path: string): Promise<string> {
  const bytes = await buffer(readBytes(path))
  return blaming(inputName(path), () => new TextDecoder('utf-8', { fatal: true }).decode(bytes))
}
