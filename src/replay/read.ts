import { readdir, stat } from 'node:fs/promises'
import { join } from 'node:path'
import { readCapture } from './capture.ts'
import { type Case, type CaseDefaults, parseCase } from './case.ts'
import { InputError, nameOf } from './files.ts'
import { type Piece, readPieces, textOf } from './pieces.ts'

/** How to read transcripts. */
export interface ReadOptions extends CaseDefaults {
  /** Picks the cases to keep. */
  filter?: (turn: Case) => boolean
  /** Is told of each broken line or unreadable file, after which reading goes on. Without it, the first one throws. */
  onError?: (error: InputError) => void
  /** Is told how many more bytes have been read. */
  onProgress?: (bytes: number) => void
}

/** Whether a file's name says that it holds cases. */
export function isTranscriptFile(name: string): boolean {
  return /\.(?:jsonl|ndjson|json|sse)$/i.test(name)
}

/**
 * The cases in files, folders and standard input (`-`), one at a time.
 * A file holds JSON Lines, a JSON array of cases, or an event stream as `curl -N` saves it.
 */
export async function* readCases(paths: string | readonly string[], options: ReadOptions = {}): AsyncGenerator<Case> {
  for (const path of await listFiles(paths, options)) {
    try {
      for await (const piece of readPieces(path)) yield* casesIn(piece, path, options)
    } catch (error) {
      complain(path, error, options)
    }
  }
}

/** The wanted cases in one piece of the file at `path`. */
export function casesIn({ kind, bytes, line }: Piece, path: string, options: ReadOptions): Case[] {
  options.onProgress?.(bytes.length)
  if (kind === 'filler') return []
  const file = nameOf(path)
  const cases: Case[] = []
  try {
    if (kind === 'case') cases.push(parseCase(textOf(bytes).trim(), file, line, options))
    else for (const turn of readCapture(textOf(bytes), file, line, options)) cases.push(turn)
  } catch (error) {
    complain(kind === 'case' ? `${file}:${line}` : file, error, options)
  }
  return options.filter ? cases.filter(options.filter) : cases
}

/** `paths`, with each folder replaced by the transcript files under it, in order of name. */
export async function listFiles(paths: string | readonly string[], options: ReadOptions = {}): Promise<string[]> {
  const found: string[][] = []
  for (const path of [paths].flat()) {
    try {
      found.push(path !== '-' && (await stat(path)).isDirectory() ? await filesUnder(path) : [path])
    } catch (error) {
      complain(path, error, options)
    }
  }
  return [...new Set(found.flat())]
}

async function filesUnder(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true })
  const found: string[][] = []
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    if (entry.name.startsWith('.') || entry.name === 'node_modules') continue
    const path = join(folder, entry.name)
    if (entry.isDirectory()) found.push(await filesUnder(path))
    else if (isTranscriptFile(entry.name)) found.push([path])
  }
  return found.flat()
}

/** Hands a fault of the input at `place` to `onError`, or throws it. */
export function complain(place: string, cause: unknown, { onError }: ReadOptions): void {
  const error = cause instanceof InputError ? cause : new InputError(place, cause)
  if (!onError) throw error
  onError(error)
}
