import { read } from 'node:fs'
import { type FileHandle, open } from 'node:fs/promises'
import { buffer } from 'node:stream/consumers'
import { promisify } from 'node:util'
import { blaming, InputError } from './errors.ts'

/** What to call a path in a message, given that `-` is standard input. */
export function nameOf(path: string): string {
  return path === '-' ? 'standard input' : path
}

/** The bytes of a file, or of standard input for `-`, as they arrive. */
export async function* readBytes(path: string): AsyncGenerator<Buffer> {
  let file: FileHandle | undefined
  try {
    if (path !== '-') file = await open(path)
    yield* readDescriptor(file?.fd ?? 0)
  } catch (error) {
    // Only a stream can wait on an input that does not block.
    if (file || (error as NodeJS.ErrnoException).code !== 'EAGAIN') throw new InputError(nameOf(path), error)
    yield* process.stdin
  } finally {
    await file?.close()
  }
}

/** Loading Node's streams would add a sixth to the time that `unbraid parse` takes. */
async function* readDescriptor(fd: number): AsyncGenerator<Buffer> {
  const space = Buffer.allocUnsafe(65_536)
  for (;;) {
    const { bytesRead } = await promisify(read)(fd, space, 0, space.length, null)
    if (bytesRead === 0) return
    yield Buffer.from(space.subarray(0, bytesRead))
  }
}

/** The text of a UTF-8 file, without its byte-order mark. */
export async function readText(path: string): Promise<string> {
  const bytes = await buffer(readBytes(path))
  return blaming(nameOf(path), () => new TextDecoder('utf-8', { fatal: true }).decode(bytes))
}
